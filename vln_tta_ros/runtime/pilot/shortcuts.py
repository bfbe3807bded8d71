"""Sending Nav2 a long route as few goals."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.roadmap.ways import Ways
from vln_tta_ros.runtime.pilot.roadmap_source import MappedFloor

_LONGER, _LONGER_METRES = 1.1, 0.5  # by which a part of a route may exceed the shortest way


def goal_indices(
    start: Point,
    route: Sequence[str],
    points: Mapping[str, Point],
    floor: MappedFloor,
    straight: bool,
) -> list[int]:
    """Return which of a route's places Nav2 is sent to. Between them, it goes that way by itself.

    A detour keeps enough places to stay one. With `straight`, Nav2 is trusted only on straight
    lines, as it may not know of the limits that the roadmap keeps.
    """
    line = [start, *(points[name] for name in route)]
    along = np.cumsum([0.0, *(math.dist(*hop) for hop in pairwise(line))])
    ways, kept = Ways(floor.roadmap.places, floor.roadmap.ways), [0]
    while (first := kept[-1]) < len(route):
        ends = range(first + 1, len(line))
        if straight:
            is_direct = floor.space.can_drive(np.array(line[first]), np.array(line[first + 1 :]))
            shortest = [
                math.dist(line[first], line[n]) if ok else 0.0
                for n, ok in zip(ends, is_direct, strict=True)
            ]
        else:
            shortest = list(map(_shortest_from(first, route, along, ways, floor), ends))
        fitting = (
            end
            for end, metres in zip(ends, shortest, strict=True)
            if along[end] - along[first] <= _LONGER * metres + _LONGER_METRES
        )
        kept.append(max(fitting, default=first + 1))
    return [each - 1 for each in kept[1:]]


def _shortest_from(
    first: int, route: Sequence[str], along: np.ndarray, ways: Ways, floor: MappedFloor
) -> Callable[[int], float]:
    """Return the metres of the shortest way to each later point. An end may be off the roadmap."""
    on_roadmap = [
        n for n in range(max(first, 1), len(route) + 1) if route[n - 1] in floor.roadmap.places
    ]
    if not on_roadmap:
        return lambda end: math.inf
    entry, routes = on_roadmap[0], ways.routes_from(route[on_roadmap[0] - 1])

    def metres(end: int) -> float:
        exit_ = min(max(end, entry), on_roadmap[-1])
        beside = along[entry] - along[first] + max(along[end] - along[exit_], 0)
        return float(routes.metres(route[exit_ - 1]) + beside)

    return metres
