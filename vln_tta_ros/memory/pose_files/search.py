"""Finding the poses in a tree, under any headings and beside any other settings."""

import logging
import re
from pathlib import Path

from vln_tta_ros.memory.pose_files import fields
from vln_tta_ros.memory.pose_files.fields import Context, Entry, Value, looks_like_number
from vln_tta_ros.memory.pose_files.trees import Tree

# These two are matched against the last word of a key.
_HEADING = re.compile("(waypoint|pose|position|location|place|goal|dock|station|room|point)s")
_SETTING = re.compile(
    "(tolerance|footprint|polygon|covariance|offset|size|colou?r|gain|limit|speed)s?"
    "|vel|velocity|velocities|accel|decel|acceleration"
)
_PLACEHOLDER = re.compile(r"((waypoint|wp|pose|point|goal)[ _-]?\d*)?")
_RVIZ_NAME = re.compile(r"waypoint\d+")
_BOOLEANS = ("true", "false")
_TWO_NUMBERS = re.compile(r"[(\[]?\s*-?[\d.]+[\s,;]+-?[\d.]")
_log = logging.getLogger(__name__)


def tree_entries(path: Path, tree: Tree) -> list[Entry]:
    """Return the entries of a tree, and warn of what might be a pose but is taken for a setting."""
    search = _Search(path.stem)
    search.visit(tree, "", Context(), False)
    if search.entries and search.passed_over:
        _log.warning(
            "%s: these are taken for settings, and are not imported: %s. "
            "If one is a place, list it with the others, with an x and a y.",
            path,
            ", ".join(dict.fromkeys(search.passed_over)),
        )
    return search.entries


class _Search:
    """Walks a tree, and collects each thing that is a pose, or that should have been one."""

    def __init__(self, file_stem: str) -> None:
        self._file_stem = file_stem
        self.entries: list[Entry] = []
        self.passed_over: list[str] = []

    def visit(self, tree: Tree, key: str, context: Context, under_heading: bool) -> None:
        """Collect the poses of a tree, which stands under `key`, or under none."""
        under_heading = under_heading or _ends_with(key, _HEADING)
        if _is_pose(tree, key):
            entry = self._add(tree, key, context)
            if not key:
                fields.number_if_nameless([entry], self._file_stem)
        elif isinstance(tree, dict):
            self._visit_mapping(tree, context, under_heading)
        elif isinstance(tree, list):
            self._visit_list(tree, key, context, under_heading)

    def _visit_mapping(self, tree: dict[str, Tree], context: Context, under_heading: bool) -> None:
        context = context.updated(fields.values_of(tree))
        beside_heading = any(_is_heading(key, child) for key, child in tree.items())
        children = {}
        for key, child in tree.items():
            if _is_context(key, child):
                continue
            if under_heading or not _is_setting(key, tree, beside_heading):
                children[key] = child
            elif _is_pose(child, key):
                self.passed_over.append(key)
        poses = {key for key, child in children.items() if _is_pose(child, key)}
        for key, child in children.items():
            if key in poses:
                self._add(child, key, context)
                continue
            count_before = len(self.entries)
            self.visit(child, key, context, under_heading)
            if len(self.entries) > count_before:
                continue
            if poses and not beside_heading:
                self._note_stranger(child, key, context, under_heading)
            elif _is_heading(key, child) or (isinstance(child, list) and _is_list_pose(child)):
                self.passed_over.append(key)

    def _note_stranger(self, tree: Tree, key: str, context: Context, under_heading: bool) -> None:
        """Deal with something that stands among poses and is none: a setting, or a mistake."""
        if isinstance(tree, str) and tree.lower() in _BOOLEANS:
            return
        is_broken = isinstance(tree, str) and (not tree or _TWO_NUMBERS.match(tree))
        if is_broken or under_heading:
            self._add(tree, key, context)  # its conversion says what is wrong
        else:
            self.passed_over.append(key)

    def _visit_list(
        self, tree: list[Tree], key: str, context: Context, under_heading: bool
    ) -> None:
        are_poses = [_is_pose(item, "") for item in tree]
        is_list_of_poses = any(are_poses)
        own = []
        for item, is_pose in zip(tree, are_poses, strict=True):
            count_before = len(self.entries)
            if not is_pose:
                self.visit(item, "", context, under_heading)
            if is_list_of_poses and len(self.entries) == count_before:
                own.append(self._add(item, "", context))
        is_own_word = key and not _ends_with(key, _HEADING)
        fields.number_if_nameless(own, key if is_own_word else self._file_stem)

    def _add(self, tree: Tree, key: str, context: Context) -> Entry:
        values = _pose_values(tree, key)
        name = " ".join(key.split())
        if _PLACEHOLDER.fullmatch(name):  # 'wp1: {name: kitchen}' is the kitchen
            said = [value for value in values if value.meaning != "id" or not name]
            name = fields.name_in(said) or name
        for value in values:
            if not value.meaning and _holds_a_pose(value):
                self.passed_over.append(value.key)
        keys = {value.key for value in values}
        from_rviz = keys == {"pose", "orientation"} and _RVIZ_NAME.fullmatch(key) is not None
        place = f"pose {len(self.entries) + 1}"
        self.entries.append(Entry(name, place, values, context.updated(values), from_rviz))
        return self.entries[-1]


