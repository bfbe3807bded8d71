"""Searching the place graph for the routes that fit an instruction."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import torch

from vln_tta_ros.core.decision import Outcome, Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.memory.place_graph import Path, PlaceGraph, trace_route
from vln_tta_ros.policies.policy import Policy, State, mask
from vln_tta_ros.policies.speaker.model import Speaker

_BEAM = 64


class ScoredRoute(NamedTuple):
    """A route of observations, with the policy's log-probability of taking it and stopping."""

    log_probability: float
    route: list[Observation]

    @property
    def path(self) -> Path:
        """The route's place ids."""
        return tuple(each.place for each in self.route)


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
        onward: dict[Path, list[str]] = {}
        for path in paths:
            onward.setdefault(path[:-1], []).append(path[-1])
        best: list[ScoredRoute] = []
        state, growing = self._state, [ScoredRoute(0.0, [self._start])]
        while growing:
            situations = [self._situation(each.route) for each in growing]
            scores = self._policy.score(state, situations)
            table = mask(scores.logits, situations).log_softmax(1).tolist()
            moves = []
            for row, (each, situation) in enumerate(zip(growing, situations, strict=True)):
                totals = [each.log_probability + logit for logit in table[row]]
                if len(each.route) > 1:
                    best.append(ScoredRoute(totals[situation.actions.index(STOP)], each.route))
                actions = map(situation.actions.index, onward.get(each.path, ()))
                moves += [(totals[action], row, action) for action in actions]
            best = heapq.nlargest(count, best, key=lambda each: each.log_probability)
            # A route only gets less likely as it grows.
            floor = best[-1].log_probability if len(best) == count else -torch.inf
            moves = heapq.nlargest(_BEAM, (move for move in moves if move[0] > floor))
            growing = [
                ScoredRoute(
                    total, self._extended(growing[row].route, situations[row].actions[action])
                )
                for total, row, action in moves
            ]
            if moves:
                _, rows, taken = zip(*moves, strict=True)
                before = [situations[row] for row in rows]
                state = self._policy.advance(_gather(scores.pending, rows), before, taken)
        return best

    def rerank(
        self, choices: Sequence[ScoredRoute], speaker: Speaker, weight: float
    ) -> ScoredRoute:
        """Return the route with the best sum of the policy's and the speaker's weighted score."""
        fits = speaker.log_likelihoods([self._instruction], [each.route for each in choices])[0]
        pairs = zip(choices, fits.tolist(), strict=True)
        return max(pairs, key=lambda pair: pair[0].log_probability + weight * pair[1])[0]

    def _extended(self, route: list[Observation], place: str) -> list[Observation]:
        return [*route, self._graph.move(route[-1], place)]

    def _situation(self, route: list[Observation]) -> Situation:
        return trace_route(self._policy, self._instruction, route).situations[-1]


def _gather(state: State, rows: Sequence[int]) -> State:
    index = torch.tensor(rows, device=next(iter(state.values())).device)
    return {name: tensor.index_select(0, index) for name, tensor in state.items()}
