"""Recall: choosing a whole route from the place memory, with the policy and the speaker."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import torch

from vln_tta_ros.adaptation.memory_method import MemoryMethod
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.options import option
from vln_tta_ros.memory.route_search import RouteSearch
from vln_tta_ros.policies.tokenizer import words

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RecallSettings:
    """The settings `recall.*`."""

    speaker_weight: float = option(1.5, "Of the speaker's score, beside the policy's.", minimum=0)
    routes: int = option(20, "The policy's likeliest routes that the speaker scores.", minimum=1)
    most_hops: int = option(7, "The length of the longest recalled route.", minimum=1)
    change: float = option(
        1.0,
        "A place has changed once it is this unlike its memory; 1 is as unlike as other places.",
        minimum=0,
    )


class Recall(MemoryMethod):
    """Proposes the remembered route that best fits the instruction. It trains nothing.

    It drops the route if an edge is blocked, or if a place no longer looks as remembered.
    """

    Settings = RecallSettings
    settings: RecallSettings
    _route: list[Observation] | None = None
    """Remembered places. None before the episode's first step, and empty to abstain."""

    def propose(self, instruction: Instruction, situation: Situation) -> Sequence[str] | None:
        if self._route is None:
            try:
                self._route = self._choose(instruction, situation.observation)
            except InputError as error:
                self._route = []
                _log.warning("Nothing is recalled. %s", error)
        if self._route and (problem := self._find_problem(self._route, situation)):
            _log.debug("The recalled route is dropped: %s.", problem)
            self._route = []
        if not self._route:
            return None
        return [each.place for each in self._route[len(situation.trail) + 1 :]]

    def end_episode(self, episode: Episode) -> None:
        self._route = None

    def reset(self) -> None:
        super().reset()
        self._route = None

    @torch.no_grad()
    def _choose(self, instruction: Instruction, start: Observation) -> list[Observation]:
        self.place_graph.refresh()
        policy, settings = self.branches.frozen, self.settings
        # The stop needs a step too.
        hops = min(settings.most_hops, policy.step_limit(instruction) - 1)
        if not (paths := self.place_graph.shortest_paths(start, hops)):
            return []
        search = RouteSearch(policy, self.place_graph, instruction, start)
        if (own := search.greedy_route()) is None:
            return []
        alternatives = search.best_routes(paths, settings.routes)
        choices = [own, *(each for each in alternatives if each.path != own.path)]
        best = search.rerank(choices, self.speaker, settings.speaker_weight)
        return [] if best is own else best.route

    def _find_problem(self, route: list[Observation], situation: Situation) -> str:
        here, moves = situation.observation, len(situation.trail)
        if moves >= len(route) or route[moves].place != here.place:
            return "the robot is not on it"
        neighbours = {each.place for each in here.candidates}
        allowed = dict(zip(situation.actions, situation.allowed, strict=True))
        for ahead in route[moves + 1 : moves + 2]:
            if ahead.place not in neighbours or not allowed[ahead.place]:
                return f"the way to '{ahead.place}' is blocked"
        usual = fmean(
            _view_distance(route[moves], each) for each in route if each is not route[moves]
        )
        if _view_distance(route[moves], here) > self.settings.change * usual:
            return f"'{here.place}' has changed"
        return ""


def _view_distance(one: Observation, other: Observation) -> float:
    assert one.views is not None and other.views is not None, "steps have view features"
    if one.views.vectors is not None and other.views.vectors is not None:
        return float(np.linalg.norm(one.views.vectors - other.views.vectors))
    if one.views.captions == other.views.captions:
        return 0.0
    first, second = (Counter(words(" ".join(v.captions))) for v in (one.views, other.views))
    # Roots, so that a captioner's filler does not drown the rest.
    return math.hypot(*(first[word] ** 0.5 - second[word] ** 0.5 for word in first | second))
