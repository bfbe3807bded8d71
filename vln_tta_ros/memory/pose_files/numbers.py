"""Converting typed numbers, with their units, to metres and radians."""

import math
import re
from collections.abc import Iterable

from vln_tta_ros.memory.pose_files.fields import ANGLE_UNITS, PoseError, Value, unit_of

MAX_RADIANS = math.tau + 0.02  # a whole turn may be rounded up
_METRES = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*([a-z°]*)")
_DECIMAL_COMMA = re.compile(r"-?\d*,\d+")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class NumberReader:
    """Reads the numbers of one file, where one plain decimal comma settles what all commas are."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._has_decimal_commas = any(
            _DECIMAL_COMMA.fullmatch(text) and not _MAY_BE_THOUSANDS.fullmatch(text)
            for text in texts
        )

    def plain(self, value: Value) -> float:
        """Return a number that has no unit, such as a part of a quaternion."""
        number, _ = self.with_unit(value)
        return number

    def metres(self, value: Value, default_unit: str) -> float:
        """Return a length in metres."""
        number, unit = self.with_unit(value)
        unit = unit or default_unit
        if unit not in _METRES:
            raise PoseError(f"'{value.key}' is not in metres. Convert it to metres on the map.")
        return number * _METRES[unit]

    def radians(self, value: Value, default_unit: str) -> float:
        """Return an angle in radians. One that looks like degrees must say that it is."""
        number, unit = self.with_unit(value)
        unit = unit or default_unit
        if unit == "deg":
            return math.radians(number)
        if unit and unit not in ANGLE_UNITS:
            raise PoseError(f"'{value.key}' is {value.content}, which is no angle. Give radians.")
        if abs(number) > MAX_RADIANS:
            raise PoseError(
                f"its yaw is {value.content}, which looks like degrees. "
                "Give every yaw in radians, or call them all 'yaw_deg'."
            )
        return number

    def with_unit(self, value: Value) -> tuple[float, str]:
        """Return a number as it stands, and the unit after it or in its key."""
        text = str(value.content).strip().lower().replace("\N{MINUS SIGN}", "-")
        text = text.replace("_", "")  # YAML allows 1_000
        match = _NUMBER.fullmatch(text)
        if not match or (match[2] and not unit_of(match[2])):
            raise PoseError(
                f"'{value.key}' has {value.content!r}, which is no number. Write one such as 1.5."
            )
        digits = match[1]
        if _MAY_BE_THOUSANDS.fullmatch(digits) and not self._has_decimal_commas:
            raise PoseError(
                f"'{value.key}' has {value.content!r}, whose comma may mark decimals or "
                "thousands. Write it with a decimal point, and no comma."
            )
        number = float(digits.replace(",", "."))
        if not math.isfinite(number):
            raise PoseError(f"'{value.key}' has {value.content!r}, which is too large. Correct it.")
        return number, unit_of(match[2]) or value.unit
