"""Converting an entry's values to x, y and yaw, and refusing those that could mean two things."""

import math
from collections.abc import Iterator
from contextlib import suppress

from vln_tta_ros.core import geometry
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.pose_files import quaternions
from vln_tta_ros.memory.pose_files.fields import Entry, PoseError, Value, looks_like_number
from vln_tta_ros.memory.pose_files.numbers import NumberReader

MAX_YAW_DIFFERENCE = 0.015
"""The radians by which two statements of one yaw may differ, for rounding."""
_QUATERNION = ("qx", "qy", "qz", "qw")
_HEADINGS = ("yaw", "orientation", "w", *_QUATERNION)
_NUMBERS = ("x", "y", "z", "pose", "position", *_HEADINGS)
_REMEDY = "Write it as {x: 1.0, y: 2.0, yaw: 0.0}."
_QUATERNION_REMEDY = "Name its parts, as in 'orientation: {x: 0, y: 0, z: 0, w: 1}'."


class PoseConverter:
    """Converts the entries of one file, which share a way of writing numbers and quaternions."""

    def __init__(self, entries: list[Entry]) -> None:
        self._numbers = NumberReader(_number_texts(entries))
        self._proven_orders = self._find_orders(entries)
        self.unread_keys: set[str] = set()
        """The unknown keys of numbers in poses without a yaw. One of them might be the yaw."""

    def convert(self, entry: Entry) -> PlaceMatch:
        """Return an entry's pose, or raise `PoseError`."""
        values = self._without_lists(entry.values)
        x = self._numbers.metres(_required(values, "x"), entry.context.length_unit)
        y = self._numbers.metres(_required(values, "y"), entry.context.length_unit)
        return PlaceMatch("", x, y, geometry.wrap(self._yaw(entry, values)))

    def _find_orders(self, entries: list[Entry]) -> set[str]:
        """Return the orders of those listed quaternions that can have only one."""
        proven = set()
        for entry in entries:
            with suppress(PoseError):  # it is raised again when that entry is converted
                listed = _single(self._without_lists(entry.values), "orientation")
                if listed and len(listed.content) == 4:
                    orders = quaternions.level_orders(self._items(listed))
                    if len(orders) == 1:
                        proven |= orders
        return proven

    def _without_lists(self, values: list[Value]) -> list[Value]:
        """Replace a listed pose or position with its named parts."""
        has_heading = any(value.meaning in _HEADINGS for value in values)
        named = []
        for value in values:
            if value.key.isdecimal() and value.content == "":  # YAML splits {x: 1,5} in two
                raise PoseError("a number has a decimal comma. Write it with a point.")
            if value.meaning in ("pose", "position"):
                named += self._split(value, has_heading)
            else:
                named.append(value)
        return named

    def _split(self, listed: Value, has_heading: bool) -> list[Value]:
        items = _as_values(listed)
        if len(items) not in (2, 3, 6, 7):
            raise PoseError(
                f"a list of {len(items)} values does not say what each one is. {_REMEDY}"
            )
        named = [items[0]._replace(meaning="x"), items[1]._replace(meaning="y")]
        if len(items) > 3:
            named.append(Value("orientation", listed.key, [item.content for item in items[3:]]))
        elif len(items) == 3 and not has_heading:  # beside a heading, the third is the height
            if listed.meaning == "position" and self._numbers.plain(items[2]):
                raise PoseError(
                    f"the third number of '{listed.key}' may be a height or a yaw. {_REMEDY}"
                )
            named.append(items[2]._replace(meaning="yaw", unit=""))
        return named

    def _yaw(self, entry: Entry, values: list[Value]) -> float:
        stated = [value for value in values if value.meaning == "yaw"]
        yaw = self._orientation_yaw(entry, values)
        if yaw is None and not stated:
            for value in values:
                if not value.meaning and looks_like_number(value.content):
                    self.unread_keys.add(value.key or "a column without a title")
            return 0.0
        if yaw is None:
            yaw = self._numbers.radians(stated.pop(0), entry.context.angle_unit)
        for value in stated:
            # This only repeats a yaw that is known, so either unit will do.
            number = self._numbers.plain(value)
            errors = [abs(geometry.wrap(each - yaw)) for each in (number, math.radians(number))]
            if min(errors) > MAX_YAW_DIFFERENCE:
                raise PoseError(f"it has two headings, and '{value.key}' differs. Remove one.")
        return yaw

    def _orientation_yaw(self, entry: Entry, values: list[Value]) -> float | None:
        listed = _single(values, "orientation")
        if listed:
            return self._listed_yaw(entry, listed)
        parts = [_single(values, meaning) for meaning in _QUATERNION]
        bare_w = _single(values, "w")
        has_yaw = any(value.meaning == "yaw" for value in values)
        is_a_width = any(value.key == "h" for value in values)
        # {x, y, z, w} is a position with the two parts of a level quaternion.
        if bare_w and not (any(parts) or has_yaw or is_a_width):
            parts = [None, None, _single(values, "z"), bare_w]
        if not any(parts):
            return None
        numbers = [self._numbers.plain(part) if part else 0.0 for part in parts]
        # Without its own w, this could as well be roll, pitch and yaw.
        is_certain = _single(values, "qw") or quaternions.has_unit_length(numbers)
        if not is_certain and any(numbers):
            raise PoseError(
                "its orientation is no whole quaternion. Give qx, qy, qz and qw, or a yaw."
            )
        return quaternions.yaw_of(*numbers)

    def _listed_yaw(self, entry: Entry, listed: Value) -> float:
        numbers = self._items(listed)
        if len(numbers) == 3 and math.hypot(*numbers[:2]) <= quaternions.MAX_TILT:
            # Roll, pitch and yaw.
            return self._numbers.radians(_as_values(listed)[2], entry.context.angle_unit)
        if len(numbers) != 4 or not quaternions.has_unit_length(numbers):
            raise PoseError(f"its orientation {numbers} is no quaternion. {_QUATERNION_REMEDY}")
        orders = quaternions.level_orders(numbers)
        if len(orders) > 1 and self._proven_orders:
            orders = self._proven_orders
        elif entry.from_rviz and len(orders) != 1:
            orders = {quaternions.WXYZ}
        if len(orders) != 1:
            raise PoseError(
                f"the quaternion {numbers} may be [x, y, z, w] or [w, x, y, z]. "
                f"{_QUATERNION_REMEDY}"
            )
        [order] = orders
        return quaternions.yaw_of(**dict(zip(order, numbers, strict=True)))

    def _items(self, listed: Value) -> list[float]:
        return [self._numbers.plain(item) for item in _as_values(listed)]


def _as_values(listed: Value) -> list[Value]:
    if not isinstance(listed.content, list):
        raise PoseError(f"'{listed.key}' is no list of numbers. {_REMEDY}")
    return [listed._replace(content=item) for item in listed.content]


def _single(values: list[Value], meaning: str) -> Value | None:
    found = [value for value in values if value.meaning == meaning]
    if len(found) > 1:
        raise PoseError(f"'{found[0].key}' and '{found[1].key}' both give {meaning}. Remove one.")
    return found[0] if found else None


def _required(values: list[Value], meaning: str) -> Value:
    found = _single(values, meaning)
    if found is None:
        raise PoseError(f"it lacks '{meaning}'. Give it an x and a y, each a number in metres.")
    return found


def _number_texts(entries: list[Entry]) -> Iterator[str]:
    for entry in entries:
        for value in entry.values:
            if value.meaning in _NUMBERS:
                items = value.content if isinstance(value.content, list) else [value.content]
                yield from (item for item in items if isinstance(item, str))
