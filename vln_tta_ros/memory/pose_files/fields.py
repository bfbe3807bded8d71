"""What the keys of a pose mean, in the many spellings that files use."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from vln_tta_ros.memory.pose_files.trees import Tree

_POSITION = "(?:position|pos|translation|location|coordinates?|coords?|point|xyz|xy)"
_ORIENTATION = "(?:orientation|orient|ori|quaternion|quat|rotation|rot|euler|rpy)"
_YAW = "(?:yaw|theta|th|heading|angle|phi|psi|rz|θ)"
_NAMED = "(?:place|location|room|waypoint|wp|station|goal|point)"
# Matched against a key's words, joined to those of the keys above it: 'pose.position.x' and
# 'position: {x: ...}' are both 'positionx'.
_MEANINGS = {
    rf"(?:{_POSITION}|p|map)?([xyz])(?:{_POSITION})?": r"\1",
    rf"(?:{_ORIENTATION}+q?|o|q)([xyzw])": r"q\1",
    "w": "w",
    rf"(?:{_POSITION}|{_ORIENTATION}*){_YAW}(?:angle)?|{_ORIENTATION}+": "yaw",
    "(?:header|map|global|reference|ref|fixed|coordinate)?frame(?:id)?": "frame",
    "(?:angle|angular|yaw|theta|position|length|distance)?units?": "unit",
    "(?:use|in|yawin|anglesin)?degrees": "in_degrees",
    rf"{_NAMED}?name": "name",
    f"label|title|{_NAMED}": "label",
    rf"{_NAMED}?id": "id",
}
_UNITS = {
    "m|meters?|metres?": "m",
    "cm|centimet(er|re)s?": "cm",
    "mm|millimet(er|re)s?": "mm",
    "px|pixels?|cells?|ft|feet|inch|inches|km": "other",
    "rad|rads|radians?": "rad",
    "°|deg|degs|degrees?": "deg",
}
ANGLE_UNITS = ("rad", "deg")
CONTEXT_MEANINGS = ("frame", "unit", "in_degrees")
NAME_MEANINGS = ("name", "label", "id")
_NOTHING = ("", "null", "~")
_IGNORED_WORDS = ("pose", "field")  # 'rostopic echo -p' begins each column with 'field.'
_WORD = re.compile(r"[^\W_]+|°")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_NUMBER_LIKE = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d")


class PoseError(Exception):
    """One pose is wrong. The text gives the problem and the remedy, but not the place."""


class Value(NamedTuple):
    """One value of a pose, as it was typed."""

    meaning: str
    """Such as 'x', 'qw', 'yaw' or 'name'. For a list: 'pose', 'position' or 'orientation'."""
    key: str
    content: Tree
    unit: str = ""
    """The unit that the key states, if any."""


@dataclass(frozen=True)
class Context:
    """What a file states for all the poses below some key."""

    frame: str = ""
    length_unit: str = ""
    angle_unit: str = ""

    def updated(self, values: list[Value]) -> "Context":
        """Return this context with the frame and the units that these values state."""
        context = self
        for value in values:
            if value.meaning not in CONTEXT_MEANINGS or not isinstance(value.content, str):
                continue
            if value.meaning == "frame" and value.content:
                context = replace(context, frame=value.content)
            elif value.meaning == "in_degrees" and value.content.lower() in ("true", "yes"):
                context = replace(context, angle_unit="deg")
            elif value.meaning == "unit":
                for unit in map(unit_of, words_of(value.content)):
                    if unit in ANGLE_UNITS:
                        context = replace(context, angle_unit=unit)
                    elif unit:
                        context = replace(context, length_unit=unit)
        return context


@dataclass
class Entry:
    """One pose of a file, before its values are converted."""

    name: str
    place: str
    """Where it is in the file, such as 'line 3' or 'pose 2'."""
    values: list[Value] = field(default_factory=list)
    context: Context = Context()
    from_rviz: bool = False

    @property
    def label(self) -> str:
        """The pose as messages call it."""
        return f"{self.place} ('{self.name}')" if self.name else self.place


def values_of(mapping: dict[str, Tree], above: str = "", unit_above: str = "") -> list[Value]:
    """Flatten a pose's mapping. A value whose key is not understood has no meaning."""
    values = []
    for key, content in mapping.items():
        path, own_unit = _parse_key(above, key)
        unit = own_unit or unit_above
        group = _group_of(path) if words_of(key) else ""
        if group == "orientation" and content in _NOTHING:
            continue
        if isinstance(content, str) or (_meaning_of(path) == "yaw" and not group):
            values.append(Value(_meaning_of(path), key, content, unit))
        elif isinstance(content, list):
            values.append(Value(group if group != "header" else "", key, content, unit))
        elif group:
            values += values_of(content, path, unit)
        elif _meaning_of(path) == "unit":  # such as 'units: {length: m, angle: deg}'
            values += [Value("unit", key, each) for each in content.values()]
        else:
            values.append(Value("", key, content))
    return values


def name_in(values: list[Value]) -> str:
    """Return the name that a pose gives itself, or else its label or its id, or nothing."""
    for meaning in NAME_MEANINGS:
        for value in values:
            if value.meaning == meaning and isinstance(value.content, str) and value.content:
                return " ".join(value.content.split())
    return ""


def number_if_nameless(entries: list[Entry], stem: str) -> None:
    """Name poses 'stem 1', 'stem 2' and so on, if none of them has anything like a name."""
    for entry in entries:
        if entry.name or any(map(_may_be_a_name, entry.values)):
            return
    for number, entry in enumerate(entries, 1):
        entry.name = f"{stem} {number}" if len(entries) > 1 else stem


def looks_like_number(content: Tree) -> bool:
    """Return whether this is text that begins as a number does."""
    return isinstance(content, str) and _NUMBER_LIKE.match(content) is not None


@lru_cache(maxsize=4096)
def words_of(key: str) -> tuple[str, ...]:
    """Split a key such as 'frameId' or 'yaw (deg)' into lower-case words."""
    return tuple(_WORD.findall(_CAMEL_HUMP.sub(" ", key).lower()))


@lru_cache(maxsize=4096)
def unit_of(word: str) -> str:
    """Return the unit that a word spells, or nothing."""
    return next((unit for pattern, unit in _UNITS.items() if re.fullmatch(pattern, word)), "")


def _may_be_a_name(value: Value) -> bool:
    if value.meaning or "frame" in words_of(value.key):
        return False
    return isinstance(value.content, str) and not looks_like_number(value.content)


@lru_cache(maxsize=4096)
def _parse_key(above: str, key: str) -> tuple[str, str]:
    """Return a key's words, joined to those above it, and the unit at its end."""
    words = [word for word in words_of(key) if word not in _IGNORED_WORDS]
    if len(words) > 1 and unit_of(words[-1]):
        *stem, last = words
        path = above + "".join(word for word in stem if word != "in")
        if _group_of(path) or _meaning_of(path) in ("x", "y", "z", "yaw"):
            return path, unit_of(last)
    return above + "".join(words), ""


@lru_cache(maxsize=4096)
def _meaning_of(path: str) -> str:
    for pattern, meaning in _MEANINGS.items():
        match = re.fullmatch(pattern, path)
        if match:
            return match.expand(meaning)
    return ""


@lru_cache(maxsize=4096)
def _group_of(path: str) -> str:
    """Return which part of a pose a list or a mapping under this key is, or nothing."""
    if not path:
        return "pose"
    if re.fullmatch(f"{_POSITION}+", path):
        return "position"
    if re.fullmatch(f"{_ORIENTATION}+", path):
        return "orientation"
    return "header" if path == "header" else ""
