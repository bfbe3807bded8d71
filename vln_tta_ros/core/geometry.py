"""Matterport's angles and its 36 views.

Heading grows clockwise from +y, so it is pi/2 minus a ROS yaw. Elevation is positive upwards.
View 12 r + c looks along heading 30 c degrees and elevation 30 (r - 1) degrees, fixed to the world.
"""

import math
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Angle = TypeVar("Angle", float, "NDArray[np.float64]")

Position = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

VIEW_COLUMNS = 12
VIEW_ROWS = 3
VIEW_COUNT = VIEW_COLUMNS * VIEW_ROWS
VIEW_STEP = math.pi / 6


class Bearing(NamedTuple):
    """A direction in radians, and a distance in metres."""

    heading: float
    elevation: float
    distance: float


def wrap(angle: Angle) -> Angle:
    """The same angle in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


def bearing(origin: Position, target: Position) -> Bearing:
    dx, dy, dz = target[0] - origin[0], target[1] - origin[1], target[2] - origin[2]
    level = math.hypot(dx, dy)
    return Bearing(math.atan2(dx, dy), math.atan2(dz, level), math.hypot(level, dz))


def view_angles(view: int) -> tuple[float, float]:
    """Heading and elevation of a view's centre."""
    row, column = divmod(view, VIEW_COLUMNS)
    return column * VIEW_STEP, (row - 1) * VIEW_STEP


def nearest_view(heading: float, elevation: float) -> int:
    """The view whose centre is closest; the lower index on a tie."""
    column = min(range(VIEW_COLUMNS), key=lambda c: abs(wrap(heading - c * VIEW_STEP)))
    row = min(range(VIEW_ROWS), key=lambda r: abs(elevation - (r - 1) * VIEW_STEP))
    return row * VIEW_COLUMNS + column


def angle_feature(heading: float, elevation: float) -> tuple[float, float, float, float]:
    return math.sin(heading), math.cos(heading), math.sin(elevation), math.cos(elevation)


def to_quaternion(heading: float, elevation: float) -> Quaternion:
    """The REP 103 orientation (x, y, z, w) of a body that looks that way, without roll."""
    half_yaw, half_pitch = (math.pi / 2 - heading) / 2, -elevation / 2
    sy, cy = math.sin(half_yaw), math.cos(half_yaw)
    sp, cp = math.sin(half_pitch), math.cos(half_pitch)
    return -sp * sy, sp * cy, cp * sy, cp * cy


def from_quaternion(quaternion: Quaternion) -> tuple[float, float]:
    """Heading and elevation of an orientation's +x axis."""
    x, y, z, w = quaternion
    forward = (w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y))
    heading, elevation, _ = bearing((0.0, 0.0, 0.0), forward)
    return heading, elevation
