"""Hindsight: the auxiliary branch imitates known routes, as the episodes come and after a tour."""

import math
import random
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from vln_tta_ros.adaptation.method import CombinedLogits, MethodState
from vln_tta_ros.adaptation.methods.recall import RecallSettings
from vln_tta_ros.adaptation.methods.study import Study, StudySettings
from vln_tta_ros.adaptation.route_imitation import DescribedRoute, stored_routes
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.options import option
from vln_tta_ros.memory.route_search import RouteSearch

_RELABELLING = RecallSettings(routes=10)
_DRAWS_APART = 8


@dataclass(frozen=True)
class HindsightSettings(StudySettings):
    """The settings `hindsight.*`."""

    every: int = option(4, "Episodes between rounds.", minimum=1)
    heard: float = option(0.5, "Share of a batch with real instructions.", minimum=0, maximum=1)


class Hindsight(Study):
    """Study that also runs a round after every few episodes, on the places visited so far.

    Part of each batch then has real instructions, paired with the route that fits them best.
    """

    name = "hindsight"
    Settings = HindsightSettings
    has_teacher = True
    settings: HindsightSettings

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        return CombinedLogits((frozen + auxiliary) / 2, True)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        self._episodes += 1
        if not episode.steps:
            return False
        self.place_graph.refresh()
        self._enter(episode.steps[0].observation.building)
        if self.settings.heard:
            self._relabel(episode)
        return self._episodes % self.settings.every == 0 and self._run_round(self._episodes)

    def state(self) -> MethodState:
        state = super().state()
        own = {"episodes": self._episodes, "heard": list(self._relabelled)}
        return MethodState({**state.values, **own}, state.tensors)

    def restore(self, state: MethodState) -> None:
        super().restore(state)
        self._episodes = state.values["episodes"]
        self._relabelled += stored_routes(state.values["heard"])

    def _clear_state(self) -> None:
        super()._clear_state()
        self._episodes = 0
        self._relabelled: deque[DescribedRoute] = deque(maxlen=self.settings.pool_size)

    def _enter(self, building: str) -> None:
        if building != self._building:
            self._relabelled.clear()
        super()._enter(building)

    def _draw(self, rng: random.Random) -> list[DescribedRoute]:
        size, heard = self.settings.batch_size, self._relabelled
        # A building's first few instructions would otherwise be in every batch.
        most = math.ceil(len(heard) / _DRAWS_APART)
        drawn = rng.sample(heard, min(round(self.settings.heard * size), most))
        return drawn + rng.sample(self._pool, min(size - len(drawn), len(self._pool)))

    @torch.no_grad()
    def _relabel(self, episode: Episode) -> None:
        """Pair the instruction with the known route that fits it best, as recall would now."""
        policy, start = self.branches.frozen, episode.steps[0].observation
        hops = min(_RELABELLING.most_hops, policy.config.max_steps - 1)
        if not start.between_places and (paths := self.place_graph.shortest_paths(start, hops)):
            search = RouteSearch(policy, self.place_graph, episode.instruction, start)
            choices = search.best_routes(paths, _RELABELLING.routes)
            best = search.rerank(choices, self.speaker, _RELABELLING.speaker_weight)
            self._relabelled.append(
                DescribedRoute(best.path, start.pose.heading, episode.instruction.text)
            )
