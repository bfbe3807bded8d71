"""The file of a building's names and corrections: `names/<building>.json` in a state folder."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.names import Names
from vln_tta_ros.storage import files

FORMAT_VERSION = 1


def named_buildings(state: Path) -> list[str]:
    """Return the buildings that have such a file."""
    return sorted(unquote(path.stem) for path in (state / "names").glob("*.json"))


def read_names(path: Path) -> Names:
    """Read the file. One that does not exist holds no names."""
    if not path.exists():
        return Names()
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        corrections = {
            phrase: [(float(x), float(y)) for x, y in points]
            for phrase, points in stored["wrong"].items()
        }
        return Names(_read_poses(stored["named"]), _read_poses(stored["noted"]), corrections)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged ({error!r}). Restore it, or remove it.") from error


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


def _read_poses(stored: Any) -> dict[str, PlaceMatch]:
    poses = {}
    for name, pose in stored.items():
        x, y, yaw = (float(pose[key]) for key in ("x", "y", "yaw"))
        if not math.isfinite(x + y + yaw):
            raise ValueError(f"'{name}' is nowhere")
        poses[name] = PlaceMatch(str(pose["place"]), x, y, yaw, name=name)
    return poses
