"""What an operator has said of a building's places: `names/<building>.json` in a state folder."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from filelock import FileLock

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.storage import files

FORMAT_VERSION = 1


@dataclass
class PlaceNames:
    """A building's named poses, and the poses that the robot notes by itself."""

    named: dict[str, PlaceMatch] = field(default_factory=dict)
    noted: dict[str, PlaceMatch] = field(default_factory=dict)
    """`back`, where its last errand began; and `home`, where its first one did."""
    wrong: dict[str, list[list[float]]] = field(default_factory=dict)
    """For some descriptions, the points that an operator has ruled out."""


def names_file(state: Path, building: str) -> Path:
    return state / "names" / f"{files.safe_name(building)}.json"


def named_buildings(state: Path) -> list[str]:
    return sorted(unquote(path.stem) for path in (state / "names").glob("*.json"))


def read_names(path: Path) -> PlaceNames:
    if not path.exists():
        return PlaceNames()
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        named, noted = ({n: _pose(n, e) for n, e in stored[k].items()} for k in ("named", "noted"))
        wrong = {
            text: [[float(x), float(y)] for x, y in own] for text, own in stored["wrong"].items()
        }
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged ({error!r}). Restore it, or remove it.") from error
    return PlaceNames(named, noted, wrong)


@contextmanager
def editing_names(path: Path) -> Iterator[PlaceNames]:
    """Provide the names, and store them unless the block raises. Others may edit them too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        yield (names := read_names(path))
        limits.check(len(names.named), limits.NAMES, "named places", "Remove some.")
        stored = asdict(names)
        for pose in (*stored["named"].values(), *stored["noted"].values()):
            del pose["score"], pose["name"]
        files.write_json(path, {"format_version": FORMAT_VERSION, **stored})


def _pose(name: str, stored: Any) -> PlaceMatch:
    x, y, yaw = (float(stored[key]) for key in ("x", "y", "yaw"))
    if not math.isfinite(x + y + yaw):
        raise ValueError(f"'{name}' is nowhere")
    return PlaceMatch(str(stored["place"]), x, y, yaw, name=name)
