"""The place memory as a graph, in which routes can be walked without moving the robot."""

import copy
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, takewhile

from vln_tta_ros.core.geometry import nearest_view, view_angles
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.core.roadmap import Path, ShortestPath, nearest_first
from vln_tta_ros.memory.stores.places import PlaceMemory

_CACHED_VIEWS = 4096
_MAX_PLACES = 400  # in one search, so that its time does not grow with the building


class PlaceGraph:
    """A simulator of the visited places. Its observations come from the place memory."""

    def __init__(self, memory: PlaceMemory) -> None:
        self.memory = memory
        self._facing = lru_cache(_CACHED_VIEWS)(_facing)
        self._recent: Mapping[str, Observation] = {}
        self._closed: Collection[str] = ()

    def in_episode(self, seen: Mapping[str, Observation], closed: Collection[str]) -> "PlaceGraph":
        """Return this graph with the places that an episode has seen, and without closed ones."""
        graph = copy.copy(self)
        graph._recent = seen
        graph._closed = closed
        return graph

    def is_known(self, building: str, place: str) -> bool:
        """Return whether a route may pass a place: it has been visited, and is not closed."""
        is_visited = place in self.memory.known(building) or place in self._recent
        return is_visited and place not in self._closed

    def is_unvisited(self, building: str, place: str) -> bool:
        """Return whether a place is open, and has not been visited."""
        return not self.is_known(building, place) and place not in self._closed

    def refresh(self) -> None:
        """Read the places that have been stored since the last call, by any process."""
        self.memory.refresh()

    def places(self, building: str) -> list[str]:
        """Return the ids of a building's visited places, in sorted order."""
        return sorted(self.memory.known(building))

    def start(self, building: str, place: str, heading: float) -> Observation:
        """Return the remembered observation of a place, facing the view nearest to `heading`."""
        return self._facing(self._observation(building, place), nearest_view(heading, 0.0))

    def move(self, origin: Observation, place: str) -> Observation:
        """Return the remembered observation after a move to one of the origin's candidates."""
        index = [candidate.place for candidate in origin.candidates].index(place)
        remembered = self._observation(origin.building, place)
        return self._facing(remembered, origin.candidate_views[index])

    def has_edge(self, origin: Observation, place: str) -> bool:
        """Return whether `place` is a candidate of the origin, and has been visited."""
        return self.is_known(origin.building, place) and any(
            candidate.place == place for candidate in origin.candidates
        )

    def walk(self, start: Observation, path: Path) -> list[Observation]:
        """Return the observations along a path of place ids that begins at `start`."""
        route = [start]
        for place in path[1:]:
            route.append(self.move(route[-1], place))
        return route

    def shortest_paths(self, start: Observation, most_hops: int) -> list[Path]:
        """Return a path to each visited place within reach, nearest first, with both its ends."""
        return [path for _, path in islice(self.nearest_first(start, most_hops), 1, _MAX_PLACES)]

    def paths_within(
        self, start: Observation, metres: float, most_hops: float = math.inf
    ) -> list[Path]:
        """Return the shortest paths that are no longer than this, the start's own first."""
        nearest = self.nearest_first(start, most_hops)
        return [path for _, path in takewhile(lambda found: found[0] <= metres, nearest)]

    def path_to(self, start: Observation, place: str) -> Path:
        """Return the shortest path to a visited place, or () if there is none."""
        paths = (path for _, path in self.nearest_first(start))
        return next((path for path in paths if path[-1] == place), ())

    def hops(self, start: Observation, places: Sequence[str]) -> list[Candidate]:
        """Return the candidates that lead from `start` over these places, as far as they do."""
        hops = []
        here = start
        for place in places:
            hop = next((each for each in here.candidates if each.place == place), None)
            if hop is None:
                break
            hops.append(hop)
            if self.is_known(start.building, place):
                here = self._observation(start.building, place)
        return hops

    def nearest_first(
        self, start: Observation, most_hops: float = math.inf
    ) -> Iterator[ShortestPath]:
        """Yield the shortest path to each visited place, the start's own first."""

        def edges_from(place: str) -> Iterator[tuple[str, float]]:
            here = start if place == start.place else self._observation(start.building, place)
            for candidate in here.candidates:
                if self.is_known(start.building, candidate.place):
                    yield candidate.place, math.dist(here.pose.position, candidate.position)

        return nearest_first(start.place, edges_from, most_hops)

    def _observation(self, building: str, place: str) -> Observation:
        return self._recent.get(place) or self.memory.observation(building, place)


def _facing(remembered: Observation, view: int) -> Observation:
    return replace(remembered, pose=Pose(remembered.pose.position, *view_angles(view)))
