"""The place memory as a graph, in which routes can be walked without moving the robot."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import nearest_view, view_angles
from vln_tta_ros.core.observation import STOP, Observation, Pose
from vln_tta_ros.policies.policy import Policy, Trace
from vln_tta_ros.storage.places import PlaceMemory

_CACHED_VIEWS = 4096
_MOST_PLACES = 400  # in one search, so that its time does not grow with the building

Path = tuple[str, ...]


class PlaceGraph:
    """A simulator of the visited places. Its observations come from the place memory."""

    def __init__(self, memory: PlaceMemory) -> None:
        self.memory = memory
        self._facing = lru_cache(_CACHED_VIEWS)(_facing)

    def refresh(self) -> None:
        """Read the places that have been stored since the last call, by any process."""
        self.memory.refresh()

    def places(self, building: str) -> list[str]:
        """Return the ids of a building's visited places, in sorted order."""
        return sorted(self.memory.known(building))

    def start(self, building: str, place: str, heading: float) -> Observation:
        """Return the remembered observation of a place, facing the view nearest to `heading`."""
        return self._facing(self.memory.observation(building, place), nearest_view(heading, 0.0))

    def move(self, origin: Observation, place: str) -> Observation:
        """Return the remembered observation after a move to one of the origin's candidates."""
        index = [candidate.place for candidate in origin.candidates].index(place)
        remembered = self.memory.observation(origin.building, place)
        return self._facing(remembered, origin.candidate_views[index])

    def has_edge(self, origin: Observation, place: str) -> bool:
        """Return whether `place` is a candidate of the origin, and has been visited."""
        return place in self.memory.known(origin.building) and any(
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
        building, known = start.building, self.memory.known(start.building)
        paths: dict[str, Path] = {}
        waiting: list[tuple[float, Path]] = [(0.0, (start.place,))]
        while waiting and len(paths) < _MOST_PLACES:
            length, path = heapq.heappop(waiting)
            if paths.setdefault(path[-1], path) is not path or len(path) > most_hops:
                continue
            here = self.memory.observation(building, path[-1]) if path[1:] else start
            for candidate in here.candidates:
                if candidate.place in known and candidate.place not in paths:
                    step = math.dist(here.pose.position, candidate.position)
                    heapq.heappush(waiting, (length + step, (*path, candidate.place)))
        return list(paths.values())[1:]


def _facing(remembered: Observation, view: int) -> Observation:
    return replace(remembered, pose=Pose(remembered.pose.position, *view_angles(view)))


def trace_route(policy: Policy, instruction: Instruction, route: Sequence[Observation]) -> Trace:
    """Return the trace of a policy that takes this route and stops at its end."""
    planner, situations, moves = policy.planner(instruction), [], []
    for here, action in zip(route, [*(each.place for each in route[1:]), STOP], strict=True):
        situations.append(planner.observe(here))
        moves.append(situations[-1].actions.index(action))
        planner.record(action, Outcome.ARRIVED)
    return Trace(instruction, situations, moves)
