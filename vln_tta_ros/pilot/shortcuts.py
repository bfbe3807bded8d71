"""Sending Nav2 a long route as few goals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.pilot.roadmap_source import MappedFloor

# By how much a part of a route may exceed the shortest way, and still be one goal.
_MAX_DETOUR_RATIO = 1.1
_MAX_DETOUR_M = 0.5


def goal_indices(
    path: Sequence[str],
    ends: Mapping[str, Point],
    first_hops: Iterable[str],
    floor: MappedFloor,
    straight: bool,
) -> list[int]:
    """Return the indices of a path's places that Nav2 is sent to. It finds the same way between.

    A detour keeps enough places to stay one. `ends` has the positions of those that are
    off the roadmap, and `first_hops` the places that the first is joined to. With `straight`,
    Nav2 is trusted only on straight lines, as it may not know of the limits that the roadmap keeps.
    """
    places = {**ends, **floor.roadmap.places}
    joined = [*pairwise(path), *((path[0], each) for each in first_hops if each in places)]
    roadmap = Roadmap(places, [*floor.roadmap.ways, *joined])
    line = [places[name] for name in path]
    along = [0.0, *accumulate(math.dist(*hop) for hop in pairwise(line))]
    kept = [0]
    while kept[-1] < len(path) - 1:
        first = kept[-1]
        shortest = roadmap.paths_from(path[first])
        farthest = first + 1
        for end in range(first + 1, len(path)):
            max_metres = _MAX_DETOUR_RATIO * shortest[path[end]].metres + _MAX_DETOUR_M
            if along[end] - along[first] > max_metres:
                continue
            if not straight or floor.space.can_drive(np.array(line[first]), np.array(line[end]))[0]:
                farthest = end
        kept.append(farthest)
    return kept[1:]
