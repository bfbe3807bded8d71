"""The free space around the robot, from a laser scan or an occupancy grid."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points, Transform

HORIZON = 6.0
_GRID_BEAMS = 720
_OCCUPIED, _INSCRIBED = 65, 99  # map_server's threshold, and Nav2's cost of a sure collision
Numbers = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Scan:
    """A laser scan in its own frame, in radians and metres."""

    frame: str
    angles: Numbers
    ranges: Numbers
    """NaN for a beam with no return."""
    stamp: float | None = None


@dataclass(frozen=True, eq=False)
class Grid:
    """An occupancy grid or a costmap. `resolution` is metres for a cell."""

    frame: str
    origin: Transform
    resolution: float
    cells: NDArray[np.int8]
    """Rows along y, as in nav_msgs: 0 to 100, or -1 for unknown."""

    def at(self, points: Points) -> NDArray[np.int8]:
        """Return the cells at points of [..., 2], or -1 outside the grid."""
        local = transforms.moved(transforms.inverse(self.origin), points) / self.resolution
        x, y = np.moveaxis(np.floor(local).astype(np.int64), -1, 0)
        inside = (x >= 0) & (y >= 0) & (x < self.cells.shape[1]) & (y < self.cells.shape[0])
        values = np.full(inside.shape, -1, np.int8)
        values[inside] = self.cells[y[inside], x[inside]]
        return values

    def forbids(self, points: Points) -> NDArray[np.bool_]:
        """Return whether a costmap rules out each point for the robot's centre."""
        return self.at(points) >= _INSCRIBED


class Surroundings:
    """Range beams from one origin in a level frame, with queries about free space."""

    def __init__(self, origin: Points, angles: Numbers, ranges: Numbers) -> None:
        order = np.argsort(angles % math.tau)
        self.origin, self.angles, self.ranges = origin, (angles % math.tau)[order], ranges[order]
        self.ends = self.ranges[:, None] * unit(self.angles)
        """From the origin."""
        self._returns = self.ends[self.ranges < HORIZON]
        self._spacing = float(np.median(np.diff(self.angles))) if len(angles) > 1 else 0.0

    @classmethod
    def from_scan(cls, scan: Scan, laser: Transform) -> "Surroundings":
        """Build from a scan. `laser` is its pose in the level frame, and may be upside down."""
        directions = unit(scan.angles) @ laser[:2, :2].T
        ranges = scan.ranges * np.linalg.norm(directions, axis=1)
        return cls(laser[:2, 3], np.arctan2(directions[:, 1], directions[:, 0]), ranges)

    @classmethod
    def from_grid(cls, grid: Grid, to_grid: Transform, origin: Points) -> "Surroundings":
        """Cast beams in a grid. Each ends at the first cell that is occupied or unknown."""
        angles = np.arange(_GRID_BEAMS) * math.tau / _GRID_BEAMS
        steps = np.arange(0, HORIZON + grid.resolution, grid.resolution / 2)
        values = grid.at(transforms.moved(to_grid, origin + unit(angles)[:, None] * steps[:, None]))
        ends = (values < 0) | (values >= _OCCUPIED)
        ends[:, -1] = True
        return cls(origin, angles, steps[ends.argmax(1)])

    def depth(self, angles: Numbers) -> Numbers:
        """How far the beams on both sides of each direction go; 0 where that is unknown."""
        if len(self.angles) < 2:
            return np.zeros_like(angles)
        after = np.searchsorted(self.angles, angles % math.tau) % len(self.angles)
        covered = (self.angles[after] - self.angles[after - 1]) % math.tau < 2.5 * self._spacing
        return np.where(covered, np.nan_to_num(np.minimum(*self.ranges[[after, after - 1]])), 0)

    def reach(self, angles: Numbers, radius: float) -> Numbers:
        """How far a disc can go in each direction, on ground that is known to be free."""
        points = self._returns
        along = unit(angles) @ points.T
        squares = (points**2).sum(1)
        # A robot that is already this close to something may still move away from it.
        overlap = np.minimum(radius**2, squares) - (squares - along**2)
        hit = (overlap > 0) & (along > 0)
        free = np.where(hit, along - np.sqrt(np.abs(overlap)), np.inf).min(1, initial=np.inf)
        return np.asarray(np.minimum(free, np.minimum(self.depth(angles), HORIZON) - radius))

    def reaches(self, points: Points, radius: float) -> NDArray[np.bool_]:
        """Return whether a disc of this radius can go straight to each point."""
        x, y = (points.reshape(-1, 2) - self.origin).T
        return np.asarray(np.hypot(x, y) <= self.reach(np.arctan2(y, x), radius))

    def clearance(self, offsets: Points) -> Numbers:
        """Return the metres from each point, relative to the origin, to the nearest return."""
        return np.asarray(self._tree.query(offsets)[0]).clip(max=HORIZON)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self._returns)


def unit(angles: Numbers) -> Points:
    return np.stack([np.cos(angles), np.sin(angles)], -1)
