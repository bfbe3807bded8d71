"""Points as the page gets them."""

import math
from collections.abc import Iterable
from typing import Any

import vln_tta_ros.msg as msg

Point = tuple[float, float]


def number(value: float) -> float:
    """Round to hundredths. JSON has no NaN, so that becomes 0."""
    return round(value, 2) if math.isfinite(value) else 0.0


def point(at: Any) -> Point:
    return number(at.x), number(at.y)


def matches(found: Iterable[msg.PlaceMatch]) -> list[dict[str, object]]:
    return [
        {"place": each.place, "name": each.name, "at": point(each), "score": number(each.score)}
        for each in found
    ]
