"""Telling unexplored ground from floor in a map that shows both as free.

map_saver writes unexplored ground as grey, and a `free_thresh` of 0.25 that loads this grey as
free. A map's file still has the shades. On the topic they are lost, and only the walls tell.
"""

import logging
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.perception.lidar.grid import UNKNOWN, Grid

_WIDEST_DOOR_M = 2.5
_MIN_INDOOR_SHARE = 0.02  # of the free cells; with less, the map has no outer walls
_log = logging.getLogger(__name__)


def without_unexplored(grid: Grid) -> Grid:
    """Return the map with its unexplored ground as unknown, or the same map if it has none."""
    unexplored = _outside_the_walls(grid) if grid.unexplored is None else grid.unexplored
    if not unexplored.any():
        return grid
    cells = np.where(unexplored, UNKNOWN, grid.cells).astype(np.int8)
    return replace(grid, cells=cells, unexplored=np.zeros_like(unexplored))


def may_show_outside_as_free(grid: Grid) -> bool:
    """Return False if the map marks what is unexplored, or has nothing beyond its walls."""
    free = grid.free_cells()
    edges = free[0], free[-1], free[:, 0], free[:, -1]
    return any(edge.any() for edge in edges) and not (grid.cells == UNKNOWN).any()


def _outside_the_walls(grid: Grid) -> NDArray[np.bool_]:
    """Return the free cells that a disc, wider than any door, covers from beyond the map's edge."""
    free = grid.free_cells()
    nothing = np.zeros_like(free)
    if not may_show_outside_as_free(grid):
        return nothing
    radius = _WIDEST_DOOR_M / 2 / grid.resolution
    margin = int(2 * radius) + 2
    padded = np.pad(free, margin, constant_values=True)
    fits = _cells_to_false(padded) > radius
    parts = cv2.connectedComponents(fits.view(np.uint8))[1]
    covered = _cells_to_false(parts != parts[0, 0]) <= radius + 1
    outside: NDArray[np.bool_] = covered[margin:-margin, margin:-margin] & free
    if (free & ~outside).sum() < _MIN_INDOOR_SHARE * free.sum():
        return nothing
    _log.warning(
        "The map has free ground outside its walls, which is taken as unexplored. If it is floor, "
        "give the map's file as map_file."
    )
    return outside


def _cells_to_false(mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    distances = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distances, np.float32)
