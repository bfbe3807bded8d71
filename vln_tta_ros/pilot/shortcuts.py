"""Sending Nav2 a long route as few goals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.roadmap.ways import Ways
from vln_tta_ros.pilot.roadmap_source import MappedFloor

_LONGER, _LONGER_METRES = 1.1, 0.5  # by which a part of a route may exceed the shortest way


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
    ways, line = Ways(places, [*floor.roadmap.ways, *joined]), [places[name] for name in path]
    along, kept = [0.0, *accumulate(math.dist(*hop) for hop in pairwise(line))], [0]
    while (first := kept[-1]) < len(path) - 1:
        routes = ways.routes_from(path[first])
        direct = [
            end
            for end in range(first + 1, len(path))
            if along[end] - along[first] <= _LONGER * routes.metres(path[end]) + _LONGER_METRES
            and (
                not straight or floor.space.can_drive(np.array(line[first]), np.array(line[end]))[0]
            )
        ]
        kept.append(max(direct, default=first + 1))
    return kept[1:]
