"""Casting rays on the floor's map, and finding where to stand."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core import transforms
from vln_tta_ros.core.key_frame import Floor, Ground
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.perception.lidar.grid import UNKNOWN

Numbers = NDArray[np.float64]

FARTHEST = 6.0
"""Metres along the floor, beyond which a thing is too small to place."""
GUESSED_METRES = 2.0
"""How far a thing is taken to be, with neither a map nor depth."""
_STEPS = np.arange(0.25, FARTHEST, 0.04)
_TABLE_TOP = 1.0  # what is kept out is taken to be no higher
_CEILING = 2.6
_STAND_REACH, _STAND_STEP = 2.0, 0.1
_STANDS, _STANDS_APART = 2, 0.6
_ELBOW_ROOM = 0.12  # Nav2 is slow to reach a goal at the very edge of its free space
_THING_METRES = 0.3  # a point on a thing may lie this deep in its outline
_TURNS = np.radians([50, -50, 35, -35, 70, -70, 25, -25])
_AROUND = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])


def floor_of(space: FreeSpace) -> Floor:
    """Return the floor of a map. Its edge is unknown ground."""
    rows, columns = space.free.shape
    corner = space.points(np.array([-0.5, -0.5]))
    origin = transforms.planar(corner[0], corner[1], transforms.yaw_of(space.grid.origin))
    size = columns - 2, rows - 2

    def fitted(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.pad(
            cv2.resize(255 * mask.view(np.uint8), size, interpolation=cv2.INTER_AREA) > 0, 1
        )

    is_known = space.grid.cells != UNKNOWN
    is_obstacle = fitted(is_known & ~space.grid.free_cells())
    is_unknown = ~np.pad(~fitted(~is_known)[1:-1, 1:-1], 1)
    cells = np.select(
        [space.fits, space.free, is_obstacle, is_unknown],
        [Ground.ROOMY, Ground.NARROW, Ground.OBSTACLE, Ground.UNKNOWN],
        Ground.KEPT_OUT,
    )
    return Floor(cells.astype(np.uint8), space.resolution, origin)


def cast(floor: Floor, eye: Numbers, rays: Numbers) -> Numbers:
    """Return the metres along each ray to an obstacle or the ceiling; NaN if that is far.

    A map has no heights, so a ray ends at any obstacle that it passes over.
    """
    level = np.maximum(np.hypot(rays[:, 0], rays[:, 1]), 1e-6)
    points = eye + (rays / level[:, None])[:, None] * _STEPS[:, None]
    ground, heights = floor.at(points[..., :2]), points[..., 2]
    ends = (ground <= Ground.UNKNOWN) | ((ground == Ground.KEPT_OUT) & (heights < _TABLE_TOP))
    ends |= heights >= _CEILING
    return np.where(ends.any(1), _STEPS[ends.argmax(1)] / level, np.nan)


def to_floor(eye: Numbers, rays: Numbers) -> Numbers:
    """Return the metres along each ray to the floor. It is very far for one that rises."""
    return np.asarray(eye[2] / np.maximum(-rays[:, 2], 1e-6))


def is_in_sight(
    floor: Floor, starts: Numbers, ends: Numbers, spare: float = 0.0
) -> NDArray[np.bool_]:
    """Return whether each line on the floor is clear, but for its last `spare` metres."""
    return np.asarray((_ground_along(floor, starts, ends, spare) > Ground.UNKNOWN).all(1))


def is_open(floor: Floor, starts: Numbers, ends: Numbers) -> NDArray[np.bool_]:
    """Return whether each line on the floor is clear, and crosses no keep-out zone either."""
    return np.asarray((_ground_along(floor, starts, ends) > Ground.KEPT_OUT).all(1))


def in_front_of(floor: Floor, thing: Numbers, seen_from: Numbers) -> Numbers:
    """Return the last point with room for the robot, on the line of sight to a thing."""
    count = math.ceil(math.dist(seen_from[:2], thing[:2]) / floor.resolution)
    points = np.linspace(seen_from[:2], thing[:2], count + 1)
    roomy = points[floor.at(points) == Ground.ROOMY]
    return np.asarray(roomy[-1] if len(roomy) else seen_from[:2])


def _ground_along(
    floor: Floor, starts: Numbers, ends: Numbers, spare: float = 0.0
) -> NDArray[np.uint8]:
    starts, ends = np.broadcast_arrays(starts[..., :2].reshape(-1, 2), ends[..., :2].reshape(-1, 2))
    lengths = np.maximum(np.linalg.norm(ends - starts, axis=1), 1e-6)
    steps = np.arange(0, lengths.max(initial=0) + floor.resolution, floor.resolution)
    shares = np.minimum(steps, np.maximum(lengths - spare, 0)[:, None]) / lengths[:, None]
    return floor.at(starts[:, None] + shares[..., None] * (ends - starts)[:, None])


def stands(
    floor: Floor, thing: Numbers, seen_from: Numbers, metres: float, robot: Numbers | None
) -> Numbers:
    """Return the points to stand on, best first: so many metres short of a thing, where it shows.

    They lie apart, and on floor that joins the robot's.
    """
    steps = np.arange(-metres - _STAND_REACH, metres + _STAND_REACH, _STAND_STEP)
    points = (thing[:2] + np.dstack(np.meshgrid(steps, steps))).reshape(-1, 2)
    regions = _regions(floor)
    region = regions[floor.indices(points)]
    own = 0 if robot is None else regions[floor.indices(robot[:2] + _AROUND * 0.2)].max()
    points = points[region == own if own else region > 0]
    gaps = np.linalg.norm(points - thing[:2], axis=1)
    side = seen_from[:2] - thing[:2]
    wanted = thing[:2] + metres * side / max(math.hypot(*side), 1e-6)
    is_tight = (floor.at(points[:, None] + _AROUND * _ELBOW_ROOM) != Ground.ROOMY).any(1)
    costs = np.linalg.norm(points - wanted, axis=1) + 2 * np.abs(gaps - metres) + 0.4 * is_tight
    points = points[np.argsort(costs + 4 * ~is_in_sight(floor, points, thing, _THING_METRES))]
    chosen: list[Numbers] = []
    while len(points) and len(chosen) < _STANDS:
        chosen.append(points[0])
        points = points[np.linalg.norm(points - points[0], axis=1) >= _STANDS_APART]
    return np.array(chosen).reshape(-1, 2)


def other_side(floor: Floor, thing: Numbers, robot: Numbers, metres: float) -> Numbers | None:
    """Return a point that has a thing in sight from another side than the robot's, if one has."""
    x, y = robot[:2] - thing[:2]
    yaws = math.atan2(y, x) + _TURNS
    points = thing[:2] + metres * np.column_stack([np.cos(yaws), np.sin(yaws)])
    is_fit = (floor.at(points) == Ground.ROOMY) & is_in_sight(floor, points, thing, _THING_METRES)
    return points[is_fit.argmax()] if is_fit.any() else None


@lru_cache(1)
def _regions(floor: Floor) -> NDArray[np.int32]:
    roomy = (floor.cells == Ground.ROOMY).view(np.uint8)
    return np.asarray(cv2.connectedComponents(roomy)[1], np.int32)
