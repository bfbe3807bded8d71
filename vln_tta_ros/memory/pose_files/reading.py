"""From a pose file to its named poses, with the checks that concern the whole file."""

import logging
from pathlib import Path

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.language.names import name_key
from vln_tta_ros.memory.pose_files import search, tables, trees
from vln_tta_ros.memory.pose_files.fields import Entry, PoseError
from vln_tta_ros.memory.pose_files.values import PoseConverter
from vln_tta_ros.storage import files

_TABLE_SUFFIXES = (".csv", ".tsv")
POSE_SUFFIXES = (".yaml", ".yml", ".json", *_TABLE_SUFFIXES)
_log = logging.getLogger(__name__)


def read_poses(path: Path, frame: str = "map") -> dict[str, PlaceMatch]:
    """Read the poses of a file by their names, in the file's order.

    One pose that is malformed, ambiguous, repeated or not in `frame` refuses the whole file.
    """
    entries = _read_entries(path)
    if not entries:
        raise InputError(
            f"{path}: holds no poses. Give each a name, x, y and yaw, "
            "as in '- {name: kitchen, x: 1.0, y: 2.0, yaw: 0.0}'."
        )
    limits.check(len(entries), limits.NAMES, f"poses in {path}", "Keep fewer.")
    converter = PoseConverter(entries)
    poses: dict[str, PlaceMatch] = {}
    first_uses: dict[str, Entry] = {}
    for entry in entries:
        try:
            _check_name(entry, first_uses)
            _check_frame(entry, frame)
            poses[entry.name] = converter.convert(entry)
        except PoseError as error:
            raise InputError(f"{path}, {entry.label}: {error}") from error
    if converter.unread_keys:
        _log.warning(
            "%s: some poses have no yaw, and get 0. If one of these is their yaw, rename it: %s.",
            path,
            ", ".join(sorted(converter.unread_keys)),
        )
    return poses


def _read_entries(path: Path) -> list[Entry]:
    suffix = path.suffix.lower()
    if suffix not in POSE_SUFFIXES:
        raise InputError(f"{path}: is no pose file. Give one of: {', '.join(POSE_SUFFIXES)}.")
    text = files.read_text(path)
    if suffix in _TABLE_SUFFIXES:
        return tables.table_entries(path, text)
    parse = trees.parse_json if suffix == ".json" else trees.parse_yaml
    try:
        return search.tree_entries(path, parse(path, text))
    except RecursionError as error:
        raise InputError(f"{path}: nests too deeply. Keep only the poses in it.") from error


def _check_name(entry: Entry, first_uses: dict[str, Entry]) -> None:
    if not entry.name:
        raise PoseError("it needs a name. Give it one, in a key or a column called 'name'.")
    first = first_uses.setdefault(name_key(entry.name), entry)
    if first is not entry:
        raise PoseError(f"the name is there twice, first as {first.label}. Rename one of them.")


def _check_frame(entry: Entry, frame: str) -> None:
    own = entry.context.frame.strip().lstrip("/")  # ROS 1 wrote '/map'
    if own and own != frame.lstrip("/"):
        raise PoseError(
            f"it is in the frame '{own}', and not in '{frame}'. Record it again in '{frame}'."
        )
