"""The free space around the robot, from a laser scan, a point cloud or an occupancy grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.perception.lidar.grid import Grid

HORIZON = 6.0
Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

_GRID_BEAMS, _CLOUD_BEAMS = 720, 360
_FAR = 100.0  # stands in for an endless beam
_DENSE, _LOST_BEAMS = math.radians(1.6), math.radians(6)
_WIDEST_GAP = 0.6  # metres between two beams, beyond which the ground between them is unknown
_FLOOR = 0.1  # metres above and below the base frame, within which a point is floor
_STEP, _RANGE_NOISE = 0.05, 0.015
_NO_POINTS = np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class Scan:
    """A laser scan in its own frame, in radians and metres."""

    frame: str
    angles: Numbers
    ranges: Numbers
    """As in REP 117: NaN is invalid, and +inf is free up to `range_max`."""
    stamp: float | None = None
    range_max: float = _FAR


@dataclass(frozen=True, eq=False)
class Cloud:
    """A point cloud in its own frame: finite rows of x, y and z."""

    frame: str
    points: Numbers
    stamp: float | None = None


class Surroundings:
    """Range beams from one origin in a level frame, with queries about free space.

    A range is NaN where nothing is known. `hits` is False for a beam that ends in free space.
    `obstacles` are further points, as another sensor saw them.
    """

    def __init__(
        self,
        origin: Points,
        angles: Numbers,
        ranges: Numbers,
        hits: Flags | None = None,
        obstacles: Points = _NO_POINTS,
    ) -> None:
        hits = np.isfinite(ranges) if hits is None else hits
        self.origin = origin
        self.angles, self.ranges, self.hits = _fill_gaps(angles, np.minimum(ranges, _FAR), hits)
        self.ends = self.ranges[:, None] * unit(self.angles)
        """From the origin."""
        self._returns = np.vstack(
            [self.ends[self.hits & (self.ranges < HORIZON)], obstacles - origin]
        )

    @classmethod
    def from_scan(cls, scan: Scan, laser: Transform) -> "Surroundings":
        """Build from a scan. `laser` is its pose in the level frame, and may be upside down."""
        directions = unit(scan.angles) @ laser[:2, :2].T
        ranges = np.minimum(scan.ranges, scan.range_max) * np.linalg.norm(directions, axis=1)
        angles = np.arctan2(directions[:, 1], directions[:, 0])
        return cls(laser[:2, 3], angles, ranges, np.isfinite(scan.ranges))

    @classmethod
    def from_cloud(cls, points: Numbers) -> "Surroundings":
        """Build from points in the base frame, none of which is higher than the robot.

        A beam ends at its nearest obstacle or drop, or else at the farthest floor that was seen.
        """
        distances = np.hypot(points[:, 0], points[:, 1])
        turns = np.arctan2(points[:, 1], points[:, 0]) / math.tau
        beams = np.rint(turns * _CLOUD_BEAMS).astype(np.int64) % _CLOUD_BEAMS

        def per_beam(extreme: np.ufunc, chosen: Flags) -> Numbers:
            found = np.full(_CLOUD_BEAMS, np.nan)
            extreme.at(found, beams[chosen], distances[chosen])
            return found

        obstacles = per_beam(np.fmin, points[:, 2] > _FLOOR)
        lower_ground = per_beam(np.fmin, points[:, 2] < -_FLOOR)
        is_floor = (np.abs(points[:, 2]) <= _FLOOR) & ~(distances > lower_ground[beams])
        floor = per_beam(np.fmax, is_floor)
        # An edge hides the ground just below it, so a drop begins where the floor ends.
        drops = np.where(np.isfinite(lower_ground), np.fmin(floor, lower_ground), np.nan)
        nearest = np.fmin(obstacles, drops)
        hits = np.isfinite(nearest)
        angles = np.arange(_CLOUD_BEAMS) * math.tau / _CLOUD_BEAMS
        return cls(np.zeros(2), angles, np.where(hits, nearest, floor), hits)

    @classmethod
    def from_grid(cls, grid: Grid, to_grid: Transform, origin: Points) -> "Surroundings":
        """Cast beams in a grid. Each ends at the first cell that is occupied or unknown."""
        angles = np.arange(_GRID_BEAMS) * math.tau / _GRID_BEAMS
        steps = np.arange(0, HORIZON + grid.resolution, grid.resolution / 2)
        points = origin + unit(angles)[:, None] * steps[:, None]
        ends = ~grid.is_free(transforms.moved(to_grid, points))
        ends[:, -1] = True
        return cls(origin, angles, steps[ends.argmax(1)])

    @classmethod
    def combine(
        cls,
        views: Sequence[tuple["Surroundings", Transform]],
        origin: Points,
        obstacles: Points = _NO_POINTS,
    ) -> "Surroundings":
        """Join views, each with its transform into one frame, as if all were seen from `origin`."""
        ends = np.vstack([transforms.moved(pose, view.origin + view.ends) for view, pose in views])
        known = ~np.isnan(ends[:, 0])
        x, y = (ends[known] - origin).T
        hits = np.concatenate([view.hits for view, _ in views])[known]
        return cls(origin, np.arctan2(y, x), np.hypot(x, y), hits, obstacles)

    @property
    def obstacles(self) -> Points:
        return self.origin + self._returns

    @property
    def blind_angle(self) -> float:
        """The widest sector in which nothing is known, in radians."""
        known = self.angles[~np.isnan(self.ranges)]
        return float(_gaps(known).max()) if len(known) else math.tau

    def depth(self, angles: Numbers) -> Numbers:
        """How far the beams on both sides of each direction go; 0 where that is unknown."""
        if len(self.angles) < 2:
            return np.zeros_like(angles)
        after = np.searchsorted(self.angles, angles % math.tau) % len(self.angles)
        return np.asarray(np.nan_to_num(np.minimum(*self.ranges[[after, after - 1]])))

    def reach(self, angles: Numbers, radius: float) -> Numbers:
        """How far a disc can go in each direction, on ground that is known to be free.

        A disc that already overlaps an obstacle may go where that does not get worse.
        """
        known = np.minimum(self.depth(angles), HORIZON) - radius
        squares = (self._returns**2).sum(1)
        if (squares < radius**2).any():
            return np.asarray(np.minimum(self._reach_away(angles, radius), known))
        along = unit(angles) @ self._returns.T
        overlap = radius**2 - (squares - along**2)
        hit = (overlap > 0) & (along > 0)
        free = np.where(hit, along - np.sqrt(np.abs(overlap)), np.inf).min(1, initial=np.inf)
        return np.asarray(np.minimum(free, known))

    def reaches(self, points: Points, radius: float) -> Flags:
        """Return whether a disc of this radius can go straight to each point, and fits there."""
        offsets = points.reshape(-1, 2) - self.origin
        x, y = offsets.T
        in_reach = np.hypot(x, y) <= self.reach(np.arctan2(y, x), radius)
        return np.asarray(in_reach & (self.clearance(offsets) >= radius))

    def clearance(self, offsets: Points) -> Numbers:
        """Return the metres from each point, relative to the origin, to the nearest return."""
        return np.asarray(self._tree.query(offsets)[0]).clip(max=HORIZON)

    def _reach_away(self, angles: Numbers, radius: float) -> Numbers:
        steps = np.arange(0, HORIZON, _STEP)
        room = self.clearance(unit(angles)[:, None] * steps[:, None])
        needed = np.minimum(np.maximum.accumulate(room, 1) - _RANGE_NOISE, radius)
        is_closer = room < needed
        is_closer[:, -1] = True
        return np.asarray(steps[is_closer.argmax(1)] - _STEP)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self._returns)


def unit(angles: Numbers) -> Points:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def _gaps(angles: Numbers) -> Numbers:
    """Return the angle from each of these sorted beams to the next, round the circle."""
    return np.diff(angles, append=angles[:1] + math.tau)


def _fill_gaps(angles: Numbers, ranges: Numbers, hits: Flags) -> tuple[Numbers, Numbers, Flags]:
    """Sort beams by angle, and bridge the gaps of a sparse scan and of a few lost beams.

    An added beam is as short as the shorter of its neighbours. A wider gap gets one NaN.
    """
    angles = angles % math.tau
    spacing = float(np.median(np.diff(np.sort(angles)))) if len(angles) > 2 else 0.0
    order = np.argsort(angles)
    order = order[~np.isnan(ranges[order])]
    angles, ranges, hits = angles[order], ranges[order], hits[order]
    gaps, added = _gaps(angles), [(angles, ranges, hits)]
    for before in np.flatnonzero(gaps > _DENSE):
        gap, shorter = gaps[before], min(before, (before + 1) % len(gaps), key=ranges.item)
        if gap <= max(2.5 * spacing, _LOST_BEAMS):
            count, length = math.ceil(math.degrees(gap)), min(ranges[shorter], _WIDEST_GAP / gap)
        else:
            count, length = 2, math.nan
        between = (angles[before] + gap * np.arange(1, count) / count) % math.tau
        is_hit = hits[shorter] and length == ranges[shorter]
        added.append((between, np.full(count - 1, length), np.full(count - 1, is_hit)))
    angles, ranges, hits = map(np.concatenate, zip(*added, strict=True))
    order = np.argsort(angles)
    return angles[order], ranges[order], hits[order]
