"""Where a request may lead, and how sure the robot is of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vln_tta_ros.core.geometry import Position


@dataclass(frozen=True)
class Sighting:
    """A thing as a camera has seen it."""

    position: Position
    """In the map frame."""
    seen_at: float = 0.0
    """In seconds since 1970; 0 if that is not known."""
    picture: bytes = field(default=b"", repr=False)
    """A JPEG; empty if none is kept."""


@dataclass(frozen=True)
class PlaceMatch:
    """A pose in the map frame that fits a description. `yaw` is which way to face, as in ROS."""

    place: str
    """Its id; empty for a named pose between places."""
    x: float
    y: float
    yaw: float
    score: float = 1.0
    name: str = ""
    sighting: Sighting | None = None
    """What the robot would face there, if a camera has seen it."""


@dataclass(frozen=True)
class Assessment:
    """The probability that a chosen end is the right one, and the places to choose from."""

    confidence: float
    choices: Sequence[PlaceMatch] = ()
    is_tie: bool = False
    """Whether two of the choices fit about equally well."""


@dataclass(frozen=True)
class Location:
    """A pose in a building's map frame."""

    building: str
    x: float
    y: float
    yaw: float
