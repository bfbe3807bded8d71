"""Rigid transforms as 4 x 4 matrices, and the newest of each link of a TF tree."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from vln_tta_ros.core.errors import RunError

Transform = NDArray[np.float64]
"""Takes points of a child frame into its parent."""
Points = NDArray[np.float64]
"""Rows of x and y."""


def rigid(translation: Sequence[float], quaternion: Sequence[float]) -> Transform:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), translation
    return matrix


def planar(x: float, y: float, yaw: float, z: float = 0.0) -> Transform:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]], np.float64)


def inverse(transform: Transform) -> Transform:
    return np.asarray(np.linalg.inv(transform), np.float64)


def yaw_of(transform: Transform) -> float:
    return math.atan2(transform[1, 0], transform[0, 0])


def quaternion_of(transform: Transform) -> list[float]:
    return list(map(float, Rotation.from_matrix(transform[:3, :3]).as_quat()))


def level(transform: Transform) -> Transform:
    """Without height, roll and pitch."""
    return planar(transform[0, 3], transform[1, 3], yaw_of(transform))


def moved(transform: Transform, points: Points) -> Points:
    return points @ transform[:2, :2].T + transform[:2, 3]


class _Link(NamedTuple):
    parent: str
    transform: Transform
    heard: float


class TransformTree:
    """It keeps no history, as the pilot measures only while it stands still."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def set(self, parent: str, child: str, transform: Transform, heard: float = math.inf) -> None:
        """`heard` is when it came. A static link never ages."""
        self._links[child.lstrip("/")] = _Link(parent.lstrip("/"), transform, heard)

    def has(self, target: str, source: str) -> bool:
        return self._to_root(target)[0] == self._to_root(source)[0]

    def between(self, target: str, source: str) -> Transform:
        (root, up), (other_root, down) = self._to_root(source), self._to_root(target)
        if root != other_root:
            known = sorted({*self._links, *(link.parent for link in list(self._links.values()))})
            raise RunError(
                f"There is no transform from '{source}' to '{target}'. The frames are: "
                f"{', '.join(known) or 'none'}. Publish it, or correct the frame's name."
            )
        return inverse(down) @ up

    def last_heard(self, target: str, source: str) -> float:
        """Of the stalest link from `source` up to `target`."""
        return min((link.heard for link in self._chain(source, target)), default=math.inf)

    def _chain(self, frame: str, end: str = "") -> list[_Link]:
        chain: list[_Link] = []
        frame = frame.lstrip("/")
        while frame != end and frame in self._links and len(chain) <= len(self._links):
            chain.append(self._links[frame])
            frame = chain[-1].parent
        return chain

    def _to_root(self, frame: str) -> tuple[str, Transform]:
        root, transform = frame.lstrip("/"), np.eye(4)
        for link in self._chain(frame):
            root, transform = link.parent, link.transform @ transform
        return root, transform
