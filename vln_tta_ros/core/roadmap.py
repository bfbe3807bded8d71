"""The graph of a building's places, and the search for shortest paths in it."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Point = tuple[float, float]
"""x and y in the map frame, in metres."""

Path = tuple[str, ...]
"""The ids of the places on a path, with both its ends."""


class ShortestPath(NamedTuple):
    """A shortest path and its length."""

    metres: float
    path: Path


def nearest_first(
    start: str,
    edges_from: Callable[[str], Iterable[tuple[str, float]]],
    max_hops: float = math.inf,
) -> Iterator[ShortestPath]:
    """Yield the shortest path to each place that can be reached, the nearest first.

    `edges_from` gives a place's neighbours and the metres to each. It is called only as the search
    spreads, so a search that ends early costs little in a large building.
    """
    reached = set()
    waiting = [ShortestPath(0.0, (start,))]
    while waiting:
        found = heapq.heappop(waiting)
        end = found.path[-1]
        if end in reached:
            continue
        reached.add(end)
        yield found
        if len(found.path) > max_hops:
            continue
        for place, metres in edges_from(end):
            if place not in reached:
                heapq.heappush(waiting, ShortestPath(found.metres + metres, (*found.path, place)))


@dataclass(frozen=True)
class Roadmap:
    """Places by id, and the pairs of ids that a robot can drive between."""

    places: Mapping[str, Point]
    ways: Sequence[tuple[str, str]]
    one_way: frozenset[tuple[str, str]] = frozenset()
    """The ways that lead only from their first place to their second. Others lead both ways."""

    @cached_property
    def neighbours(self) -> dict[str, list[str]]:
        """For each place, the places that one way leads to."""
        found: dict[str, dict[str, None]] = {name: {} for name in self.places}
        for one, other in self.ways:
            found[one][other] = None
            if (one, other) not in self.one_way:
                found[other][one] = None
        return {name: list(others) for name, others in found.items()}

    def paths_from(self, start: str) -> dict[str, ShortestPath]:
        """Return the shortest path to each place that can be reached, the nearest first."""
        return {found.path[-1]: found for found in nearest_first(start, self._edges_from)}

    def part_sizes(self) -> list[int]:
        """Return the number of places in each connected part."""
        both_ways = Roadmap(self.places, self.ways)
        sizes = []
        left = set(self.places)
        for place in self.places:
            if place in left:
                part = both_ways.paths_from(place)
                left.difference_update(part)
                sizes.append(len(part))
        return sizes

    def _edges_from(self, place: str) -> Iterator[tuple[str, float]]:
        for other in self.neighbours[place]:
            yield other, math.dist(self.places[place], self.places[other])


def roadmap_of_graph(
    positions: Mapping[str, Sequence[float]], neighbours: Mapping[str, Iterable[str]]
) -> Roadmap:
    """Return a graph of viewpoints as a roadmap, without their heights."""
    ways = [(one, other) for one, others in neighbours.items() for other in others]
    return Roadmap({name: (at[0], at[1]) for name, at in positions.items()}, ways)


def place_name(x: float, y: float) -> str:
    """Return the id of a new place: its position, to a centimetre."""
    return f"{round(x, 2) + 0.0:.2f},{round(y, 2) + 0.0:.2f}"


def spot_name(x: float, y: float) -> str:
    """Return an id for a spot between places. It differs from that of any place."""
    return f"@{place_name(x, y)}"
