"""The file of a building's names and corrections: `names/<building>.json` in a state folder."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.plan import BACK, HOME
from vln_tta_ros.memory.names import Names
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_ENTRY_ERRORS = (AttributeError, KeyError, TypeError, ValueError)
# A name and its pose, or a phrase and its points.
_ENTRY = re.compile(rb'("(?:[^"\\\n]|\\.){1,2000}")\s*:\s*(\{[^{}\[]*\}|\[[-+.,\[\]\de\s]*\])')


def read_names(path: Path) -> Names:
    """Read the file."""
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        corrections = {phrase: _read_points(points) for phrase, points in stored["wrong"].items()}
        return Names(_read_poses(stored["named"]), _read_poses(stored["noted"]), corrections)
    except _ENTRY_ERRORS as error:
        raise CorruptFileError(f"{path}: damaged ({error!r}).") from error


def salvage_names(path: Path) -> Names:
    """Return the entries of a damaged file that are whole."""
    names = Names()
    try:
        data = path.read_bytes()
    except OSError:
        return names
    noted_start = data.find(b'"noted"')
    for entry in _ENTRY.finditer(data):
        with suppress(*_ENTRY_ERRORS):
            key, value = map(json.loads, entry.groups())
            if isinstance(value, list):
                names.corrections[key] = _read_points(value)
            elif key in (BACK, HOME) and entry.start() > noted_start:
                names.noted |= _read_poses({key: value})
            else:
                names.named |= _read_poses({key: value})
    return names


def encode_names(names: Names) -> bytes:
    """Return the contents of the file."""
    stored = {
        "format_version": FORMAT_VERSION,
        "named": _stored_poses(names.named),
        "noted": _stored_poses(names.noted),
        "wrong": names.corrections,
    }
    return files.encode_json(stored)


def _stored_poses(poses: Mapping[str, PlaceMatch]) -> dict[str, object]:
    return {
        name: {"place": pose.place, "x": pose.x, "y": pose.y, "yaw": pose.yaw}
        for name, pose in poses.items()
    }


def _read_points(stored: Any) -> list[Point]:
    return [(float(x), float(y)) for x, y in stored]


def _read_poses(stored: Any) -> dict[str, PlaceMatch]:
    poses = {}
    for name, pose in stored.items():
        x, y, yaw = (float(pose[key]) for key in ("x", "y", "yaw"))
        if not math.isfinite(x + y + yaw):
            raise ValueError(f"'{name}' is nowhere")
        poses[name] = PlaceMatch(str(pose["place"]), x, y, yaw, name=name)
    return poses
