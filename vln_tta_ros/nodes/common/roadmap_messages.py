"""Converting a roadmap to its message, and back."""

import math
from itertools import compress
from typing import Any

import vln_tta_ros.msg as msg
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.roadmap import Roadmap


def roadmap_message(roadmap: Roadmap | None, **fields: Any) -> msg.Roadmap:
    """Return a roadmap as a message. Without a roadmap, the message has no places."""
    if roadmap is None:
        return msg.Roadmap(**fields)
    numbers = {name: number for number, name in enumerate(roadmap.places)}
    x, y = ([float(at[axis]) for at in roadmap.places.values()] for axis in (0, 1))
    ways = [numbers[name] for way in roadmap.ways for name in way]
    one_way = [way in roadmap.one_way for way in roadmap.ways] if roadmap.one_way else []
    return msg.Roadmap(places=list(numbers), x=x, y=y, ways=ways, one_way=one_way, **fields)


def read_roadmap_message(message: msg.Roadmap) -> Roadmap | None:
    """Return a message's roadmap, or None if it has no places."""
    names, ends = message.places, list(message.ways)
    limits.check(len(names), limits.PLACES, "places in the body's roadmap", "Offer fewer.")
    is_sound = len(set(names)) == len(names) == len(message.x) == len(message.y)
    is_sound = is_sound and math.isfinite(sum(message.x) + sum(message.y))
    is_sound = is_sound and len(message.one_way) in (0, len(ends) // 2)
    if not is_sound or len(ends) % 2 or max(ends, default=-1) >= len(names):
        raise InputError(
            "The body's roadmap is malformed. Give each place an id of its own and a finite x "
            "and y, and each way two indices of places, and one flag if any way is one-way."
        )
    places = dict(zip(names, zip(message.x, message.y, strict=True), strict=True))
    ways = [(names[a], names[b]) for a, b in zip(ends[::2], ends[1::2], strict=True)]
    one_way = frozenset(compress(ways, message.one_way))
    return Roadmap(places, ways, one_way) if places else None
