"""What can be asked for in a generated house: its rooms and its furniture, by all their names."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sim_bridge.house.instructions import SYNONYMS
from sim_bridge.house.layout import House, Room
from vln_tta_ros.core.roadmap import Point

_BY_THE_FURNITURE = 2.0  # metres from the spot in front of it


class HouseGoal(NamedTuple):
    """A name, and the spots that it may mean: a room's middle, or the floor before furniture."""

    words: str
    is_room: bool
    spots: Sequence[tuple[Room, Point]]

    def is_reached(self, position: Sequence[float]) -> bool:
        most = math.inf if self.is_room else _BY_THE_FURNITURE
        return any(
            r.holds(position) and math.dist(position[:2], at) <= most for r, at in self.spots
        )


def house_goals(house: House) -> list[HouseGoal]:
    spots = defaultdict(list)
    for place in house.places.values():
        if place.room and place.furniture:
            for name in SYNONYMS.get(place.furniture, (place.furniture,)):
                spots[name].append((place.room, place.position[:2]))
    rooms = [HouseGoal(n, True, [(r, r.centre)]) for r in house.rooms for n in r.kind.names]
    return rooms + [HouseGoal(name, False, own) for name, own in spots.items()]
