"""The floor of a generated house: ray casting, clearance and path planning."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from sim_bridge.house.furniture import Box
from sim_bridge.house.layout import House
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.free_space import length_of
from vln_tta_ros.perception.lidar.grid import INSCRIBED, LETHAL, Grid
from vln_tta_ros.perception.lidar.ranges import Numbers, unit

RADIUS = 0.22
LASER_HEIGHT = 0.2
_HEIGHT = 1.0  # so the robot does not fit under a table that its laser sees through
_CELL = 0.1
_COSTMAP_CELL, _INFLATION, _COST_DECAY = 0.05, 0.7, 3.0  # Nav2's defaults


class Floor:
    """Answers geometric queries for a round robot in one house. Lengths are metres."""

    radius = RADIUS

    def __init__(self, house: House) -> None:
        boxes = [*house.walls, *house.furniture]
        self._walls = _spans([box for box in house.walls if box.z[0] == 0])
        self._solid = _spans([box for box in boxes if box.z[0] < _HEIGHT])
        self._seen = _spans([box for box in boxes if box.z[0] <= LASER_HEIGHT < box.z[1]])
        self._size = self._walls[..., 1].max(0)

    def cast(self, origin: Points, angles: Numbers) -> Numbers:
        directions = unit(angles + 1e-9).T
        crossings = (self._seen - origin[:, None])[..., None] / directions[:, None]
        near, far = crossings.min(2).max(1), crossings.max(2).min(1)
        return np.asarray(np.where((near < far) & (far > 0), near, np.inf).min(0))

    def clearance(self, points: Points) -> Numbers:
        return _distance(self._solid, points)

    @cached_property
    def costmap(self) -> Grid:
        """What the laser can see, inflated as by Nav2. Table tops are not on it."""
        metres = self._cell_distances(self._seen)
        cells = np.where(metres < _INFLATION, 98 * np.exp(-_COST_DECAY * (metres - RADIUS)), 0)
        cells[metres <= RADIUS], cells[metres <= _COSTMAP_CELL / 2] = INSCRIBED, LETHAL
        return Grid("map", np.eye(4), _COSTMAP_CELL, cells.astype(np.int8), is_costmap=True)

    @cached_property
    def map(self) -> Grid:
        """The house's map, on which its owner has drawn the table tops in."""
        is_solid = self._cell_distances(self._solid) <= _COSTMAP_CELL / 2
        return Grid("map", np.eye(4), _COSTMAP_CELL, (LETHAL * is_solid).astype(np.int8))

    def in_wall(self, point: Points) -> bool:
        outside = (point < 0).any() or (point > self._size).any()
        return bool(outside or _distance(self._walls, point[None])[0] == 0)

    def path(self, start: Points, goal: Points, tolerance: float) -> list[Points] | None:
        """Return a path's corners, to as near the goal as fits; None if beyond the tolerance."""
        if self._is_clear(start, goal):
            return [goal]
        points, _ = self._lattice
        if np.linalg.norm(points[last := self._nearest(goal)] - goal) > tolerance:
            return None
        lengths, towards = self._search(last)
        cells = [self._nearest(start)]
        if not np.isfinite(lengths[cells[0]]):
            return None
        while cells[-1] != last:
            cells.append(towards[cells[-1]])
        corners, ahead = [start], list(points[cells])
        while ahead:
            count = 1
            while count < len(ahead) and self._is_clear(corners[-1], ahead[count]):
                count += 1
            corners.append(ahead[count - 1])
            ahead = ahead[count:]
        return corners[1:]

    def distance(self, start: Points, goal: Points) -> float:
        """Return the length of the shortest drivable path."""
        corners = self.path(start, goal, math.inf)
        if corners is None:
            return math.inf
        return length_of(np.array([start, *corners, goal]))

    def _cell_distances(self, spans: Numbers) -> Numbers:
        centres = (
            np.arange(0, size + _CELL, _COSTMAP_CELL) + _COSTMAP_CELL / 2 for size in self._size
        )
        return np.array([_distance(spans, row) for row in np.stack(np.meshgrid(*centres), 2)])

    def _is_clear(self, start: Points, end: Points) -> bool:
        count = 2 + int(np.linalg.norm(end - start) / 0.05)
        return bool((self.clearance(np.linspace(start, end, count)[1:]) >= RADIUS + 0.01).all())

    def _nearest(self, point: Points) -> int:
        return int(((self._lattice[0] - point) ** 2).sum(1).argmin())

    def _search(self, cell: int) -> tuple[Numbers, NDArray[np.int32]]:
        found = dijkstra(self._lattice[1], directed=False, indices=cell, return_predecessors=True)
        return found[0], found[1]

    @cached_property
    def _lattice(self) -> tuple[Points, csr_matrix]:
        """The cells where the robot fits, and the steps between them."""
        grid = np.stack(np.meshgrid(*(np.arange(0, size, _CELL) for size in self._size)), 2)
        free = np.array([self.clearance(row) for row in grid]) >= RADIUS + 0.03
        number = np.where(free, free.cumsum().reshape(free.shape) - 1, -1)
        steps = []
        for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
            other = np.roll(number, step, (0, 1))  # the outer walls keep it from wrapping round
            both = free & (other >= 0)
            steps.append((np.full(both.sum(), math.hypot(*step)), number[both], other[both]))
        lengths, *ends = map(np.concatenate, zip(*steps, strict=True))
        return grid[free], csr_matrix((lengths, ends), shape=(free.sum(),) * 2)


def _spans(boxes: Sequence[Box]) -> Numbers:
    """Return the boxes' extents as [boxes, 2 axes, 2 ends]."""
    return np.array([(box.x, box.y) for box in boxes])


def _distance(spans: Numbers, points: Points) -> Numbers:
    at = points[:, None]
    outside = np.maximum(np.maximum(spans[..., 0] - at, at - spans[..., 1]), 0)
    return np.asarray(np.sqrt((outside**2).sum(2).min(1)))
