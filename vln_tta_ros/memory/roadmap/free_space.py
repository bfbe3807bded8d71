"""Where a round robot fits on a map: clearance, straight lines, and paths along the floor."""

import math
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.unexplored import without_unexplored
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid
from vln_tta_ros.perception.lidar.ranges import Flags

Cells = NDArray[np.int64]
"""Rows of a grid's row and column."""
Window = tuple[slice, slice]

_FINEST = 0.04  # metres for a cell; a finer map costs time, and gives the same places
_SAMPLES_PER_CELL = 4
_SAMPLES_AT_ONCE = 1 << 20
_FIRST_MARGIN = 1.0


class FreeSpace:
    """The cells of a map on which a disc of `radius` metres fits. Unknown cells are solid."""

    def __init__(self, grid: Grid, radius: float, keep_out: Grid | None = None) -> None:
        self.grid = grid
        self.radius = radius
        self._keep_out = keep_out
        free = grid.free_cells()
        if keep_out is not None:
            free &= ~_kept_out(grid, keep_out)
        factor = math.ceil(_FINEST / grid.resolution - 1e-6)
        self.resolution = factor * grid.resolution
        # A solid border spares every lookup a check of its bounds.
        self.free: Flags = np.pad(_coarsened(free, factor), 1)
        self._origin = grid.origin @ transforms.planar(-self.resolution, -self.resolution, 0)
        self._to_grid = transforms.inverse(self._origin)
        cells = cv2.distanceTransform(self.free.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        self.clearances = np.asarray((cells - 0.5) * self.resolution, np.float32)
        """Metres from each cell's centre to the edge of the nearest solid cell."""
        self.fits: Flags = self.clearances >= radius - 1e-6

    @cached_property
    def explored(self) -> "FreeSpace":
        """This space without ground that is free on the map, but has never been explored."""
        grid = without_unexplored(self.grid)
        return self if grid is self.grid else FreeSpace(grid, self.radius, self._keep_out)

    @cached_property
    def regions(self) -> NDArray[np.int32]:
        """A number from 1 for each connected part of the floor, and 0 where there is no room."""
        return np.asarray(cv2.connectedComponents(self.fits.view(np.uint8))[1], np.int32)

    def cells(self, points: Points) -> Cells:
        """Return the cell of each point. A point off the map gets one of the solid border."""
        local = transforms.moved(self._to_grid, points)[..., ::-1] / self.resolution
        return np.asarray(np.floor(local).clip(0, np.array(self.fits.shape) - 1), np.int64)

    def points(self, cells: Cells) -> Points:
        """Return the centres of cells, in the map frame."""
        return transforms.moved(self._origin, (cells[..., ::-1] + 0.5) * self.resolution)

    def clearance(self, points: Points) -> NDArray[np.float32]:
        cells = self.cells(points)
        return np.asarray(self.clearances[cells[..., 0], cells[..., 1]])

    def has_room(self, points: Points) -> Flags:
        cells = self.cells(points)
        return np.asarray(self.fits[cells[..., 0], cells[..., 1]])

    def region_at(self, points: Points) -> NDArray[np.int32]:
        cells = self.cells(points)
        return np.asarray(self.regions[cells[..., 0], cells[..., 1]])

    def can_drive(self, starts: Points, ends: Points) -> Flags:
        """Return whether the disc fits all along each straight line."""
        return self._all_along(self.fits, starts, ends)

    def can_see(self, starts: Points, ends: Points) -> Flags:
        """Return whether each straight line is on free cells."""
        return self._all_along(self.free, starts, ends)

    def nearest_room(self, point: Points, within: float) -> Points | None:
        """Return the point itself if the disc fits there, or else the nearest one where it does."""
        if self.has_room(point):
            return point
        window = self.window(self.cells(point), within)
        choices = self.points(np.argwhere(self.fits[window]) + corner(window))
        gaps = np.linalg.norm(choices - point, axis=1)
        return choices[gaps.argmin()] if len(gaps) and gaps.min() <= within else None

    def window(self, cells: Cells, margin: float) -> Window:
        """Return the part of the grid that reaches `margin` metres beyond these cells."""
        cells, count = cells.reshape(-1, 2), math.ceil(margin / self.resolution)
        top, left = np.maximum(cells.min(0) - count, 0).tolist()
        bottom, right = np.minimum(cells.max(0) + count + 1, self.fits.shape).tolist()
        return slice(top, bottom), slice(left, right)

    def trace(self, start: Points, goal: Points, wanted_room: float = 0.0) -> Points | None:
        """Return the centres of the cells on a shortest path, or None if there is no path.

        A cell with less than `wanted_room` of clearance counts as longer.
        """
        ends, margin = self.cells(np.array([start, goal])), _FIRST_MARGIN
        first, last = self.regions[ends[:, 0], ends[:, 1]]
        if not first or first != last:
            return None
        while True:
            window = self.window(ends, margin)
            cells = self._search(window, ends - corner(window), wanted_room)
            if cells is None:
                margin *= 3
                continue
            points = self.points(cells + corner(window))
            # No shorter path can leave an ellipse of this half width round the two ends.
            spread = math.sqrt(max(length_of(points) ** 2 - math.dist(start, goal) ** 2, 0)) / 2
            if spread <= margin or wanted_room:
                return points
            margin = spread + self.resolution

    def path(self, start: Points, goal: Points) -> list[Points] | None:
        """Return the corners of a shortest drivable path, after `start`; None if there is none."""
        if self.can_drive(start, goal)[0]:
            return [goal]
        if (traced := self.trace(start, goal)) is None:
            return None
        corners, ahead = [start], np.vstack([traced, goal])
        while len(ahead):
            in_line = np.flatnonzero(self.can_drive(corners[-1], ahead))
            count = 1 + int(in_line[-1] if len(in_line) else 0)
            corners.append(ahead[count - 1])
            ahead = ahead[count:]
        return corners[1:]

    def _all_along(self, mask: Flags, starts: Points, ends: Points) -> Flags:
        starts, ends = np.broadcast_arrays(starts.reshape(-1, 2), ends.reshape(-1, 2))
        first, last = (transforms.moved(self._to_grid, e) / self.resolution for e in (starts, ends))
        counts = 2 + (_SAMPLES_PER_CELL * np.linalg.norm(last - first, axis=1)).astype(np.int64)
        clear = np.ones(len(counts), bool)
        size = max(_SAMPLES_AT_ONCE // int(counts.max(initial=1)), 1)
        for part in (slice(at, at + size) for at in range(0, len(counts), size)):
            # Each line has samples of its own, so that its answer does not depend on the others.
            shares = np.minimum(np.arange(counts[part].max()) / (counts[part, None] - 1), 1)
            columns, rows = (
                (first[part, axis, None] + shares * (last - first)[part, axis, None])
                .clip(0, mask.shape[1 - axis] - 1)
                .astype(np.int64)
                for axis in (0, 1)
            )
            clear[part] = mask[rows, columns].all(1)
        return clear

    def _search(self, window: Window, ends: Cells, wanted_room: float) -> Cells | None:
        fits = np.pad(self.fits[window], 1)
        numbers = np.where(fits, fits.cumsum(dtype=np.int32).reshape(fits.shape) - 1, -1)
        room = self.clearances[window][self.fits[window]]
        costs = np.maximum(wanted_room / room, 1.0)
        steps = []
        for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
            others = np.roll(numbers, step, (0, 1))
            both = fits & (others >= 0)
            steps.append((math.hypot(*step) * costs[numbers[both]], numbers[both], others[both]))
        lengths, *pairs = map(np.concatenate, zip(*steps, strict=True))
        lattice = csr_matrix((lengths, pairs), shape=(len(room),) * 2)
        start, goal = numbers[ends[:, 0] + 1, ends[:, 1] + 1].tolist()
        totals, towards = dijkstra(lattice, False, goal, return_predecessors=True)
        if not np.isfinite(totals[start]):
            return None
        passed = [start]
        while passed[-1] != goal:
            passed.append(towards[passed[-1]])
        return np.asarray(np.argwhere(fits)[passed] - 1)


def corner(window: Window) -> Cells:
    """Return a window's first cell."""
    return np.array([window[0].start, window[1].start])


def length_of(points: Points) -> float:
    """Return the length of the line through these points."""
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _coarsened(free: Flags, factor: int) -> Flags:
    rows, columns = (size // factor for size in free.shape)
    blocks = free[: rows * factor, : columns * factor].reshape(rows, factor, columns, factor)
    return np.asarray(blocks.all((1, 3)))


def _kept_out(grid: Grid, mask: Grid) -> Flags:
    """Return the map's cells that the mask forbids. Both are in one frame."""
    to_mask = transforms.inverse(mask.origin) @ grid.origin
    scale = grid.resolution / mask.resolution
    turn = to_mask[:2, :2] * scale
    shift = to_mask[:2, 3] / mask.resolution + turn.sum(1) / 2 - 0.5  # between cells' centres
    forbidden = cv2.warpAffine(
        (mask.cells == LETHAL).view(np.uint8),
        np.column_stack([turn, shift]),
        grid.cells.shape[::-1],
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
    )
    return np.asarray(forbidden > 0)
