"""The rigid transform between two maps of one floor."""

import math
from dataclasses import dataclass

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.core.transforms import Points, Transform


@dataclass(frozen=True)
class PlanarTransform:
    """A turn by `yaw` radians about the origin, and then a shift by `x` and `y` metres."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def matrix(self) -> Transform:
        """The same transform as a 4 x 4 matrix."""
        return transforms.planar(self.x, self.y, self.yaw)

    def apply(self, points: Points) -> Points:
        """Return points of [..., 2] in the other frame."""
        return transforms.moved(self.matrix, points)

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

    def gap(self, other: "PlanarTransform", points: Points) -> float:
        """Return the most metres by which the two transforms disagree on these points."""
        return float(np.linalg.norm(self.apply(points) - other.apply(points), axis=-1).max())
