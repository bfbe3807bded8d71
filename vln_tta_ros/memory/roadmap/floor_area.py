"""Refusing a map that is too large for a roadmap, before any slow work on it."""

import numpy as np

from vln_tta_ros.core import limits
from vln_tta_ros.memory.roadmap.unexplored import may_show_outside_as_free
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid


def check_floor_area(grid: Grid, keep_out: Grid | None = None) -> None:
    """Raise `InputError` if the map's explored floor, without the mask, is surely too large."""
    if grid.unexplored is None and may_show_outside_as_free(grid):
        return  # only the slow search for its walls can tell
    cells = np.count_nonzero(grid.free_cells())
    if grid.unexplored is not None:
        cells -= np.count_nonzero(grid.unexplored)
    area = float(cells) * grid.resolution**2
    if keep_out is not None:
        area -= float(np.count_nonzero(keep_out.cells == LETHAL)) * keep_out.resolution**2
    remedy = "Crop the map, or mask parts of it."
    limits.check(round(area), limits.FLOOR_SQUARE_METRES, "square metres of floor", remedy)
