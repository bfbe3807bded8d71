"""DUET's planner: a map of the episode, on which any place not yet visited can be chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.decision import Decision, Outcome, Situation
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.observation import STOP, Candidate, Observation
from vln_tta_ros.policies.planner import Planner, choose_action


class Node(NamedTuple):
    """A place on DUET's map."""

    place: str
    position: Position
    slot: int
    """Counts the nodes in the order of first sighting, so it never changes."""
    step: int
    """The decision at which it was visited, from 1; 0 if it was not."""
    hops: int
    """Edges on the way there from the present place."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MapSituation(Situation):
    """A `Situation` with DUET's map.

    The actions are STOP, the visited nodes (never allowed), and then the others.
    """

    nodes: tuple[Node, ...]
    distances: NDArray[np.float64]
    """Between the nodes, along routes that pass only visited places."""
    unscored: tuple[Observation, ...]
    """Other places since the last arrival. A failed move left them out of the branches' states."""


class MapPlanner(Planner):
    """Builds a map of the episode, and routes to any unvisited node on it.

    At the end it returns to the visited place with the highest stop probability.
    """

    _situation: MapSituation

    def __init__(self, max_steps: int) -> None:
        self._max_steps, self._forced = max_steps, False
        self._trail: tuple[Observation, ...] = ()
        self._unscored: dict[str, Observation] = {}
        self._closed: list[str] = []
        self._slots: dict[str, int] = {}
        self._positions: dict[str, Position] = {}
        self._steps: dict[str, int] = {}
        self._stops: dict[str, tuple[float, str]] = {}
        self._lengths = np.zeros((0, 0))
        self._via = np.zeros((0, 0), np.int64)
        self._observations: list[Observation] = []
        self._blocked_route: list[str] = []
        self._blocked_edges: set[frozenset[str]] = set()

    def observe(self, observation: Observation) -> Situation:
        here = observation.place
        if self._blocked_route:
            self._remove_blocked_edge(observation)
        self._observations.append(observation)
        self._add_to_map(observation)
        self._steps[here] = len(self._trail) + 1
        self._unscored.pop(here, None)
        places = sorted(self._slots, key=lambda place: place not in self._steps)
        nodes = tuple(
            Node(
                p,
                self._positions[p],
                self._slots[p],
                self._steps.get(p, 0),
                len(self._route(here, p)),
            )
            for p in places
        )
        slots = [node.slot for node in nodes]
        distances = self._lengths[np.ix_(slots, slots)]
        # Only a body that was blocked somewhere off the map has places that it cannot reach.
        points = np.array([node.position for node in nodes])
        straight = np.linalg.norm(points[:, None] - points, axis=2)
        is_open = (
            not node.step and node.place not in self._closed and self._reaches(here, node.place)
            for node in nodes
        )
        self._situation = MapSituation(
            observation,
            (STOP, *places),
            (True, *is_open),
            self._trail,
            nodes=nodes,
            distances=np.where(np.isfinite(distances), distances, straight),
            unscored=tuple(self._unscored.values()),
        )
        return self._situation

    def decide(
        self, logits: Sequence[float], proposal: Sequence[str] | None, best_object: str
    ) -> Decision:
        here = self._situation.observation.place
        weights = np.exp(np.array(logits) - max(logits))
        self._stops[here] = weights[0] / weights.sum(), best_object
        action = choose_action(self._situation, logits, proposal)
        if action != STOP:
            self._forced = max(len(self._trail), len(self._closed)) + 1 >= self._max_steps
            if not self._forced:
                return Decision(action, self._route(here, action))
        reachable = [place for place in self._stops if self._reaches(here, place)]
        best = max(reachable, key=lambda place: self._stops[place][0])
        if proposal is not None and not proposal:
            best = here
        return Decision(STOP, self._route(here, best), stop=True, object_id=self._stops[best][1])

    def record(self, action: str, outcome: Outcome) -> None:
        observation = self._situation.observation
        if outcome is Outcome.ARRIVED:
            self._trail += (observation,)
            self._unscored.clear()
        else:
            self._closed.append(action)
            self._unscored[observation.place] = observation
        if outcome is Outcome.BLOCKED and action in self._slots:
            hops = self._route(observation.place, action)
            self._blocked_route = [observation.place, *(hop.place for hop in hops)]

    @property
    def exhausted(self) -> bool:
        return self._forced

    def _remove_blocked_edge(self, observation: Observation) -> None:
        """Remove the edge of the last route on which the body has stopped, and route anew."""

        def distance_to(edge: tuple[str, str]) -> tuple[bool, float]:
            start, end = (self._positions[place] for place in edge)
            at = observation.pose.position
            detour = math.dist(start, at) + math.dist(at, end) - math.dist(start, end)
            return edge[0] != observation.place, detour

        edges, self._blocked_route = list(pairwise(self._blocked_route)), []
        self._blocked_edges |= set(map(frozenset, sorted(edges, key=distance_to)[:1]))
        self._lengths[:], self._via[:] = math.inf, -1
        for earlier in self._observations:
            self._add_to_map(earlier)

    def _add_to_map(self, observation: Observation) -> None:
        origin = observation.pose.position
        for each in (Candidate(observation.place, origin), *observation.candidates):
            self._slots.setdefault(each.place, len(self._slots))
            self._positions[each.place] = each.position
        growth = (0, len(self._slots) - len(self._lengths))
        lengths = np.pad(self._lengths, growth, constant_values=math.inf)
        via = np.pad(self._via, growth, constant_values=-1)
        np.fill_diagonal(lengths, 0)
        here = self._slots[observation.place]
        for each in observation.candidates:
            there, length = self._slots[each.place], math.dist(origin, each.position)
            is_blocked = frozenset((observation.place, each.place)) in self._blocked_edges
            if length < lengths[here, there] and not is_blocked:
                lengths[here, there] = lengths[there, here] = length
                via[here, there] = via[there, here] = -1
        through_here = lengths[:, here, None] + lengths[here]
        self._via = np.where(through_here < lengths, here, via)
        self._lengths = np.minimum(through_here, lengths)

    def _reaches(self, origin: str, target: str) -> bool:
        return math.isfinite(self._lengths[self._slots[origin], self._slots[target]])

    def _route(self, origin: str, target: str) -> tuple[Candidate, ...]:
        """Return the shortest known route, without its origin."""
        places = list(self._slots)

        def slots(start: int, end: int) -> list[int]:
            middle = self._via[start, end]
            if middle >= 0:
                return slots(start, middle) + slots(middle, end)
            return [] if start == end else [end]

        passed = (places[slot] for slot in slots(self._slots[origin], self._slots[target]))
        return tuple(Candidate(place, self._positions[place]) for place in passed)