def _pose_values(tree: Tree, key: str) -> list[Value]:
    if isinstance(tree, dict):
        return fields.values_of(tree)
    if isinstance(tree, str):
        return []
    if len(tree) == 2 and isinstance(tree[0], list):  # [[x, y, z], [a quaternion]]
        return [
            Value("position", "position", tree[0]),
            Value("orientation", "orientation", tree[1]),
        ]
    if not key and len(tree) > 2 and not looks_like_number(tree[0]):  # [name, x, y, yaw]
        return [Value("name", "name", tree[0]), Value("pose", "pose", tree[1:])]
    return [Value("pose", "pose", tree)]


def _is_pose(tree: Tree, key: str) -> bool:
    """Return whether this is meant as one pose, though it may be malformed."""
    if isinstance(tree, str):
        return False
    if isinstance(tree, list):
        # ROS parameters cannot nest lists, so 'waypoints' may be several poses in a row.
        may_be_several = len(tree) > 3 and _ends_with(key, _HEADING)
        return _is_list_pose(tree) and not may_be_several
    values = fields.values_of(tree)
    if not any(map(_locates, values)):
        return False
    if key and not _ends_with(key, _HEADING) and key != "ros__parameters":
        return True
    # Without a name of its own, this may be a collection in which one place is called 'point'.
    others = [value for value in values if not value.meaning]
    return bool(fields.name_in(values)) or not any(map(_holds_a_pose, others))


def _is_list_pose(items: list[Tree]) -> bool:
    lengths = [len(item) for item in items if isinstance(item, list)]
    if lengths == [3, 4] and len(items) == 2:
        return True
    is_flat = all(isinstance(item, str) for item in items)
    return is_flat and any(map(looks_like_number, items))


def _locates(value: Value) -> bool:
    if isinstance(value.content, list):
        return value.meaning in ("pose", "position") and _is_list_pose(value.content)
    return value.meaning in ("x", "y")


def _holds_a_pose(value: Value) -> bool:
    if _ends_with(value.key, _SETTING):
        return False
    return _is_heading(value.key, value.content) or _is_pose(value.content, value.key)


def _is_setting(key: str, mapping: dict[str, Tree], beside_heading: bool) -> bool:
    """Return whether a key holds no place, though its value may have the form of one."""
    if key == "origin" and "resolution" in mapping:  # as in a map's own file
        return True
    child = mapping[key]
    is_bare_list = isinstance(child, list) and _is_pose(child, key)
    return _ends_with(key, _SETTING) or (is_bare_list and beside_heading)


def _is_heading(key: str, tree: Tree) -> bool:
    """Return whether this is a key such as 'waypoints', with more than a list of names below."""
    if isinstance(tree, str) or not _ends_with(key, _HEADING) or _is_pose(tree, key):
        return False
    children = tree.values() if isinstance(tree, dict) else tree
    return not all(isinstance(child, str) for child in children)


def _is_context(key: str, tree: Tree) -> bool:
    values = fields.values_of({key: tree})
    states_context = any(value.meaning in fields.CONTEXT_MEANINGS for value in values)
    return states_context and not _is_pose(tree, key)


def _ends_with(key: str, pattern: re.Pattern[str]) -> bool:
    words = fields.words_of(key)
    return bool(words) and pattern.fullmatch(words[-1]) is not None
