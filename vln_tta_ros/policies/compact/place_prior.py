"""The compact policy with a table that learns where, in one building, words lead."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.policies.compact.model import CompactPolicy
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.policy import PolicyOutput, Retraced, State, Trace, pad
from vln_tta_ros.policies.tokenizer import Tokenizer

_WAVES = 48
_LENGTH_SCALES = (2.0, 5.0, 12.0)  # metres
_HEIGHT_WEIGHT = 3.0  # another floor is further than its height
_GAIN = 5.0  # a client takes only some dozens of steps
_STOP_WEIGHT = 0.5
_DROPOUT = 0.3


class PlacePrior(nn.Module):
    """A smooth function of the map position for each word, from random Fourier features.

    A move scores the function's rise, and STOP a second function's value. Both start at zero.
    """

    waves: Tensor

    def __init__(self, words: int) -> None:
        super().__init__()
        self.table = nn.Embedding(words, 4 * _WAVES)
        nn.init.zeros_(self.table.weight)
        scales = np.resize(_LENGTH_SCALES, _WAVES)
        waves = np.random.default_rng(0).normal(size=(3, _WAVES)) / scales
        waves[2] *= _HEIGHT_WEIGHT
        self.register_buffer("waves", torch.tensor(waves, dtype=torch.float32))

    def read(self, ids: Tensor, valid: Tensor) -> Tensor:
        """Return each instruction's coefficients."""
        weights = valid / valid.sum(1, keepdim=True).sqrt()
        if self.training:  # so that the rest of the policy still learns to find its way
            weights = weights * (torch.rand_like(weights[:, :1]) > _DROPOUT)
        coefficients: Tensor = (weights[:, None] @ self.table(ids))[:, 0]
        return _GAIN * coefficients

    def forward(self, coefficients: Tensor, situations: Sequence[Situation]) -> Tensor:
        """Return what each action's logit gains, as [steps, actions]."""
        positions, valid = pad(list(map(_positions, situations)), coefficients.device)
        phases = positions @ self.waves
        features = torch.cat([phases.sin(), phases.cos()], 2) / math.sqrt(_WAVES)
        moving, stopping = (features @ coefficients.unflatten(1, (2, -1)).mT).unbind(2)
        stop = valid.sum(1, keepdim=True) - 1
        rises: Tensor = moving - moving.gather(1, stop)
        return rises.scatter(1, stop, _STOP_WEIGHT * stopping.gather(1, stop))


def _positions(situation: Situation) -> NDArray[np.float32]:
    here = situation.observation
    return np.array([*(each.position for each in here.candidates), here.pose.position], np.float32)


class PlacePriorPolicy(CompactPolicy):
    """The architecture `compact-place-prior`. Its prior holds in one building's map frame."""

    building_specific = ("place_prior.",)

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.place_prior = PlacePrior(len(tokenizer.vocabulary))

    def begin(self, instructions: Sequence[Instruction]) -> State:
        state = super().begin(instructions)
        return state | {"prior": self.place_prior.read(state["ids"], state["real"])}

    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        scores = super().score(state, situations)
        return replace(scores, logits=scores.logits + self.place_prior(state["prior"], situations))

    def _retraced_together(self, traces: Sequence[Trace]) -> Retraced:
        owners, situations, scores = super()._retraced_together(traces)
        prior = self.place_prior.read(*self.token_batch([each.instruction for each in traces]))
        logits = scores.logits + self.place_prior(prior[list(owners)], situations)
        return Retraced(owners, situations, replace(scores, logits=logits))
