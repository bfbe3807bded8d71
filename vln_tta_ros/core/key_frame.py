"""A picture that is placed on the map, and the floor that its rays are cast on."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError

ALL_ROUND = (math.tau, math.pi)
"""The field of an equirectangular panorama."""
USUAL_HEIGHT = 1.5
"""Metres above the floor, of a camera whose mount is not known."""
_WIDEST_PINHOLE = math.radians(170)


class Ground(IntEnum):
    """What a cell of the floor holds. The numbers are those of Roadmap.msg."""

    OBSTACLE = 0
    UNKNOWN = 1
    KEPT_OUT = 2
    NARROW = 3
    ROOMY = 4


@dataclass(frozen=True, eq=False)
class Floor:
    """A grid of `Ground`, with rows along y."""

    cells: NDArray[np.uint8]
    resolution: float
    origin: NDArray[np.float64]
    """The pose of its first cell's corner in the map frame, as a 4 x 4 transform."""

    def indices(self, points: NDArray[np.floating]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the row and column at points of [..., 2]. Off the grid, those of its edge."""
        local = (points - self.origin[:2, 3]) @ self.origin[:2, :2] / self.resolution
        rows, columns = self.cells.shape
        x, y = local[..., 0].clip(0, columns - 1), local[..., 1].clip(0, rows - 1)
        return y.astype(np.intp), x.astype(np.intp)

    def at(self, points: NDArray[np.floating]) -> NDArray[np.uint8]:
        """Return the ground at points of [..., 2]."""
        return np.asarray(self.cells[self.indices(points)])


@dataclass(frozen=True, eq=False)
class KeyFrame:
    """An undistorted, centred picture, or a level panorama, with its camera's pose."""

    building: str
    pose: NDArray[np.float64]
    """In the map frame at the picture's stamp. +x is the line of sight, and +z is up."""
    field: tuple[float, float]
    """Radians across the picture, and down it."""
    pixels: NDArray[np.uint8]
    stamp: float = 0.0
    ranges: NDArray[np.float32] | None = None
    """A coarse grid over the picture, of the metres along each ray. NaN is unknown."""
    floor: Floor | None = None

    @property
    def is_panorama(self) -> bool:
        """Whether it is equirectangular."""
        return math.isclose(self.field[0], math.tau, rel_tol=1e-3)

    def check(self) -> None:
        """Refuse one that cannot be placed."""
        is_pinhole = all(0 < angle <= _WIDEST_PINHOLE for angle in self.field)
        if not (is_pinhole or self.is_panorama) or not np.isfinite(self.pose).all():
            raise InputError(
                f"A key frame has the field {self.field} or a pose that is not finite. Give 2 pi "
                "across a panorama, and under 170 degrees across any other picture."
            )
