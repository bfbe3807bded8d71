"""Joining points to a roadmap. The nearest place may lie behind a wall, so the floor decides."""

import heapq
import math
from collections.abc import Mapping

import numpy as np

from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.core.roadmap import Point, Roadmap, spot_name
from vln_tta_ros.memory.sightings.floor import Numbers, in_front_of, is_open

_NEAREST_PLACES = 8


def places_joined_to(point: Point, places: Mapping[str, Point], floor: Floor | None) -> list[str]:
    """Return the near places from which open floor leads straight to a point, the nearest first.

    With no such place, or with no floor, that is only the nearest one.
    """
    near = heapq.nsmallest(_NEAREST_PLACES, places, key=lambda each: math.dist(places[each], point))
    if floor is None or not near:
        return near[:1]
    is_joined = is_open(floor, np.array([places[each] for each in near]), np.array(point))
    return [each for each, joins in zip(near, is_joined, strict=True) if joins] or near[:1]


class DriveLengths:
    """Tells about how far the robot must drive to things."""

    def __init__(self, robot: Point, roadmap: Roadmap | None, floor: Floor | None) -> None:
        known = roadmap or Roadmap({}, [])
        start = spot_name(*robot)
        first_ways = [(start, each) for each in places_joined_to(robot, known.places, floor)]
        places = {**known.places, start: robot}
        self._paths = Roadmap(places, [*known.ways, *first_ways], known.one_way).paths_from(start)
        self._places = {each: places[each] for each in self._paths}
        self._floor = floor

    def to(self, thing: Numbers, seen_from: Numbers) -> float:
        """Return the metres to a thing, on the side from which it was seen."""
        x, y = (in_front_of(self._floor, thing, seen_from) if self._floor else thing)[:2].tolist()
        front = x, y
        to_front = min(
            self._paths[each].metres + math.dist(self._places[each], front)
            for each in places_joined_to(front, self._places, self._floor)
        )
        return to_front + math.dist(front, thing[:2])
