"""EAM: a confident auxiliary branch joins the frozen one, and learns from replayed episodes."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import Combined, Method, MethodState
from vln_tta_ros.adaptation.reservoir import Reservoir
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EamSettings:
    learning_rate: float = option(1e-5, "Adam's learning rate.", minimum=0)
    entropy_threshold: float = option(
        0.4, "The paper's a: a branch is confident below an entropy of a ln(actions).", minimum=0
    )
    buffer_size: int = option(32, "The paper's M: episodes in the reservoir.", minimum=1)
    batch_size: int = option(8, "The paper's K: episodes in an update.", minimum=1)

    def __post_init__(self) -> None:
        if self.batch_size > self.buffer_size:
            raise InputError(
                f"'eam.batch_size' is {self.batch_size}, which a buffer of {self.buffer_size} "
                "never fills. Lower it, or raise 'eam.buffer_size'."
            )


class _Sample(NamedTuple):
    episode: Episode
    frozen_logits: list[Tensor]


class Eam(Method):
    Settings = EamSettings
    uses_auxiliary = True
    settings: EamSettings

    def __init__(self, branches: Branches, settings: EamSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        self._start_afresh()

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> Combined:
        if self._confident(auxiliary):
            return Combined((frozen + auxiliary) / 2, True)
        return Combined(frozen, False)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        new = self._sample(episode)
        self._load_reservoir(journal)
        size, updated = self.settings.batch_size, False
        if len(self._reservoir.ids) >= size:
            earlier = [self._samples[each] for each in self._reservoir.draw(size - 1)]
            updated = self._update([new, *earlier])
        self._reservoir.offer(episode.id)
        self._samples[episode.id] = new
        return updated

    def kept_episodes(self) -> Sequence[str]:
        return tuple(self._reservoir.ids)

    def state(self) -> MethodState:
        tensors = {
            f"{name}/{moment}": value.clone()
            for name, parameter in self.branches.adaptable.items()
            for moment, value in self._adam().state.get(parameter, {}).items()
        }
        return MethodState({"reservoir": self._reservoir.state()}, tensors)

    def restore(self, state: MethodState) -> None:
        self._start_afresh()
        self._reservoir.restore(state.values["reservoir"])
        index = {name: number for number, name in enumerate(self.branches.adaptable)}
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in state.tensors.items():
            name, _, moment = key.rpartition("/")
            moments.setdefault(index[name], {})[moment] = value.clone()
        self._adam().load_state_dict(self._adam().state_dict() | {"state": moments})

    def reset(self) -> None:
        super().reset()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._reservoir = Reservoir(self.settings.buffer_size, self.seed)
        self._samples: dict[str, _Sample] = {}
        self._optimiser: torch.optim.Adam | None = None

    def _adam(self) -> torch.optim.Adam:
        # Built on first use: it imports much of torch, and the navigator never needs it.
        if self._optimiser is None:
            parameters = self.branches.adaptable.values()
            self._optimiser = torch.optim.Adam(parameters, self.settings.learning_rate)
        return self._optimiser

    def _confident(self, logits: Tensor) -> bool:
        valid = int((logits != -math.inf).sum())
        entropy = float(torch.special.entr(logits.softmax(0)).sum())
        return entropy < self.settings.entropy_threshold * math.log(max(valid, 1))

    @torch.no_grad()
    def _sample(self, episode: Episode) -> _Sample:
        # Scored alone, so that its logits do not depend on the batch that first needed them.
        return _Sample(episode, self.branches.frozen.rescore([episode])[0])

    def _load_reservoir(self, journal: Mapping[str, Episode]) -> None:
        samples = {}
        for episode_id in self._reservoir.ids:
            if episode_id in journal:
                try:
                    known = self._samples.get(episode_id)
                    samples[episode_id] = known or self._sample(journal[episode_id])
                except InputError as error:
                    _log.warning("Episode %s leaves the reservoir. %s", episode_id, error)
        self._reservoir.ids, self._samples = list(samples), samples

    def _update(self, batch: Sequence[_Sample]) -> bool:
        rescored = self.branches.auxiliary.rescore([sample.episode for sample in batch])
        losses = [
            -auxiliary.log_softmax(0)[self.combine(frozen, auxiliary.detach()).logits.argmax()]
            for sample, steps in zip(batch, rescored, strict=True)
            for frozen, auxiliary in zip(sample.frozen_logits, steps, strict=True)
            if self._confident(frozen)
        ]
        if not losses:
            return False
        try:
            torch.autograd.backward(torch.stack(losses).mean())
            gradients = (p.grad for p in self.branches.adaptable.values() if p.grad is not None)
            if not torch.stack([gradient.norm() for gradient in gradients]).isfinite().all():
                raise InputError(
                    "The gradient is not finite, so nothing was learnt. If this goes on, reset "
                    "the adapter and lower 'eam.learning_rate'."
                )
            self._adam().step()
        finally:
            self._adam().zero_grad()
        return True
