"""Rigid transforms as 4 x 4 matrices, and a TF tree."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from vln_tta_ros.core.errors import RunError

Transform = NDArray[np.float64]
"""Takes points of a child frame into its parent."""
Points = NDArray[np.float64]
"""Rows of x and y."""
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], np.float64)
"""From a camera's optical frame (z ahead, y down) to its body frame (x ahead, z up)."""
_HISTORY = 2000  # transforms of a link: ten seconds at 200 Hz


def rigid(translation: Sequence[float], quaternion: Sequence[float]) -> Transform:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), translation
    return matrix


def planar(x: float, y: float, yaw: float, z: float = 0.0) -> Transform:
    """Return the transform of a pose on the floor, in metres and radians."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]], np.float64)


def inverse(transform: Transform) -> Transform:
    return np.asarray(np.linalg.inv(transform), np.float64)


def yaw_of(transform: Transform) -> float:
    return math.atan2(transform[1, 0], transform[0, 0])


def quaternion_of(transform: Transform) -> list[float]:
    return list(map(float, Rotation.from_matrix(transform[:3, :3]).as_quat()))


def level(transform: Transform) -> Transform:
    """Return a transform without its height, roll and pitch."""
    return planar(transform[0, 3], transform[1, 3], yaw_of(transform))


def moved(transform: Transform, points: Points) -> Points:
    """Apply a transform to points of [..., 2]."""
    return points @ transform[:2, :2].T + transform[:2, 3]


def interpolate(start: Transform, end: Transform, share: float) -> Transform:
    """Return the transform this share of the way from `start` to `end`, as tf2 does."""
    turn = Rotation.from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()
    between = start + share * (end - start)
    between[:3, :3] = start[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
    return between


class _Link(NamedTuple):
    parent: str
    history: deque[tuple[float, Transform]]
    """Stamps and transforms, oldest first."""
    heard: float

    def at(self, stamp: float | None) -> Transform:
        """Return the transform at a stamp. Outside the history, return the newest."""
        history = list(self.history)  # a copy, as a callback may be appending
        if stamp is None or not history[0][0] <= stamp < history[-1][0]:
            return history[-1][1]
        index = bisect_right(history, stamp, key=itemgetter(0))
        (before, start), (after, end) = history[index - 1 : index + 1]
        return interpolate(start, end, (stamp - before) / (after - before))


class TransformTree:
    """A TF tree with a history of each link. It stands in for tf2_ros, which the wheels lack."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def set(
        self,
        parent: str,
        child: str,
        transform: Transform,
        heard: float = math.inf,
        stamp: float = 0.0,
    ) -> None:
        """Add a transform. `heard` is its time of arrival; a static link has none."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        known = self._links.get(child)
        if known and known.parent == parent and known.history[-1][0] <= stamp:
            history = known.history
        else:
            history = deque(maxlen=_HISTORY)
        history.append((stamp, transform))
        self._links[child] = _Link(parent, history, heard)

    def has(self, target: str, source: str) -> bool:
        return self._to_root(target)[0] == self._to_root(source)[0]

    def between(self, target: str, source: str, stamp: float | None = None) -> Transform:
        """Return the transform from `source` to `target` at this stamp, or else the newest."""
        root, up = self._to_root(source, stamp)
        other_root, down = self._to_root(target, stamp)
        if root != other_root:
            known = sorted({*self._links, *(link.parent for link in list(self._links.values()))})
            raise RunError(
                f"There is no transform from '{source}' to '{target}'. The frames are: "
                f"{', '.join(known) or 'none'}. Publish it, or correct the frame's name."
            )
        return inverse(down) @ up

    def last_heard(self, target: str, source: str) -> float:
        """Return the oldest time of arrival among the links from `source` up to `target`."""
        return min((link.heard for link in self._chain(source, target)), default=math.inf)

    def newest_stamp(self, target: str, source: str) -> float:
        """Return the latest stamp at which all moving links from `source` to `target` are known."""
        moving = (link for link in self._chain(source, target) if link.heard < math.inf)
        return min((link.history[-1][0] for link in moving), default=math.inf)

    def _chain(self, frame: str, end: str = "") -> list[_Link]:
        chain: list[_Link] = []
        frame, end = frame.lstrip("/"), end.lstrip("/")
        while frame != end and frame in self._links and len(chain) <= len(self._links):
            chain.append(self._links[frame])
            frame = chain[-1].parent
        return chain

    def _to_root(self, frame: str, stamp: float | None = None) -> tuple[str, Transform]:
        root, transform = frame.lstrip("/"), np.eye(4)
        for link in self._chain(frame):
            root, transform = link.parent, link.at(stamp) @ transform
        return root, transform
