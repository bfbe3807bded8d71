"""The pilot's map of places: `maps/<building>.json` in a state folder."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.storage import files

FORMAT_VERSION = 1


@dataclass
class Place:
    """A place's position in the map frame, in metres, and its neighbours."""

    x: float
    y: float
    neighbours: list[str] = field(default_factory=list)
    """The places that were offered on the last visit. Empty if there has been none."""


class LaserPlaces(NamedTuple):
    """The contents of the file."""

    places: dict[str, Place]
    frame: str


def read_places(path: Path) -> LaserPlaces:
    """Read the file."""
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        places = {
            name: Place(float(each["x"]), float(each["y"]), list(each["ways"]))
            for name, each in stored["places"].items()
        }
        for name, place in places.items():
            if not math.isfinite(place.x + place.y) or not set(place.neighbours) <= places.keys():
                raise ValueError(f"'{name}' is nowhere, or leads to an unknown place")
        return LaserPlaces(places, str(stored["frame"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise CorruptFileError(f"{path}: damaged ({error!r}).") from error


def encode_places(places: dict[str, Place], frame: str) -> bytes:
    """Return the contents of the file."""
    entries = {
        name: {"x": place.x, "y": place.y, "ways": place.neighbours}
        for name, place in places.items()
    }
    stored = {"format_version": FORMAT_VERSION, "frame": frame, "places": entries}
    return files.encode_json(stored, indent=None)
