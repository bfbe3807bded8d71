"""The robot's outline: a circle, or a polygon as in Nav2's `footprint`."""

import json
import math

import cv2
import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.ranges import Flags, Surroundings

_PADDING = 0.02
_THIN, _APART = 0.08, 0.1  # metres: the width of a post or a cable, and between two objects


class Footprint:
    """The room that the robot needs, in metres, and which range returns are of its own body."""

    def __init__(self, radius: float, polygon: str = "") -> None:
        self._corners = corners = _read_polygon(polygon)
        self.half_width = self.turning_radius = self.nose = radius
        if corners is not None:
            self.half_width, self.nose = float(abs(corners[:, 1]).max()), float(corners[:, 0].max())
            self.turning_radius = float(np.linalg.norm(corners, axis=1).max())

    @property
    def is_round(self) -> bool:
        return self._corners is None

    def covers(self, points: Points) -> Flags:
        """Return whether each point of the base frame lies within the outline."""
        inside = np.linalg.norm(points, axis=1) < self.turning_radius
        if self._corners is not None:
            inside[inside] = [_depth_in(self._corners, at) > -_PADDING for at in points[inside]]
        return np.asarray(inside)

    def own_returns(self, ends: Points) -> Flags:
        """Return which of a scan's returns, in their order and in the base frame, are the robot's.

        A radius may be that of a circle round a square robot, with a wall inside it. So an object
        is the robot's only if it ends within the circle, and is thin or well inside.
        """
        own = self.covers(ends)
        if not self.is_round or not own.any():
            return own
        is_start = np.linalg.norm(ends - np.roll(ends, 1, 0), axis=1) > _APART
        objects = is_start.cumsum() % max(is_start.sum(), 1)
        for number in np.unique(objects[own]):
            points = ends[objects == number]
            distances = np.linalg.norm(points, axis=1)
            is_deep = distances.min() < self.turning_radius / math.sqrt(2) - _PADDING
            is_thin = np.linalg.norm(np.ptp(points, axis=0)) < _THIN
            if distances.max() > self.turning_radius + _PADDING or not (is_deep or is_thin):
                own[objects == number] = False
        return own

    def can_turn(self, around: Surroundings, points: Points) -> Flags:
        """Return whether the robot can turn on the spot at each point."""
        return around.clearance(points - around.origin) >= self.turning_radius

    def nose_fits(self, around: Surroundings, points: Points) -> Flags:
        """Return whether there is room ahead at each point, once the robot has driven there."""
        offsets = points - around.origin
        ahead = offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(min=_PADDING)
        return around.reaches(points + self.nose * ahead, self.half_width)


def _depth_in(corners: Points, point: Points) -> float:
    """Return the metres by which a point is inside a polygon. They are negative outside."""
    return cv2.pointPolygonTest(corners.astype(np.float32), point.tolist(), True)


def _read_polygon(text: str) -> Points | None:
    try:
        corners = np.array(json.loads(text.strip() or "[]"), np.float64)
        if not corners.size:
            return None
        if corners.shape[1:] != (2,) or len(corners) < 3 or not np.isfinite(corners).all():
            raise ValueError("it is not three or more pairs of numbers")
        if _depth_in(corners, np.zeros(2)) < 0:
            raise ValueError("the base frame's origin is outside it")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"'footprint' cannot be read: {error}. Give it in metres, as in Nav2: "
            '"[[0.3, 0.2], [0.3, -0.2], [-0.3, -0.2], [-0.3, 0.2]]".'
        ) from error
    return corners
