"""The same decisions as `Lockstep`, with journal and weights in memory. Only places are stored."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.protocols import Body
from vln_tta_ros.runtime.adaptive_model import AdaptiveModel
from vln_tta_ros.runtime.agent import Agent
from vln_tta_ros.runtime.settings import AdapterSettings


class Rehearsal:
    def __init__(self, values: Mapping[str, object]) -> None:
        self.agent = Agent(values, journalled=False)
        self._adapter = AdaptiveModel(options.build(AdapterSettings, values), values)
        self._adapter.method_chain.on_rollback = self.agent.stats.note_rollback
        self._episodes: dict[str, Episode] = {}

    def follow(self, instruction: Instruction, body: Body) -> Episode:
        episode = self._last = self.agent.follow(instruction, body)
        if not episode.ending.complete:
            raise RunError(episode.message)
        self._episodes[episode.id] = replace(episode, activations={})
        with suppress(InputError):  # as the adapter rejects an episode, and goes on
            self._hand_over(self._adapter.method_chain.after_episode(episode, self._episodes))
        return episode

    def give_feedback(self, success: bool) -> None:
        with suppress(InputError):
            self._hand_over(
                self._adapter.method_chain.after_feedback(self._last, success, self._episodes)
            )

    def _hand_over(self, changed: bool) -> None:
        model = self.agent.model
        if changed:
            self.agent.stats.add(updates=1)
            model.branches.load(self._adapter.branches.adaptable, "the adapter")
            model.weights = replace(model.weights, version=model.weights.version + 1)
