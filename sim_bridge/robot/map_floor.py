"""The floor of a Nav2 map, for the simulated robot: ray casting, clearance and path planning."""

import math
from functools import cached_property

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of
from vln_tta_ros.perception.lidar.grid import INSCRIBED, LETHAL, Grid
from vln_tta_ros.perception.lidar.ranges import Numbers, unit

_FARTHEST = 12.0
_ROOM_WITHIN = 0.5


class MapFloor:
    """Answers geometric queries for a round robot on a map. Lengths are metres."""

    def __init__(self, space: FreeSpace, scanned: FreeSpace | None = None) -> None:
        """`scanned` is what the laser meets, if some of the space is only kept out."""
        self.space, self.radius = space, space.radius
        self._scanned = scanned or space

    @property
    def map(self) -> Grid:
        return self.space.grid

    def cast(self, origin: Points, angles: Numbers) -> Numbers:
        """Return the range of each beam. It advances by the clearance, which no wall is within."""
        directions, ranges, cell = unit(angles), np.zeros(len(angles)), self.space.resolution
        open_ = np.arange(len(angles))
        while len(open_):
            room = self._scanned.clearance(origin + ranges[open_, None] * directions[open_])
            open_, room = open_[room > 0], room[room > 0]
            ranges[open_] += np.maximum(room - cell / 2, cell / 2)
            open_ = open_[ranges[open_] <= _FARTHEST]
        return np.where(ranges > _FARTHEST, np.inf, ranges)

    def clearance(self, points: Points) -> Numbers:
        # A point may lie anywhere in its cell, so only a deeper overlap is a collision.
        return np.asarray(self.space.clearance(points) + self.space.resolution, np.float64)

    @cached_property
    def costmap(self) -> Grid:
        space = self.space
        cells = np.select([~space.free, ~space.fits], [LETHAL, INSCRIBED], 0).astype(np.int8)
        origin = self.map.origin @ transforms.planar(-space.resolution, -space.resolution, 0)
        return Grid("map", origin, space.resolution, cells, is_costmap=True)

    def in_wall(self, point: Points) -> bool:
        return bool(self.space.clearance(point) < 0)

    def path(self, start: Points, goal: Points, tolerance: float) -> list[Points] | None:
        """Return a path's corners, to as near the goal as fits; None if beyond the tolerance."""
        first = self.space.nearest_room(start, _ROOM_WITHIN)
        last = self.space.nearest_room(goal, min(tolerance, _FARTHEST))
        if first is None or last is None or (corners := self.space.path(first, last)) is None:
            return None
        return corners if first is start else [first, *corners]

    def distance(self, start: Points, goal: Points) -> float:
        """Return the length of the shortest drivable path."""
        corners = self.path(start, goal, math.inf)
        return math.inf if corners is None else length_of(np.array([start, *corners, goal]))
