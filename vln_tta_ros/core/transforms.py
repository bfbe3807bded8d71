"""Rigid transforms as 4 x 4 matrices, and a TF tree."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from vln_tta_ros.core.errors import SensorError

Transform = NDArray[np.float64]
"""Takes points of a child frame into its parent."""
Points = NDArray[np.float64]
"""Rows of x and y."""
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], np.float64)
"""From a camera's optical frame (z ahead, y down) to its body frame (x ahead, z up)."""
MAX_LEAD_SECONDS = 3.0
"""How far ahead a localisation may date its transform. AMCL's default is one second."""
_HISTORY_SECONDS = 30.0
_MAX_DISORDER_SECONDS = 1.0  # a stamp that is further back means that the clock has jumped


def rigid(translation: Sequence[float], quaternion: Sequence[float]) -> Transform:
    """Return the transform of a translation and a quaternion (x, y, z, w)."""
    # Written out, as SciPy takes many times as long, and this runs for every link on TF.
    length = math.hypot(*quaternion)
    if not length > 0:
        raise ValueError("A quaternion of no length is no rotation.")
    x, y, z, w = (part / length for part in quaternion)
    along_x, along_y, along_z = translation
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), along_x],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), along_y],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), along_z],
            [0, 0, 0, 1],
        ],
        np.float64,
    )


def planar(x: float, y: float, yaw: float, z: float = 0.0) -> Transform:
    """Return the transform of a pose on the floor, in metres and radians."""
    cos = math.cos(yaw)
    sin = math.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]], np.float64)


def inverse(transform: Transform) -> Transform:
    """Return the transform that undoes this one."""
    return np.asarray(np.linalg.inv(transform), np.float64)


def yaw_of(transform: Transform) -> float:
    """Return the radians by which a transform turns about z, anticlockwise."""
    return math.atan2(transform[1, 0], transform[0, 0])


def quaternion_of(transform: Transform) -> list[float]:
    """Return a transform's rotation as x, y, z and w."""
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


class ExtrapolationError(SensorError):
    """A transform is asked for at a time that its history does not cover."""


class _Link(NamedTuple):
    """The transforms from one frame to its parent."""

    parent: str
    child: str
    history: deque[tuple[float, Transform]]
    """Stamps and transforms, oldest first."""
    heard: float
    """When the last one arrived. It is infinite for a static link."""

    @property
    def is_static(self) -> bool:
        return self.heard == math.inf

    def add(self, stamp: float, transform: Transform) -> None:
        """Put a transform in its place in the history, and forget the oldest ones."""
        history = self.history
        index = len(history)
        while index and history[index - 1][0] > stamp:
            index -= 1
        if index and history[index - 1][0] == stamp:
            history[index - 1] = (stamp, transform)
        else:
            history.insert(index, (stamp, transform))
        # One older transform stays, so that a slow link can still be interpolated.
        while len(history) > 2 and history[1][0] < stamp - _HISTORY_SECONDS:
            history.popleft()

    def at(self, stamp: float) -> Transform:
        """Return the transform at a stamp, or raise `ExtrapolationError`."""
        newest_stamp, newest = self.history[-1]
        if self.is_static or stamp == newest_stamp:
            return newest
        history = list(self.history)  # a copy, as a callback may be adding to it
        index = bisect_left(history, stamp, key=itemgetter(0))
        if index == len(history):
            raise self._not_known(f"{stamp - newest_stamp:.2f} s after its newest")
        after, end = history[index]
        if after == stamp:
            return end
        if index == 0:
            raise self._not_known(f"{after - stamp:.2f} s before its oldest")
        before, start = history[index - 1]
        return interpolate(start, end, (stamp - before) / (after - before))

    def _not_known(self, when: str) -> ExtrapolationError:
        return ExtrapolationError(
            f"The transform from '{self.parent}' to '{self.child}' is needed for a time {when} "
            "stamp. Check the node that publishes it, and that the computers' clocks agree."
        )


