"""The pilot's map of places: `maps/<building>.json` in a state folder."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

FORMAT_VERSION = 1


@dataclass
class Place:
    """A place's position in the map frame, in metres, and its neighbours."""

    x: float
    y: float
    neighbours: list[str] = field(default_factory=list)
    """The places that were offered on the last visit. Empty if there has been none."""


def read_places(path: Path, frame: str) -> dict[str, Place]:
    """Read the file, which must be of this frame. One that does not exist holds no places."""
    if not path.exists():
        return {}
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        if stored["frame"] != frame:
            raise InputError(
                f"{path}: is in the frame '{stored['frame']}', and map_frame is '{frame}'. "
                "Correct that, or name another building."
            )
        places = {
            name: Place(float(each["x"]), float(each["y"]), list(each["ways"]))
            for name, each in stored["places"].items()
        }
        for name, place in places.items():
            if not math.isfinite(place.x + place.y) or not set(place.neighbours) <= places.keys():
                raise ValueError(f"'{name}' is nowhere, or leads to an unknown place")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: damaged ({error!r}). Restore it, or name another building to start afresh."
        ) from error
    return places


def encode_places(places: dict[str, Place], frame: str) -> bytes:
    """Return the contents of the file."""
    entries = {
        name: {"x": place.x, "y": place.y, "ways": place.neighbours}
        for name, place in places.items()
    }
    stored = {"format_version": FORMAT_VERSION, "frame": frame, "places": entries}
    return files.encode_json(stored, indent=None)
