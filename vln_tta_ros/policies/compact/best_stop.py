"""The compact policy with a planner that does not swing between places."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import dijkstra

from vln_tta_ros.core.decision import Decision, Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import Candidate, Observation
from vln_tta_ros.policies.compact.model import CompactPolicy
from vln_tta_ros.policies.planner import NeighbourPlanner, Planner

_NEAR = 3.0  # metres within which one place would do for another
_OWN_WEIGHT = 0.1


class BestStopPolicy(CompactPolicy):
    """The architecture `compact-best-stop`. It has the network of `compact`."""

    def planner(self, instruction: Instruction) -> Planner:
        return BestStopPlanner(self.step_limit(instruction), self.stop_bonus)


class PromptStopPolicy(BestStopPolicy):
    """The architecture `compact-prompt-stop`: `compact-best-stop`, which stops more readily.

    Several places round a goal would do, so the wish to stop is spread thinly over them.
    """

    stop_bonus = 1.0  # chosen on the held-out buildings


class BestStopPlanner(NeighbourPlanner):
    """Never takes a way twice in one direction, and ends where the policy most wanted to stop.

    A method's proposal is followed as it is.
    """

    def __init__(self, max_steps: int, stop_bonus: float = 0.0) -> None:
        """A move must beat the stop's logit by `stop_bonus`."""
        super().__init__(max_steps)
        self._stop_bonus = stop_bonus
        self._stops: list[tuple[Observation, float]] = []

    def decide(
        self, logits: Sequence[float], proposal: Sequence[str] | None, best_object: str
    ) -> Decision:
        situation = self._situation
        here, own = situation.observation, np.array(logits[: len(situation.actions)])
        shares = np.exp(own - own.max())
        self._stops.append((here, float(shares[-1] / shares.sum())))
        if proposal is not None:
            return super().decide(logits, proposal, best_object)
        own[np.isin(situation.actions, _taken_from(situation))] = -math.inf
        own[-1] += self._stop_bonus
        decision = super().decide(own.tolist(), None, best_object)
        if not decision.stop and len(self._trail) + 1 < self._max_steps:
            return decision
        return replace(super().decide(logits, [], best_object), route=self._way_to_best_stop())

    def _way_to_best_stop(self) -> tuple[Candidate, ...]:
        """Return the way to the visited place round which the wish to stop was strongest."""
        seen = {each.place: each for each, _ in self._stops}
        index = {place: number for number, place in enumerate(seen)}
        lengths = np.zeros((len(seen),) * 2)
        for each in seen.values():
            for candidate, bearing in zip(each.candidates, each.bearings, strict=True):
                if candidate.place in seen and candidate.place not in self._closed:
                    lengths[index[each.place], index[candidate.place]] = max(bearing.distance, 1e-6)
        metres, before = dijkstra(lengths, return_predecessors=True)
        at = [index[each.place] for each, _ in self._stops]
        wishes = np.array([share for _, share in self._stops])
        support = (metres[np.ix_(at, at)] < _NEAR) @ wishes**2 + _OWN_WEIGHT * wishes
        end = at[int(np.where(np.isfinite(metres[at[-1], at]), support, -1).argmax())]
        route, places = [], list(seen.values())
        while end != at[-1]:
            route.append(Candidate(places[end].place, places[end].pose.position))
            end = before[at[-1], end]
        return tuple(route[::-1])


def _taken_from(situation: Situation) -> list[str]:
    """Return the places to which the robot has already gone from where it stands."""
    passed = [each.place for each in (*situation.trail, situation.observation)]
    return [there for here, there in pairwise(passed) if here == passed[-1]]