class TransformTree:
    """A TF tree that answers as tf2's buffer does. It stands in for it, as the wheels lack tf2_ros.

    Only the links between the two frames of a question count, up to their common ancestor.
    """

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
        """Add a transform that arrived at the time `heard`. Without that, it holds for all time."""
        parent = parent.lstrip("/")
        child = child.lstrip("/")
        link = _Link(parent, child, deque(), heard)
        known = self._links.get(child)
        if known and known.parent == parent and not known.is_static and not link.is_static:
            has_clock_jumped_back = stamp < known.history[-1][0] - _MAX_DISORDER_SECONDS
            if not has_clock_jumped_back:
                link = link._replace(history=known.history)
        link.add(stamp, transform)
        self._links[child] = link

    def has(self, target: str, source: str) -> bool:
        """Return whether the two frames are connected."""
        return self._root(target) == self._root(source)

    def between(self, target: str, source: str, stamp: float | None = None) -> Transform:
        """Return the transform from `source` to `target` at a stamp.

        Without a stamp, it is that of the latest time at which all the links are known.

        Raises:
            SensorError: The frames are not connected.
            ExtrapolationError: A moving link is not known at that time.
        """
        if not self.has(target, source):
            raise self._not_connected(target, source)
        up, down = self._paths(target, source)
        stamps = self._latest_stamps([*up, *down]) if stamp is None else {}

        def product(links: list[_Link]) -> Transform:
            transform = np.eye(4)
            for link in links:
                transform = link.at(stamps[link.child] if stamp is None else stamp) @ transform
            return transform

        return inverse(product(down)) @ product(up)

    def frames(self) -> list[str]:
        """Return the names of all frames."""
        links = list(self._links.values())
        return sorted({link.child for link in links} | {link.parent for link in links})

    def moving_frames(self, target: str, source: str) -> list[tuple[str, str]]:
        """Return the parent and the child of each link that moves, from the target down."""
        return [(link.parent, link.child) for link in reversed(self._moving(target, source))]

    def last_heard(self, target: str, source: str) -> float:
        """Return the oldest of the last times of arrival of the links between two frames."""
        return min((link.heard for link in self._moving(target, source)), default=math.inf)

    def newest_stamp(self, target: str, source: str) -> float:
        """Return the latest stamp at which all the links between two frames are known."""
        return min((link.history[-1][0] for link in self._moving(target, source)), default=math.inf)

    def oldest_stamp(self, target: str, source: str) -> float:
        """Return the earliest stamp at which all the links between two frames are known."""
        return max((link.history[0][0] for link in self._moving(target, source)), default=-math.inf)

    @staticmethod
    def _latest_stamps(links: list[_Link]) -> dict[str, float]:
        """Return the stamp at which to read each link, by its child, for the latest common time."""
        moving = [link for link in links if not link.is_static]
        stamps = {link.child: 0.0 for link in links}
        if not moving:
            return stamps
        slowest = min(moving, key=lambda link: link.history[-1][0])
        common = slowest.history[-1][0]
        for link in moving:
            oldest = link.history[0][0]
            if oldest - common > MAX_LEAD_SECONDS:
                raise ExtrapolationError(
                    f"The stamps on the transform to '{link.child}' are "
                    f"{link.history[-1][0] - common:.1f} s ahead of those to '{slowest.child}'. "
                    "Check that the odometry and the localisation run, that the computers' clocks "
                    "agree, and that all nodes have the same use_sim_time."
                )
            # A link that is dated ahead has no past at first. Its first transform holds until then.
            stamps[link.child] = max(common, oldest)
        return stamps

    def _not_connected(self, target: str, source: str) -> SensorError:
        known = self.frames()
        return SensorError(
            f"There is no transform from '{source}' to '{target}'. The frames are: "
            f"{', '.join(known) or 'none'}. Publish it, or correct the frame's name."
        )

    def _moving(self, target: str, source: str) -> list[_Link]:
        up, down = self._paths(target, source)
        return [link for link in (*up, *down) if not link.is_static]

    def _paths(self, target: str, source: str) -> tuple[list[_Link], list[_Link]]:
        """Return the links from the source, and from the target, up to their common ancestor."""
        up = self._chain(source)
        down = self._chain(target)
        while up and down and up[-1].child == down[-1].child:
            up.pop()
            down.pop()
        return up, down

    def _root(self, frame: str) -> str:
        chain = self._chain(frame)
        return chain[-1].parent if chain else frame.lstrip("/")

    def _chain(self, frame: str) -> list[_Link]:
        """Return the links from a frame up to its root. A loop in the tree is cut short."""
        chain: list[_Link] = []
        frame = frame.lstrip("/")
        while frame in self._links and len(chain) <= len(self._links):
            chain.append(self._links[frame])
            frame = chain[-1].parent
        return chain
