"""What a tour is asked for, and how far it has come."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from numpy import ndarray

from vln_tta_ros.core.roadmap import Point

MAX_FAILURES_IN_A_ROW = 8
BOXED_IN = "Every way that the robot tried is blocked. Clear one, and ask for the tour again."


@dataclass(frozen=True)
class Renewal:
    """The remembered places to look at again: all, or those within a radius of a point."""

    centre: Point = (0.0, 0.0)
    radius: float = math.inf

    def covers(self, position: Sequence[float] | ndarray) -> bool:
        """Return whether a position is among them."""
        return math.dist(position[:2], self.centre) <= self.radius


@dataclass
class TourProgress:
    """How far a tour has come."""

    building: str = ""
    visited: int = 0
    """The places at which this tour has looked."""
    left: int = 0
    metres: float = 0.0
    """From place to place, as the crow flies."""
    seconds_left: float = 0.0
    """At the pace so far; 0 until there is one."""
    seen: float = 0.0
    """The share of the building that the camera has seen."""
    skipped: dict[str, Point] = field(default_factory=dict)
    """The places that were blocked, or lie behind a blocked way."""
