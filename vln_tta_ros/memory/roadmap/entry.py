"""Getting onto a roadmap from wherever the robot stands."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vln_tta_ros.core.roadmap import Roadmap, spot_name
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of

_AT_A_PLACE = 0.45  # metres; more than Nav2's usual goal tolerance
_FARTHEST, _ROOM_WITHIN = 3.2, 0.6
_SAME_DIRECTION = math.radians(25)
_NEAREST_BY_AIR = 4


class Entry(NamedTuple):
    """The id of the robot's position, and the places that it can go to first."""

    place: str
    neighbours: Sequence[str]


def enter_roadmap(roadmap: Roadmap, space: FreeSpace, position: Points, missed: str = "") -> Entry:
    """Return the place at a position, but never `missed`; or else the places near it."""
    names, points = list(roadmap.places), np.array(list(roadmap.places.values()))
    gaps = np.linalg.norm(points - position, axis=1)
    order = np.argsort(gaps, kind="stable")
    spot = spot_name(*position.tolist())
    if (start := space.nearest_room(position, _ROOM_WITHIN)) is None:
        return Entry(spot, [])
    near = order[gaps[order] <= _FARTHEST]
    in_line = near[space.can_drive(start, points[near])]
    if len(in_line) and gaps[in_line[0]] <= _AT_A_PLACE and names[in_line[0]] != missed:
        return Entry(names[in_line[0]], roadmap.neighbours[names[in_line[0]]])
    chosen: list[int] = []
    directions = (points - position) / np.maximum(gaps, 1e-9)[:, None]
    for each in in_line.tolist():
        if (directions[chosen] @ directions[each] < math.cos(_SAME_DIRECTION)).all():
            chosen.append(each)
    if not chosen:  # in a nook, from which Nav2 must find the way out
        reachable = order[space.region_at(points[order]) == space.region_at(start)]
        paths = {each: space.path(start, points[each]) for each in reachable[:_NEAREST_BY_AIR]}
        lengths = {each: length_of(np.array([start, *p])) for each, p in paths.items() if p}
        chosen = sorted(lengths, key=lengths.__getitem__)[:1]
    return Entry(spot, [names[each] for each in chosen])
