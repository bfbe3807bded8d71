"""An occupancy grid: a map, or one of Nav2's costmaps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points, Transform

UNKNOWN, INSCRIBED, LETHAL = -1, 99, 100
"""A costmap's cells. INSCRIBED is within the robot's radius of an obstacle; 0 to 98 is passable."""
_OCCUPIED = 65  # map_server's threshold, for a map of probabilities


@dataclass(frozen=True, eq=False)
class Grid:
    """An occupancy grid. `resolution` is metres for a cell."""

    frame: str
    origin: Transform
    resolution: float
    cells: NDArray[np.int8]
    """Rows along y, as in nav_msgs: 0 to 100, or -1 for unknown."""
    is_costmap: bool = False
    """Whether the cells are inflated costs, and not probabilities."""
    unexplored: NDArray[np.bool_] | None = None
    """The cells that are free only because of a threshold. None where no file tells."""

    def at(self, points: Points) -> NDArray[np.int8]:
        """Return the cells at points of [..., 2], or UNKNOWN outside the grid."""
        x, y, inside = self._indices(points)
        values = np.full(inside.shape, UNKNOWN, np.int8)
        values[inside] = self.cells[y[inside], x[inside]]
        return values

    def contains(self, points: Points) -> NDArray[np.bool_]:
        return self._indices(points)[2]

    def is_free(self, points: Points) -> NDArray[np.bool_]:
        """Return whether each point is known, and holds no obstacle itself."""
        return self._are_free(self.at(points))

    def free_cells(self) -> NDArray[np.bool_]:
        return self._are_free(self.cells)

    def forbids(self, points: Points) -> NDArray[np.bool_]:
        """Return whether a costmap rules out each point for the robot's centre."""
        return self.at(points) >= INSCRIBED

    def _are_free(self, values: NDArray[np.int8]) -> NDArray[np.bool_]:
        return (values >= 0) & (values < (LETHAL if self.is_costmap else _OCCUPIED))

    def _indices(
        self, points: Points
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        local = transforms.moved(transforms.inverse(self.origin), points) / self.resolution
        x, y = np.moveaxis(np.floor(local).astype(np.int64), -1, 0)
        return x, y, (x >= 0) & (y >= 0) & (x < self.cells.shape[1]) & (y < self.cells.shape[0])


def is_inflated(cells: NDArray[np.int8]) -> bool:
    """Return whether INSCRIBED cells surround the obstacles, as they do only in a costmap."""
    rim = cells[binary_dilation(cells == LETHAL) & (cells >= 0) & (cells < LETHAL)]
    return bool(len(rim) and (rim == INSCRIBED).mean() > 0.9)
