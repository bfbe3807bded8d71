"""Giving, changing and importing the names of places."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vln_tta_ros.core import geometry, limits
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.stores.place_names import PlaceNames
from vln_tta_ros.requests.names import plain_name
from vln_tta_ros.requests.parsing import Kind, parse_requests
from vln_tta_ros.storage import files

_FORM = "Write a list of '- {name: kitchen, x: 1.0, y: 2.0, yaw: 0.0}'."


def give_name(names: PlaceNames, name: str, pose: PlaceMatch) -> str:
    """Name a pose, in place of whatever had the name. Return the name as it is stored."""
    name = " ".join(name.split())
    limits.check(len(name), limits.NAME_CHARACTERS, "characters in the name", "Shorten it.")
    if not plain_name(name) or not name.isprintable():
        raise InputError(f"{name!r} is no name. Use letters or digits.")
    [asked] = parse_requests(f"go to {name}", [name])[:1]
    if asked.kind is not Kind.PLACE or plain_name(asked.subject) != plain_name(name):
        raise InputError(f"'Go to {name}' means something else to the robot. Choose another name.")
    for other in [each for each in names.named if plain_name(each) == plain_name(name)]:
        del names.named[other]
    names.named[name] = replace(pose, name=name, score=1.0)
    return name


def remove_name(names: PlaceNames, name: str) -> PlaceMatch:
    """Remove a name, and return its pose. A mistyped name is refused, and removes nothing."""
    for each in names.named:
        if plain_name(each) == plain_name(name):
            return names.named.pop(each)
    if not names.named:
        raise InputError("No place has a name yet. Give one with 'vln-tta places name'.")
    raise unknown_name("name", name, names.named)


def rename(names: PlaceNames, old: str, new: str) -> None:
    pose = remove_name(names, old)
    if plain_name(new) in map(plain_name, names.named):
        raise InputError(f"Another place is called '{new}'. Remove that name first.")
    give_name(names, new, pose)


def read_pose_list(path: Path) -> dict[str, PlaceMatch]:
    """Read named poses from YAML: a list of records with a name, or a mapping of names."""
    stored = files.read_yaml(path)
    if isinstance(stored, dict) and len(stored) == 1 and _holds_poses(*stored.values()):
        [stored] = stored.values()  # under a heading, such as 'places:'
    if isinstance(stored, dict):
        pairs = list(stored.items())
    elif isinstance(stored, list):
        pairs = [(each.get("name") if isinstance(each, dict) else None, each) for each in stored]
    else:
        pairs = []
    if not pairs:
        raise InputError(f"{path}: holds no poses. {_FORM}")
    limits.check(len(pairs), limits.NAMES, f"poses in {path}", "Keep fewer.")
    poses: dict[str, PlaceMatch] = {}
    plain = set()
    for number, (name, entry) in enumerate(pairs, 1):
        try:
            if not isinstance(name, (str, int)) or isinstance(name, bool):
                raise ValueError("it needs a name, in quotes if that is yes, no, on or off")
            if plain_name(str(name)) in plain:
                raise ValueError(f"'{name}' is there twice")
            plain.add(plain_name(str(name)))
            poses[str(name)] = _pose(entry)
        except (AttributeError, TypeError) as error:
            raise InputError(f"{path}, pose {number}: a value is no number. {_FORM}") from error
        except (KeyError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, pose {number}: {problem}. {_FORM}") from error
    return poses


def _holds_poses(value: object) -> bool:
    own = value.values() if isinstance(value, dict) else value
    is_a_pose = isinstance(value, dict) and not value.keys().isdisjoint(("x", "pose", "position"))
    is_many = isinstance(value, (dict, list)) and not is_a_pose
    return is_many and all(isinstance(each, (dict, list)) for each in own)  # type: ignore[attr-defined]


def _pose(entry: Any) -> PlaceMatch:
    """Read x, y and yaw; a list of them; or a position and an orientation, as in ROS messages."""
    entry = entry.get("pose", entry) if isinstance(entry, Mapping) else entry
    if isinstance(entry, list):
        if len(entry) not in (2, 3):
            raise ValueError("a list must be [x, y] or [x, y, yaw]")
        entry = dict(zip(("x", "y", "yaw"), entry, strict=False))
    at = entry.get("position", entry)
    x, y, yaw = float(at["x"]), float(at["y"]), float(entry.get("yaw", entry.get("theta", 0.0)))
    if turn := entry.get("orientation"):
        qx, qy, qz, qw = (float(turn.get(key, 0.0)) for key in "xyzw")
        yaw = math.pi / 2 - geometry.from_quaternion((qx, qy, qz, qw))[0]
    if not math.isfinite(x + y + yaw) or abs(yaw) > math.tau:
        raise ValueError("x and y must be metres, and yaw radians")
    return PlaceMatch("", x, y, geometry.wrap(yaw))
