"""The names of shifts, as in `swap:70+typos:30`."""

from typing import NamedTuple

from vln_tta_ros.core.errors import InputError, unknown_name

NO_SHIFT = "none"
VIEW_SHIFTS = ("swap", "blank", "noise", "rename")
WORDING_SHIFTS = ("synonyms", "typos", "omit")
_USUAL_STRENGTH = "50"


class Shift(NamedTuple):
    """A kind of shift, and its strength as a share from 0 to 1."""

    kind: str
    share: float


def parse_shifts(text: str) -> list[Shift]:
    """Read shifts that are joined by +. Each is a kind, with an optional strength in percent."""
    if text.strip() in ("", NO_SHIFT):
        return []
    shifts: dict[str, Shift] = {}
    for part in text.split("+"):
        kind, colon, strength = (each.strip() for each in part.partition(":"))
        if "," in part:
            raise InputError(f"The shift '{text}' is a list, which only 'compare' takes. Use +.")
        if kind not in VIEW_SHIFTS + WORDING_SHIFTS:
            raise unknown_name("shift", kind, VIEW_SHIFTS + WORDING_SHIFTS)
        if kind in shifts:
            raise InputError(f"The shift '{text}' has '{kind}' twice. Leave out one.")
        percent = strength.removesuffix("%") if colon else _USUAL_STRENGTH
        if percent not in map(str, range(101)):
            raise InputError(
                f"The shift '{kind}' has the strength '{strength}'. Give a whole percentage from "
                f"0 to 100, as in {kind}:70."
            )
        shifts[kind] = Shift(kind, int(percent) / 100)
    return list(shifts.values())
