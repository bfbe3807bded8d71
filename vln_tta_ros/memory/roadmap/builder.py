"""Building a roadmap from the free space of a map. The same map always gives the same roadmap.

Places go to the roomiest cells first, until no cell is far from one along the floor. Near places
are joined by straight ways. Where the floor bends between two neighbours, as at a door, a place is
added at the bend.
"""

import heapq
import math
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.roadmap import Point, Roadmap, place_name
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.free_space import Cells, FreeSpace, corner, length_of

SPACING = 1.7
"""Metres along the floor from a place, within which no other is needed."""
_LONGEST_WAY = 2.4  # spacings
_STRETCH = 1.2  # by which the way over other places may be longer, before a direct one is added
_DETOUR, _DETOUR_METRES = 1.6, 1.5  # the same, before a place is added at a bend
_ROOMY = 1.0  # metres of clearance, beyond which a cell is no better
_LEAST_REGION, _LEAST_NOOK = 0.5, 0.12  # square metres where the robot's centre can be
_CELLS_AT_ONCE = 4096
_KERNELS = [cv2.getStructuringElement(each, (3, 3)) for each in (cv2.MORPH_CROSS, cv2.MORPH_RECT)]


def build_roadmap(
    space: FreeSpace,
    kept: Mapping[str, Point] | None = None,
    spacing: float = SPACING,
    anchor: PlanarTransform | None = None,
) -> Roadmap:
    """Return the roadmap of a map. The `kept` places stay, with their ids, if they have room.

    A new id is the place's position before the `anchor`, so that it is no moved place's id.
    """
    space = space.explored
    valid = {name: at for name, at in (kept or {}).items() if space.has_room(np.array(at))}
    coverage = _Coverage(space, spacing)
    for point in valid.values():
        coverage.add(space.cells(np.array(point)))
    coverage.complete()
    if not coverage.cells:
        raise InputError(
            f"The map has no room for a robot of radius {space.radius:g} m: its widest clearance "
            f"is {max(space.clearances.max(), 0):.2f} m. Check the radius, and the map's "
            "resolution, negate and free_thresh."
        )
    added = space.points(np.array(coverage.cells))[len(valid) :].round(4)
    graph = _WayGraph(space, [*valid.values(), *map(tuple, added.tolist())], spacing)
    for one, other, metres in coverage.neighbours():
        if not graph.is_within(one, other, _DETOUR * metres + _DETOUR_METRES):
            graph.join_round_bends(one, other)
    to_first_map = (anchor or PlanarTransform()).inverse()
    names = [*valid, *(place_name(*to_first_map.point(*at)) for at in graph.points[len(valid) :])]
    ways = [(names[a], names[b]) for a, others in enumerate(graph.ways) for b in others if a < b]
    return Roadmap(dict(zip(names, graph.points, strict=True)), ways)


class _Coverage:
    """The places so far, and for each cell the nearest one along the floor."""

    def __init__(self, space: FreeSpace, spacing: float) -> None:
        self._space, self._spacing = space, spacing
        self._reach = math.ceil(spacing / space.resolution)
        self.cells: list[Cells] = []
        self._owners = np.full(space.fits.shape, -1, np.int32)
        self._steps = np.full(space.fits.shape, np.iinfo(np.int16).max, np.int16)
        self._covered = np.zeros(space.fits.shape, bool)

    def complete(self) -> None:
        """Add places, the roomiest first, until they cover all but nooks and small islands."""
        space = self._space
        areas = np.bincount(space.regions.ravel()) * space.resolution**2
        is_large = areas >= min(_LEAST_REGION, areas[1:].max(initial=0))
        cells = np.flatnonzero(space.fits & is_large[space.regions])
        room = np.minimum(space.clearances.ravel()[cells], _ROOMY)
        cells, covered = cells[np.argsort(-room, kind="stable")], self._covered.ravel()
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            waiting = cells[start : start + _CELLS_AT_ONCE]
            while len(waiting := waiting[~covered[waiting]]):
                self.add(np.array(divmod(waiting[0], space.fits.shape[1])), may_skip=True)

    def add(self, cell: Cells, may_skip: bool = False) -> None:
        """Add a place. With `may_skip`, a nook that is just beyond other places gets none."""
        space = self._space
        window = space.window(cell, self._spacing)
        fits, (row, column) = space.fits[window].view(np.uint8), cell - corner(window)
        reached, counts = np.zeros_like(fits), np.zeros(fits.shape, np.int16)
        reached[row, column] = 1
        # Steps along the axes and the diagonals in turn are within 12% of true distances.
        for step in range(self._reach):
            reached = np.asarray(cv2.dilate(reached, _KERNELS[step % 2]), np.uint8) & fits
            counts += reached
        rows, columns = np.ogrid[: fits.shape[0], : fits.shape[1]]
        is_near = (counts > 0) & ((rows - row) ** 2 + (columns - column) ** 2 <= self._reach**2)
        is_new = is_near & ~self._covered[window]
        self._covered[window] |= is_near
        is_nook = is_new.sum() * space.resolution**2 < _LEAST_NOOK
        if may_skip and is_nook and (self._owners[window][is_near] >= 0).any():
            return
        steps = self._reach - counts
        is_nearer = (counts > 0) & (steps < self._steps[window])
        self._steps[window][is_nearer] = steps[is_nearer]
        self._owners[window][is_nearer] = len(self.cells)
        self.cells.append(cell)
        limits.check(len(self.cells), limits.PLACES, "places", "Crop the map, or mask parts of it.")

    def neighbours(self) -> Iterator[tuple[int, int, float]]:
        """Yield the pairs of places whose cells touch, with the metres between, nearest first."""
        owners, steps, found = *self._spread(), []
        width = self._space.fits.shape[1]
        for shift in (1, width - 1, width, width + 1):
            one, other = owners[:-shift], owners[shift:]
            at = np.flatnonzero((one != other) & (one >= 0) & (other >= 0))
            ends = np.sort([one[at], other[at]], axis=0)
            found.append(np.vstack([steps[at] + steps[at + shift] + 1, ends]).T)
        borders = np.vstack(found).astype(np.int64)
        borders = borders[np.lexsort(borders.T[::-1])]
        _, firsts = np.unique(borders[:, 1] * len(self.cells) + borders[:, 2], return_index=True)
        for count, first, second in borders[np.sort(firsts)].tolist():
            yield first, second, count * self._space.resolution

    def _spread(self) -> tuple[NDArray[np.int32], NDArray[np.int16]]:
        """Return the flat owners and steps, with the nooks shared out: one may be a passage."""
        owners, steps = self._owners.flatten(), self._steps.flatten()
        width = self._space.fits.shape[1]
        shifts = np.outer([1, -1], [1, width - 1, width, width + 1]).ravel()
        waiting = np.flatnonzero(self._covered.ravel() & (owners < 0))
        while len(waiting):
            around = waiting[:, None] + shifts
            nearest = around[np.arange(len(waiting)), steps[around].argmin(1)]
            if not (found := owners[nearest] >= 0).any():
                break
            cells, nearest, waiting = waiting[found], nearest[found], waiting[~found]
            owners[cells], steps[cells] = owners[nearest], steps[nearest] + 1
        return owners, steps


