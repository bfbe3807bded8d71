"""The rigid transform between two maps of one floor.

It does without `core.transforms`, whose SciPy would slow every command that reads a building.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.roadmap import Point


@dataclass(frozen=True)
class PlanarTransform:
    """A turn by `yaw` radians about the origin, and then a shift by `x` and `y` metres."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The same transform as a 4 x 4 matrix."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        rows = [[cos, -sin, 0, self.x], [sin, cos, 0, self.y], [0, 0, 1, 0], [0, 0, 0, 1]]
        return np.array(rows, np.float64)

    def apply(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return points of [..., 2] in the other frame."""
        return points @ self.matrix[:2, :2].T + (self.x, self.y)

    def point(self, x: float, y: float) -> Point:
        """Return one point in the other frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x + cos * x - sin * y, self.y + sin * x + cos * y

    def inverse(self) -> "PlanarTransform":
        """Return the transform that undoes this one."""
        return PlanarTransform(*PlanarTransform(yaw=-self.yaw).point(-self.x, -self.y), -self.yaw)

    def __matmul__(self, first: "PlanarTransform") -> "PlanarTransform":
        """Return the transform that applies `first`, and then this one."""
        return PlanarTransform(*self.point(first.x, first.y), wrap(self.yaw + first.yaw))

    def gap(self, other: "PlanarTransform", points: NDArray[np.float64]) -> float:
        """Return the most metres by which the two transforms disagree on these points."""
        return float(np.linalg.norm(self.apply(points) - other.apply(points), axis=-1).max())
