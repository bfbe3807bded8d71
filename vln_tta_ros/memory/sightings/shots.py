"""A picture as it is remembered: its camera's pose, and a vector and a range for its windows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.key_frame import Floor, KeyFrame
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.memory.sightings.floor import FARTHEST, GUESSED_METRES, Numbers, cast, to_floor
from vln_tta_ros.memory.sightings.phrases import Floats, Phrases
from vln_tta_ros.perception.camera.sight_lines import rays_through, shares_of
from vln_tta_ros.perception.encoders.siglip.windows import WHOLE, WINDOWS

_KEPT_WINDOWS = 32
_SPREAD = np.array([(x, y) for x in (-0.22, 0, 0.22) for y in (-0.22, 0, 0.22)])
_TOP = np.array([0.0, 0.3])
_FLOOR_METRES = 0.06
_LEVELS = 127


def window_type(width: int) -> np.dtype[np.void]:
    """Return the type of a stored window, whose vector has this width."""
    numbers = [(name, "<f4") for name in ("metres", "baseline", "step")]
    return np.dtype([("window", "u1"), *numbers, ("levels", "i1", (width,))])


@dataclass(frozen=True, eq=False)
class Shot:
    """One square part of a pinhole picture, or one face of a panorama."""

    pose: Transform
    field: tuple[float, float]
    windows: NDArray[np.void]
    """Of `window_type`. A vector is its levels times its step."""
    seen_at: float = 0.0
    look: int = 0
    """Shared by the faces of one panorama, and greater for later ones. The store gives it."""
    id: int = 0

    @property
    def eye(self) -> Numbers:
        """Where the camera was."""
        return self.pose[:3, 3]

    @property
    def yaw(self) -> float:
        """Which way it looked."""
        return math.atan2(self.pose[1, 0], self.pose[0, 0])

    @cached_property
    def summary(self) -> tuple[float, ...]:
        """Its eye, its yaw and its width."""
        return *self.eye.tolist(), self.yaw, self.field[0]

    @property
    def points(self) -> Numbers:
        """Where each window's ray ends."""
        rays = rays_through(self.pose, self.field, WINDOWS[self.windows["window"], :2])
        points: Numbers = self.eye + rays * self.windows["metres"][:, None]
        points[:, 2] = points[:, 2].clip(0)
        return points

    def check(self) -> None:
        """Raise `ValueError` if its numbers are damaged."""
        windows = self.windows
        numbers = [
            *self.pose.flat,
            *self.field,
            self.seen_at,
            *windows["metres"],
            *windows["baseline"],
        ]
        is_sound = bool(np.isfinite(numbers).all())
        is_sound = is_sound and abs(np.linalg.det(self.pose) - 1) < 1e-3
        if not (is_sound and ((windows["step"] < 1) & (windows["window"] < len(WINDOWS))).all()):
            raise ValueError("a shot is damaged")

    def moved(self, transform: Transform) -> "Shot":
        """Return the shot in another frame."""
        return replace(self, pose=transform @ self.pose)


def shot_of(part: KeyFrame, whole: KeyFrame, vectors: Floats, phrases: Phrases) -> Shot:
    """Return the shot of a pinhole part of a key frame, without its plainest windows."""
    metres = window_metres(part, whole)
    baselines, plainness = phrases.baselines(vectors)
    plainness[WHOLE] = -math.inf
    placed = np.flatnonzero(np.isfinite(metres))
    kept = np.sort(placed[plainness[placed].argsort()[:_KEPT_WINDOWS]])
    return Shot(part.pose, part.field, packed(kept, metres[kept], baselines[kept], vectors[kept]))


def packed(
    indices: NDArray[np.intp], metres: Numbers, baselines: Floats, vectors: Floats
) -> NDArray[np.void]:
    """Return windows with their vectors in eight bits."""
    windows = np.zeros(len(indices), window_type(vectors.shape[1]))
    windows["window"], windows["metres"], windows["baseline"] = indices, metres, baselines
    windows["step"] = np.abs(vectors).max(1, initial=1e-9) / _LEVELS
    windows["levels"] = np.round(vectors / windows["step"][:, None])
    return windows


def window_metres(part: KeyFrame, whole: KeyFrame) -> Numbers:
    """Return how far each window of a part lies: by depth, or else by the map. NaN is too far."""
    eye = part.pose[:3, 3]
    rays = rays_through(
        part.pose, part.field, WINDOWS[:, None, :2] + _SPREAD * WINDOWS[:, None, 2:]
    )
    metres = np.full(len(WINDOWS), GUESSED_METRES)
    if whole.floor is not None:
        tops = WINDOWS[:, :2] - _TOP * WINDOWS[:, 2:]
        metres = _by_map(whole.floor, eye, rays, rays_through(part.pose, part.field, tops))
    if whole.ranges is not None:
        size = np.array(whole.ranges.shape[::-1])
        cells = (shares_of(whole, rays) * size).clip(0, size - 1).astype(int)
        measured = _by_depth(whole.ranges[cells[..., 1], cells[..., 0]], eye[2], rays[..., 2])
        metres = np.where(measured > 0, measured, metres)
    return np.where(metres <= FARTHEST, metres, np.nan)


def _by_map(floor: Floor, eye: Numbers, rays: Numbers, tops: Numbers) -> Numbers:
    """Place a window on the first obstacle that it shows, and on the floor only if it shows none.

    From a low camera, the lower rays meet the floor long before the thing that stands on it.
    """
    obstacles = np.sort(cast(floor, eye, rays.reshape(-1, 3)).reshape(rays.shape[:2]), axis=1)
    obstacle = obstacles[:, len(_SPREAD) // 2]  # the median, and not a door post at its edge
    middle = rays[:, len(_SPREAD) // 2]
    top = to_floor(eye, tops) * np.hypot(*tops.T[:2])
    is_all_floor = top < np.fmin(obstacle * np.hypot(*middle.T[:2]), FARTHEST)
    return np.where(is_all_floor, to_floor(eye, middle), obstacle)


def _by_depth(ranges: Floats, height: float, rises: Numbers) -> Numbers:
    """Return the median of a window's ranges that end above the floor, or else its middle one."""
    above = np.sort(np.where(height + ranges * rises > _FLOOR_METRES, ranges, np.nan), axis=1)
    index = np.isfinite(above).sum(1, keepdims=True) // 2
    median = np.take_along_axis(above, index, axis=1)[:, 0]
    return np.where(median > 0, median, ranges[:, len(_SPREAD) // 2])
