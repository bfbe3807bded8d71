"""Parts of messages, as the page gets them."""

import math
from collections.abc import Iterable
from typing import Any

import vln_tta_ros.msg as msg
from vln_tta_ros.console.pictures import Pictures
from vln_tta_ros.console.tracks import Point
from vln_tta_ros.core.codes import Code

_OUTCOMES: dict[int, str] = {
    Code.NONE: "done",
    Code.STEP_LIMIT: "gave_up",
    Code.LIMIT_REACHED: "cancelled",
    Code.CANCELLED: "cancelled",
    Code.TAKEN_OVER: "cancelled",
    Code.LOW_BATTERY: "cancelled",
    Code.REFUSED: "refused",
    Code.NOT_APPROVED: "not_approved",
    Code.NO_ANSWER: "no_answer",
    Code.BLOCKED: "blocked",
    Code.UNSURE: "unsure",
    Code.UNKNOWN_PLACE: "unknown_place",
    Code.NEEDS_CONFIRMATION: "confirm",
    Code.UNCONFIRMED: "unconfirmed",
    Code.NOT_FOUND: "not_found",
}


def outcome_of(error_code: int) -> str:
    """Return the page's word for a result code."""
    return _OUTCOMES.get(error_code, "failed")


def number(value: float) -> float:
    """Round to hundredths. JSON has no NaN, so that becomes 0."""
    return round(value, 2) if math.isfinite(value) else 0.0


def point(at: Any) -> Point:
    return number(at.x), number(at.y)


def matches(found: Iterable[msg.PlaceMatch], pictures: Pictures) -> list[dict[str, object]]:
    """Describe matches. A sighting is marked where the thing is, and not where to stand."""
    return [
        {
            "place": each.place,
            "name": each.name,
            "at": point(each.thing if each.is_sighting else each),
            "score": number(each.score),
            "is_sighting": each.is_sighting,
            "seen": each.seen.sec,
            "picture": pictures.add(bytes(each.picture.data)),
        }
        for each in found
    ]
