"""Varied English for a route through a generated house."""

import math
import random
from collections.abc import Sequence

from sim_bridge.house.layout import House, Place
from vln_tta_ros.core.geometry import bearing, wrap

SYNONYMS = {
    "sofa": ("sofa", "couch", "red sofa"),
    "armchair": ("armchair", "purple chair"),
    "television": ("television", "tv"),
    "bed": ("bed", "blue bed"),
    "wardrobe": ("wardrobe", "pink closet"),
    "lamp": ("lamp", "yellow lamp"),
    "fridge": ("fridge", "refrigerator"),
    "stove": ("stove", "oven"),
    "bathtub": ("bathtub", "tub"),
    "towels": ("towels", "orange towels"),
    "bookshelf": ("bookshelf", "books"),
    "plant": ("plant", "potted plant"),
}
_LEAVE = ("leave the {room}", "exit the {room}", "walk out of the {room}")
_ENTER = ("go into the {room}", "enter the {room}", "head for the {room}", "walk to the {room}")
_CROSS = ("go through the {room}", "cross the {room}", "pass through the {room}", *_ENTER)
_TURN = ("turn {side} into the {room}", "take the door on your {side} to the {room}")
_STRAIGHT = ("go straight on into the {room}", "keep going ahead to the {room}")
_STOP = ("stop by the {thing}", "wait next to the {thing}", "stand in front of the {thing}")
_JOINS = (", then ", " and ", ". ", ". then ", ", ", ". after that, ")
_CLEAR_TURN = math.radians(40)


def describe_route(house: House, path: Sequence[str], rng: random.Random) -> str:
    """Write an instruction for a path that passes a door and ends by a piece of furniture."""
    places = [house.places[name] for name in path]
    doors = [index for index, place in enumerate(places) if place.room is None]
    clauses = []
    if rng.random() < 0.5:
        clauses.append(rng.choice(_LEAVE).format(room=_room_name(places[0], rng)))
    for door in doors:
        forms: Sequence[str] = _ENTER if door == doors[-1] else _CROSS
        side = ""
        if door != doors[0] and rng.random() < 0.4:
            before, middle, after = (place.position for place in places[door - 2 : door + 1])
            turn = wrap(bearing(middle, after).heading - bearing(before, middle).heading)
            forms = _TURN if abs(turn) > _CLEAR_TURN else _STRAIGHT
            side = "right" if turn > 0 else "left"
        room = _room_name(places[door + 1], rng)
        clauses.append(rng.choice(forms).format(room=room, side=side))
    goal = places[-1].furniture
    clauses.append(rng.choice(_STOP).format(thing=rng.choice(SYNONYMS.get(goal, (goal,)))))
    text = clauses[0] + "".join(rng.choice(_JOINS) + clause for clause in clauses[1:])
    return ". ".join(sentence.capitalize() for sentence in text.split(". ")) + "."


def _room_name(place: Place, rng: random.Random) -> str:
    assert place.room is not None, "a door lies between two rooms' middles"
    return rng.choice(place.room.kind.names)