class _WayGraph:
    """Places, and the straight ways between them that no way over other places replaces."""

    def __init__(self, space: FreeSpace, points: list[Point], spacing: float) -> None:
        self._space, self.points, self._longest = space, points, _LONGEST_WAY * spacing
        self.ways: list[dict[int, float]] = [{} for _ in points]
        self._array = np.array(points)
        self._join(cKDTree(self._array).query_pairs(self._longest, output_type="ndarray"))

    def is_within(self, start: int, goal: int, metres: float) -> bool:
        """Return whether the ways lead from one place to the other within this length."""
        points, target = self.points, self.points[goal]
        waiting, done = [(0.0, 0.0, start)], set()
        while waiting:
            _, length, here = heapq.heappop(waiting)
            if here == goal:
                return True
            if here not in done:
                done.add(here)
                for there, step in self.ways[here].items():
                    if (least := length + step + math.dist(points[there], target)) <= metres:
                        heapq.heappush(waiting, (least, length + step, there))
        return False

    def join_round_bends(self, start: int, goal: int) -> None:
        """Join two places along the floor, with a new place at each bend that needs one."""
        space, target = self._space, self._array[goal]
        ahead = space.trace(self._array[start], target, _ROOMY)
        assert ahead is not None, "their cells touch"
        most, here = _DETOUR * length_of(ahead) + _DETOUR_METRES, start
        while not self.is_within(start, goal, most):
            seen = np.flatnonzero(space.can_drive(self._array[here], ahead))
            if len(ahead) < 3 or (len(seen) and seen[-1] == len(ahead) - 1):
                self._add_way(here, goal)
                return
            seen = seen[seen > 0]
            bends = seen[space.can_drive(ahead[seen], target)]
            if len(bends):
                chosen = bends[self._worth(ahead[bends]).argmax()]
            else:
                chosen = seen[-1] if len(seen) else 1
            here, ahead = self._add_place(ahead[chosen], here), ahead[chosen:]

    def _worth(self, points: Points) -> Points:
        """A bend's place should be roomy, and apart from the others."""
        near = self._array[np.abs(self._array - points[0]).max(1) <= 2 * self._longest]
        gaps = np.linalg.norm(points[:, None] - near, axis=2).min(1, initial=self._longest)
        return np.asarray(gaps + self._space.clearance(points))

    def _add_place(self, point: Points, after: int) -> int:
        gaps = np.linalg.norm(self._array - point, axis=1)
        if gaps.min() < self._space.resolution / 2:
            self._add_way(after, int(gaps.argmin()))
            return int(gaps.argmin())
        new, (x, y) = len(self.points), point.round(4).tolist()
        self.points.append((x, y))
        self.ways.append({})
        self._array = np.vstack([self._array, (x, y)])
        self._add_way(after, new)
        near = np.flatnonzero(gaps <= self._longest)
        self._join(np.column_stack([near, np.full(len(near), new)]))
        return new

    def _join(self, pairs: Cells) -> None:
        pairs = pairs[self._space.can_drive(self._array[pairs[:, 0]], self._array[pairs[:, 1]])]
        ways = sorted((math.dist(self.points[a], self.points[b]), a, b) for a, b in pairs.tolist())
        for length, one, other in ways:
            if not self.is_within(one, other, _STRETCH * length):
                self._add_way(one, other)

    def _add_way(self, one: int, other: int) -> None:
        if one != other:
            length = math.dist(self.points[one], self.points[other])
            self.ways[one][other] = self.ways[other][one] = length
