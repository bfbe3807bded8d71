"""The compact policy's choice among the labelled objects at a place."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vln_tta_ros.core.observation import Observation, SeenObject
from vln_tta_ros.policies.policy import State, pad_each
from vln_tta_ros.policies.tokenizer import words

_LABEL_WORDS, _GEOMETRY, _POINTERS = 3, 4, 2
_CACHED_PLACES = 32768


class Grounding(nn.Module):
    """Scores the labelled objects at a place against the instruction, for REVERIE."""

    def __init__(self, width: int, ids: Mapping[str, int]) -> None:
        super().__init__()
        self.pointer = nn.Linear(width, _POINTERS)
        self.label = nn.Linear(width, width)
        self.evidence = nn.Linear(_GEOMETRY + 2 * _POINTERS + 1, width)
        self.intent = nn.Linear(2 * width, width)
        self.hidden = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.LayerNorm(width))
        self.head = nn.Linear(width, 1)
        self._inputs = lru_cache(_CACHED_PLACES)(lambda objects: _object_inputs(objects, ids))

    def forward(
        self,
        state: State,
        context: Tensor,
        observations: Sequence[Observation],
        table: Callable[[Tensor], Tensor],
        own: Callable[[Tensor], Tensor],
    ) -> tuple[Tensor, Tensor]:
        """Each object's logit, and a summary of those that look like the target.

        `state` has a row for each episode, and `own` gives each observation its episode's.
        """
        inputs = [self._inputs(each.objects) for each in observations]
        (ids, geometry), valid = pad_each(inputs, context.device)
        known = ids > 0
        labels = (table(ids) * known[..., None]).sum(2) / known.sum(2, keepdim=True).clamp(min=1)
        # Which words of the instruction name the target, and whether a label has those very words.
        weights = self.pointer(state["text"]).masked_fill(~state["real"][..., None], -math.inf)
        weights = weights.softmax(1)
        alike = labels @ own(weights.mT @ state["words"]).mT / labels.shape[2]
        weights, written = own(weights), own(state["ids"])
        same = ((ids[..., None] == written[:, None, None]) & known[..., None]).any(2).float()
        evidence = torch.cat([geometry, 3 * same @ weights, 3 * alike, same.amax(2, True)], 2)
        hidden = self.hidden(
            self.evidence(evidence) + 0.3 * self.label(labels) + 0.3 * self.intent(context)[:, None]
        )
        # Row 0 stands for no object at all, so that a place may have none that fits.
        logits = self.head(hidden)[..., 0].masked_fill(~valid, -math.inf)
        return logits[:, 1:], (logits.softmax(1)[:, None] @ hidden)[:, 0]


def _object_inputs(
    objects: Sequence[SeenObject], ids: Mapping[str, int]
) -> tuple[NDArray[Any], ...]:
    labels = np.zeros((1 + len(objects), _LABEL_WORDS), np.int64)
    geometry = np.zeros((1 + len(objects), _GEOMETRY), np.float32)
    for row, each in enumerate(objects, 1):
        known = [ids[word] for word in words(each.label) if word in ids][-_LABEL_WORDS:]
        labels[row, : len(known)] = known
        geometry[row] = 1, each.box[2] / 320, each.box[3] / 240, 2 * math.sin(each.elevation)
    return labels, geometry
