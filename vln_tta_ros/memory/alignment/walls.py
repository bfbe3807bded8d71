"""The walls of a map as points with normals, and how well two maps' walls fit."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.perception.lidar.grid import UNKNOWN, Grid
from vln_tta_ros.perception.lidar.ranges import Flags

_FINEST_M = 0.05
_MAX_CELLS_ACROSS = 4000
_SPECK_M2 = 0.02  # smaller things are noise, or the legs of chairs
_NEAR_M = 0.15  # by which two maps of one wall may differ
_NORMAL_M = 0.1  # what a radian between two normals counts as
_NORMAL_BLUR_CELLS = 1.5
_SCORED_POINTS = 8000


class Walls:
    """The free cells that touch an obstacle. Each one's normal points into the room."""

    def __init__(self, grid: Grid) -> None:
        self.cell = max(grid.resolution, _FINEST_M)
        self.cell = max(self.cell, max(grid.cells.shape) * grid.resolution / _MAX_CELLS_ACROSS)
        self.tolerance = max(_NEAR_M, 1.5 * self.cell)
        self._origin = grid.origin @ transforms.planar(-self.cell, -self.cell, 0)
        free, solid = self._cleaned(grid)
        self._clearances = self.cell * cv2.distanceTransform(free.view(np.uint8), cv2.DIST_L2, 3)
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        rows, columns = np.nonzero(free & (cv2.dilate(solid.view(np.uint8), cross) > 0))
        blurred = cv2.GaussianBlur(solid.astype(np.float32), (0, 0), _NORMAL_BLUR_CELLS)
        along_x = blurred[rows, columns - 1] - blurred[rows, columns + 1]
        along_y = blurred[rows - 1, columns] - blurred[rows + 1, columns]
        normals = np.column_stack([along_x, along_y]) @ self._origin[:2, :2].T
        self.normals: Points = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-6)
        centres = transforms.moved(
            self._origin, (np.column_stack([columns, rows]) + 0.5) * self.cell
        )
        self.points: Points = centres - self.normals * self.cell / 2
        self.metres = len(self.points) * self.cell
        self._tree = cKDTree(np.hstack([self.points, _NORMAL_M * self.normals]))
        self._shuffled = np.random.default_rng(0).permutation(len(self.points))

    def sample(self, count: int, transform: PlanarTransform) -> tuple[Points, Points]:
        """Return up to `count` points and their normals, moved. They are always the same ones."""
        chosen = self._shuffled[:count]
        turn = PlanarTransform(yaw=transform.yaw)
        return transform.apply(self.points[chosen]), turn.apply(self.normals[chosen])

    def nearest(
        self, points: Points, normals: Points, within: float
    ) -> tuple[Flags, NDArray[np.int64]]:
        """Return which points have a wall near that faces as they do, and those walls' indices."""
        wanted = np.hstack([points, _NORMAL_M * normals])
        gaps, indices = self._tree.query(wanted, distance_upper_bound=within)
        is_found = np.isfinite(gaps)
        return is_found, indices[is_found]

    def clearance(self, points: Points) -> NDArray[np.float32]:
        """Return the metres from each point to ground that is not free. Off the map, it is 0."""
        local = transforms.moved(transforms.inverse(self._origin), points) / self.cell
        height, width = self._clearances.shape
        rows = local[..., 1].clip(0, height - 1).astype(np.int64)
        columns = local[..., 0].clip(0, width - 1).astype(np.int64)
        return np.asarray(self._clearances[rows, columns], np.float32)

    def _cleaned(self, grid: Grid) -> tuple[Flags, Flags]:
        """Return the free and the solid cells, without specks, and with an unknown border."""
        free = grid.free_cells()
        solid = ~free & (grid.cells != UNKNOWN)
        scale = grid.resolution / self.cell
        if scale < 0.99 and min(free.shape) * scale >= 1:
            solid = _share(solid, scale) > 0.2  # so that a thin wall stays
            free = (_share(free, scale) > 0.5) & ~solid
        free, solid = np.pad(free, 1), np.pad(solid, 1)
        speck = _SPECK_M2 / self.cell**2
        free = ~_without_specks(~free, speck)
        return _without_specks(free, speck), _without_specks(solid & ~free, speck)


@dataclass(frozen=True)
class Fit:
    """How one map's walls lie on another's under a transform, in metres of wall."""

    transform: PlanarTransform
    matched: float
    """The walls that both maps have."""
    contradicted: float
    """The walls that one map has where the other has open floor. Unknown ground is neither."""

    @property
    def score(self) -> float:
        """The evidence for the transform, less that against it."""
        return self.matched - self.contradicted

    @property
    def agreement(self) -> float:
        """The share of the walls that match, of those that both maps can tell of."""
        return self.matched / max(self.matched + self.contradicted, 1e-9)


def measure_fit(old: Walls, new: Walls, transform: PlanarTransform, thorough: bool = False) -> Fit:
    """Lay each map's walls on the other map, and return the mean of the two results.

    Unless `thorough`, a sample stands for the walls of a large map.
    """
    tolerance = max(old.tolerance, new.tolerance)
    matched = contradicted = 0.0
    for one, other, moving in ((old, new, transform), (new, old, transform.inverse())):
        points, normals = one.sample(len(one.points) if thorough else _SCORED_POINTS, moving)
        is_matched = other.nearest(points, normals, tolerance)[0]
        is_contradicted = ~is_matched & (other.clearance(points) > tolerance)
        metres_each = one.metres / max(len(points), 1)
        matched += metres_each * int(is_matched.sum()) / 2
        contradicted += metres_each * int(is_contradicted.sum()) / 2
    return Fit(transform, matched, contradicted)


def _share(mask: Flags, scale: float) -> NDArray[np.float64]:
    shades = mask.view(np.uint8) * np.uint8(255)
    return cv2.resize(shades, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) / 255


def _without_specks(mask: Flags, cells: float) -> Flags:
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    is_large = sizes[:, cv2.CC_STAT_AREA] >= math.ceil(cells)
    return np.asarray(mask & is_large[np.asarray(labels, np.int32)])
