"""DAVIS*: consistency under feature dropout, with momentum contrast. This is our reading of it."""

import copy
import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.policy import Policy, as_table

_MOMENTUM, _TEMPERATURE, _QUEUE = 0.999, 0.07, 1024
_KEY, _ADAM = "key/", "adam/"


@dataclass(frozen=True)
class DavisSettings:
    """The settings `davis.*`."""

    learning_rate: float = option(1e-5, "Adam's learning rate.", minimum=0)
    dropout: float = option(0.4, "Of view features, or of caption words.", minimum=0, maximum=0.9)


class Davis(Method):
    """One adapting model, which after each episode learns to agree with a slow copy of itself."""

    Settings = DavisSettings
    uses_auxiliary = True
    settings: DavisSettings
    _episodes: int
    _queue: Tensor | None
    _optimiser: Optimiser

    def __init__(self, branches: Branches, settings: DavisSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        self.restore(MethodState())

    @cached_property
    def _key_model(self) -> Policy:
        # Built on first use, as the navigator never needs it.
        model = self.branches.auxiliary
        shared = [model.tokenizer, *(p for p in model.parameters() if not p.requires_grad)]
        return copy.deepcopy(model, {id(each): each for each in shared}).requires_grad_(False)

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        return CombinedLogits(auxiliary, True)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        if not episode.steps:
            return False
        rng = random.Random(f"{self.seed}/{self._episodes}")
        with torch.no_grad():
            keys, their_logits = self._retrace(self._key_model, episode, rng)
        queries, logits = self._retrace(self.branches.auxiliary, episode, rng)
        earlier = keys[:0] if self._queue is None else self._queue.to(keys.device)
        likeness = torch.cat([(queries * keys).sum(1, keepdim=True), queries @ earlier.T], 1)
        contrast = -(likeness / _TEMPERATURE).log_softmax(1)[:, 0].mean()
        valid = logits.isfinite()
        own, theirs = (each.log_softmax(1)[valid] for each in (logits, their_logits))
        divergence = functional.kl_div(own, theirs, reduction="sum", log_target=True) / len(logits)
        self.note_loss(self._optimiser.descend(contrast + divergence))
        for name, parameter in self._key_parameters().items():
            parameter.lerp_(self.branches.adaptable[name].detach(), 1 - _MOMENTUM)
        self._queue, self._episodes = torch.cat([earlier, keys])[-_QUEUE:], self._episodes + 1
        return True

    def state(self) -> MethodState:
        if self._queue is None:
            return MethodState({"episodes": self._episodes})
        tensors = {_ADAM + name: each for name, each in self._optimiser.tensors().items()}
        tensors |= {_KEY + name: each for name, each in self._key_parameters().items()}
        return MethodState({"episodes": self._episodes}, tensors | {"queue": self._queue})

    def restore(self, state: MethodState) -> None:
        self.__dict__.pop("_key_model", None)
        self._episodes, self._queue = state.values.get("episodes", 0), state.tensors.get("queue")
        rate = self.settings.learning_rate
        self._optimiser = Optimiser(self.branches.adaptable, rate, "davis.learning_rate")
        if self._queue is not None:
            self._optimiser.restore(state.tensors_under(_ADAM))
            self._key_model.load_state_dict(state.tensors_under(_KEY), strict=False)

    def reset(self) -> None:
        super().reset()
        self.restore(MethodState())

    def _key_parameters(self) -> dict[str, Tensor]:
        own = dict(self._key_model.named_parameters())
        return {name: own[name] for name in self.branches.adaptable}

    def _retrace(
        self, model: Policy, episode: Episode, rng: random.Random
    ) -> tuple[Tensor, Tensor]:
        """Return each step's observation summary, of unit length, and its logits."""
        steps = []
        for step in episode.steps:
            views = _with_dropout(model.view_features(step.observation), self.settings.dropout, rng)
            steps.append(replace(step, observation=replace(step.observation, views=views)))
        scored = [
            e.scores for e in model.retraced([model.trace(replace(episode, steps=(*steps,)))])
        ]
        summaries = functional.normalize(torch.cat([each.observation for each in scored]))
        return summaries, as_table([list(each.logits) for each in scored])


def _with_dropout(views: ViewFeatures, share: float, rng: random.Random) -> ViewFeatures:
    if views.vectors is None:
        kept = (
            " ".join(w for w in text.split() if rng.random() >= share) for text in views.captions
        )
        return replace(views, captions=tuple(kept))
    is_kept = np.random.default_rng(rng.getrandbits(32)).random(views.vectors.shape) >= share
    return replace(views, vectors=(views.vectors * is_kept / (1 - share)).astype(np.float32))
