"""Making a map again, as a second run of SLAM would: shifted, turned, noisy and partly changed."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.perception.lidar.grid import LETHAL, UNKNOWN, Grid

_RESOLUTIONS = (0.05, 0.05, 0.05, 0.03, 0.1)
_WAVE_M = 25.0
_M2_PER_CHANGE = 20.0
_MAX_UNSEEN_SHARE = 0.2
_WALL_M = 0.1  # a laser sees no deeper into what is solid

Cells = NDArray[np.int8]


class Remade(NamedTuple):
    """A new map, and the truth about it."""

    grid: Grid
    transform: PlanarTransform
    drift: Points
    """The metres, and then the phases, of two slow waves that bend the map along x and y."""

    def true_positions(self, points: Points) -> Points:
        """Return where points of the old map lie on this one."""
        moved = bent = self.transform.apply(points)
        for _ in range(5):
            bent = moved + _bend(bent, self.drift)
        return bent


def remake(old: Grid, rng: np.random.Generator, drift_m: float = 0.05) -> Remade:
    """Return a map of the same floor. A third of them are only shifted, by 1 to 4 m."""
    direction, metres = rng.uniform(0, math.tau), rng.uniform(1, 4)
    yaw = rng.choice([0.0, rng.uniform(-0.2, 0.2), rng.uniform(-math.pi, math.pi)])
    transform = PlanarTransform(metres * math.cos(direction), metres * math.sin(direction), yaw)
    drift = np.array([[drift_m, drift_m], rng.uniform(0, math.tau, 2)])
    resolution = float(rng.choice(_RESOLUTIONS))
    changed = Grid(old.frame, old.origin, old.resolution, _refurnished(old, rng))
    known = transform.apply(cell_centres(old, old.cells != UNKNOWN))
    corner = known.min(0) - rng.uniform(0.5, 2, 2)
    width, height = ((known.max(0) + 1 - corner) / resolution).astype(int)
    points = corner + (np.stack(np.meshgrid(range(width), range(height)), -1) + 0.5) * resolution
    points += rng.normal(0, 0.02, points.shape) - _bend(points, drift)
    cells = _as_scanned(changed.at(transform.inverse().apply(points)), resolution, rng)
    origin = transforms.planar(corner[0], corner[1], 0.0)
    return Remade(Grid(old.frame, origin, resolution, cells), transform, drift)


def cell_centres(grid: Grid, mask: NDArray[np.bool_]) -> Points:
    """Return the positions of the cells of a mask."""
    return transforms.moved(grid.origin, (np.argwhere(mask)[:, ::-1] + 0.5) * grid.resolution)


def _bend(points: Points, drift: Points) -> Points:
    return np.asarray(drift[0] * np.sin(math.tau * points[..., ::-1] / _WAVE_M + drift[1]))


def _refurnished(old: Grid, rng: np.random.Generator) -> Cells:
    """Add and remove boxes of up to 2 m, and leave one side of the floor unseen."""
    cells = old.cells.copy()
    free = np.argwhere(old.free_cells())
    for number in range(2 + round(len(free) * old.resolution**2 / _M2_PER_CHANGE)):
        half = (rng.uniform(0.2, 1.0, 2) / old.resolution).astype(int)
        centre = rng.choice(free)
        (top, left), (bottom, right) = np.maximum(centre - half, 0), centre + half
        cells[top:bottom, left:right] = LETHAL if number % 2 else 0
    side = rng.normal(size=2)
    edge = np.quantile(free @ side, 1 - rng.uniform(0, _MAX_UNSEEN_SHARE))
    cells[np.moveaxis(np.indices(cells.shape), 0, -1) @ side > edge] = UNKNOWN
    return cells


def _as_scanned(cells: Cells, resolution: float, rng: np.random.Generator) -> Cells:
    """Keep only the faces of obstacles, lose a few of their cells, and add specks."""
    is_free = cells == 0
    depth = cv2.distanceTransform((~is_free).view(np.uint8), cv2.DIST_L2, 3) * resolution
    chance = rng.random(cells.shape)
    cells[(depth > _WALL_M * 1.01) | (~is_free & (chance < 0.05))] = UNKNOWN
    cells[is_free & (chance < 0.002)] = LETHAL
    return cells
