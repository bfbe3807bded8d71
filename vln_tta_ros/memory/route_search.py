"""Searching the place graph for the routes that fit an instruction."""

import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch

from vln_tta_ros.core.decision import Outcome, Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.roadmap import Path
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.policies.policy import Policy, State, Trace, mask
from vln_tta_ros.policies.speaker.model import Speaker

_BEAM = 64
_ROUTES_TO_A_PLACE = 2
_HOPELESS = 14.0  # nats below the likeliest route


class ScoredRoute(NamedTuple):
    """A route of observations, with the policy's log-probability of taking it and stopping."""

    log_probability: float
    route: list[Observation]

    @property
    def path(self) -> Path:
        """The route's place ids."""
        return tuple(each.place for each in self.route)


class Exit(NamedTuple):
    """A path whose last place has not been visited, with the policy's log-probability of it."""

    log_probability: float
    path: Path
    is_likeliest: bool
    """Whether the last move is the one that the policy would choose there."""


class Found(NamedTuple):
    """The results of a search, each likeliest first."""

    routes: list[ScoredRoute]
    exits: list[Exit]


class RouteSearch:
    """Runs a policy on the place graph, for one instruction from one start."""

    def __init__(
        self, policy: Policy, graph: PlaceGraph, instruction: Instruction, start: Observation
    ) -> None:
        self._policy, self._graph, self._instruction = policy, graph, instruction
        self._start, self._state = start, policy.begin([instruction])

    def greedy_route(self) -> ScoredRoute | None:
        """Return the route that the policy would take, or None if it leaves the visited places."""
        policy, state, total, route = self._policy, self._state, 0.0, [self._start]
        planner = policy.planner(self._instruction)
        while not planner.exhausted:
            situation = planner.observe(route[-1])
            scores = policy.score(state, [situation])
            logits = mask(scores.logits, [situation])[0].log_softmax(0).tolist()
            decision = planner.decide(logits, None, "")
            index = situation.actions.index(decision.action)
            total += logits[index]
            for hop in decision.route:
                if not self._graph.has_edge(route[-1], hop.place):
                    return None
                route.append(self._graph.move(route[-1], hop.place))
            if decision.stop:
                break
            planner.record(decision.action, Outcome.ARRIVED)
            if not planner.exhausted:
                state = policy.advance(scores.pending, [situation], [index])
        return ScoredRoute(total, route)

    def best_routes(self, paths: Sequence[Path], count: int) -> list[ScoredRoute]:
        """Return the `count` paths that the policy is most likely to take, by beam search.

        `paths` must include each path's prefixes, as `PlaceGraph.shortest_paths` does.
        """
        return self.search(paths, count).routes

    def search(self, paths: Sequence[Path], count: int, detours: bool = False) -> Found:
        """Return what `best_routes` does, and the ways out of the visited places.

        With `detours`, a route may also leave these paths by the policy's likeliest move.
        """
        onward: dict[Path | str, list[str]] = {}
        for path in paths:
            onward.setdefault(path[-2] if detours else path[:-1], []).append(path[-1])
        most_places = max(map(len, paths), default=1)
        found = Found([], [])
        state, growing = self._state, [ScoredRoute(0.0, [self._start])]
        while growing:
            situations = [self._situation(each.route) for each in growing]
            scores = self._policy.score(state, situations)
            table = mask(scores.logits, situations).log_softmax(1).tolist()
            moves = []
            for row, (each, situation) in enumerate(zip(growing, situations, strict=True)):
                path, logits = each.path, dict(zip(situation.actions, table[row], strict=False))
                self._note_ends(each, logits, found)
                places = onward.get(path[-1] if detours else path, [])
                if detours:
                    places = (
                        self._with_detour(each, places, logits) if len(path) < most_places else []
                    )
                moves += [(each.log_probability + logits[place], row, place) for place in places]
            found = found._replace(routes=_likeliest(found.routes, count))
            # A route only gets less likely as it grows.
            floor = found.routes[-1].log_probability if len(found.routes) == count else -math.inf
            if detours and found.routes:
                floor = max(floor, found.routes[0].log_probability - _HOPELESS)
            moves = heapq.nlargest(_BEAM, (move for move in moves if move[0] > floor))
            growing = [
                ScoredRoute(total, self._extended(growing[row].route, place))
                for total, row, place in moves
            ]
            if moves:
                rows = [row for _, row, _ in moves]
                taken = [situations[row].actions.index(place) for _, row, place in moves]
                before = [situations[row] for row in rows]
                state = self._policy.advance(_gather(scores.pending, rows), before, taken)
        return found._replace(exits=sorted(found.exits, reverse=True))

    def rerank(
        self, choices: Sequence[ScoredRoute], speaker: Speaker, weight: float
    ) -> ScoredRoute:
        """Return the route with the best sum of the policy's and the speaker's weighted score."""
        fits = speaker.log_likelihoods([self._instruction], [each.route for each in choices])[0]
        pairs = zip(choices, fits.tolist(), strict=True)
        return max(pairs, key=lambda pair: pair[0].log_probability + weight * pair[1])[0]

    def _note_ends(self, so_far: ScoredRoute, logits: Mapping[str, float], found: Found) -> None:
        """Add the route that stops here, and those that go on to a place not yet visited."""
        total, route = so_far
        if len(route) > 1:
            found.routes.append(ScoredRoute(total + logits[STOP], route))
        to_beat = max(*logits.values(), logits[STOP] + self._policy.stop_bonus)
        for place in (each.place for each in route[-1].candidates):
            if self._graph.is_unvisited(route[-1].building, place) and place not in so_far.path:
                is_likeliest = logits[place] == to_beat
                found.exits.append(Exit(total + logits[place], (*so_far.path, place), is_likeliest))

    def _with_detour(
        self, so_far: ScoredRoute, places: list[str], logits: Mapping[str, float]
    ) -> list[str]:
        path, likeliest = so_far.path, max(logits, key=logits.__getitem__)
        if likeliest not in places and self._graph.has_edge(so_far.route[-1], likeliest):
            places = [*places, likeliest]
        return [place for place in places if place not in path]

    def _extended(self, route: list[Observation], place: str) -> list[Observation]:
        return [*route, self._graph.move(route[-1], place)]

    def _situation(self, route: list[Observation]) -> Situation:
        return trace_route(self._policy, self._instruction, route).situations[-1]


def trace_route(policy: Policy, instruction: Instruction, route: Sequence[Observation]) -> Trace:
    """Return the trace of a policy that takes this route and stops at its end."""
    planner = policy.planner(instruction)
    actions = [*(each.place for each in route[1:]), STOP]
    situations = []
    moves = []
    for here, action in zip(route, actions, strict=True):
        situations.append(planner.observe(here))
        moves.append(situations[-1].actions.index(action))
        planner.record(action, Outcome.ARRIVED)
    return Trace(instruction, situations, moves)


def _likeliest(routes: Sequence[ScoredRoute], count: int) -> list[ScoredRoute]:
    """Keep the likeliest routes, but only a few to any one place, lest they crowd out the rest."""
    ends, kept = Counter[str](), []
    for each in sorted(routes, key=lambda each: -each.log_probability):
        ends[each.route[-1].place] += 1
        if ends[each.route[-1].place] <= _ROUTES_TO_A_PLACE:
            kept.append(each)
    return kept[:count]


def _gather(state: State, rows: Sequence[int]) -> State:
    index = torch.tensor(rows, device=next(iter(state.values())).device)
    return {name: tensor.index_select(0, index) for name, tensor in state.items()}
