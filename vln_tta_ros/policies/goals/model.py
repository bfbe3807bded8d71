"""The goal scorer's network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.compact.layers import TextEncoder
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.goals.inputs import GEOMETRY, SUMMARIES, PlaceSet
from vln_tta_ros.policies.policy import pad
from vln_tta_ros.policies.tokenizer import Tokenizer

_SCALES, _MATCHES, _EVIDENCE, _POINTERS, _LAYERS = 4, 2, 24, 2, 2


@dataclass(frozen=True)
class GoalSizes:
    """The `network` settings of a goal scorer."""

    width: int = option(64, "Width of every token.", minimum=2)
    feature_width: int = option(0, "Length of a view's vector; 0 for captions.", minimum=0)
    dropout: float = option(0.2, "Dropout on tokens, in training.", minimum=0, maximum=0.9)
    word_dropout: float = option(0.25, "Share of words hidden in training.", minimum=0, maximum=0.9)
    nearer: float = option(0.1, "Nats that a place loses for each metre to it.", minimum=0)


class EncodedPlaces(NamedTuple):
    """A building's places, as far as they can be encoded before a request."""

    places: PlaceSet
    own: Tensor
    in_context: Tensor


class GoalScorer(nn.Module):
    """Scores every place of a building against a description, such as 'the sofa by the stairs'.

    Each word is matched with what a place shows, what its surroundings show, and the whole
    building. Two graph layers then let neighbouring places compete.
    """

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config, self.tokenizer = config, tokenizer
        self.sizes = sizes = options.build_strictly(GoalSizes, config.network)
        width = sizes.width
        self.words = nn.Embedding(len(tokenizer.vocabulary), width)
        nn.init.normal_(self.words.weight, std=0.1)
        self.vectors = None
        if sizes.feature_width:
            self.vectors = _two_layers(SUMMARIES * sizes.feature_width, width)
        self.word_norm, self.place_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.text = TextEncoder(width)
        self.wanted = nn.Linear(2 * width, width)
        self.context = _two_layers((_SCALES - 1) * width + GEOMETRY, width)
        self.match = nn.Linear(_SCALES * _MATCHES, _EVIDENCE)
        self.gate = nn.Linear(width, 2 * _EVIDENCE)
        self.pointer, self.intent = nn.Linear(width, _POINTERS), nn.Linear(_POINTERS * width, width)
        self.merge = nn.Linear(_EVIDENCE + width + 2, width)
        self.layers = nn.ModuleList(_two_layers(2 * width, width) for _ in range(_LAYERS))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))
        self.dropout = nn.Dropout(sizes.dropout)

    def encode(self, places: PlaceSet) -> EncodedPlaces:
        # Whole words go missing, so that a training building's places are hard to learn by heart.
        kept = functional.dropout(
            torch.ones_like(places.contents[0]), self.sizes.word_dropout, self.training
        )
        places = places._replace(contents=places.contents * kept)
        own = self._embed(places.contents)
        around = _at_scales(own, places.neighbours)[:-1]
        in_context = self.context(self.dropout(torch.cat([*around, places.geometry], 1)))
        return EncodedPlaces(places, own, in_context)

    def forward(
        self, requests: Sequence[Instruction], encoded: EncodedPlaces, heights: Tensor
    ) -> Tensor:
        """Return logits of [requests, places]. `heights` are the robot's, for each request."""
        ids, valid, text, wanted = self._read(requests)
        places = encoded.places
        # From here on, the first axis is the places, so that one product averages over neighbours.
        matches = self._matches(places.contents, encoded.own, ids, wanted)
        scaled = torch.cat(_at_scales(matches, places.neighbours), 3)
        gain, shift = self.gate(text).chunk(2, 2)
        evidence = (torch.tanh(self.match(scaled) + shift) * gain * valid[..., None]).sum(2)
        pointers = self.pointer(text).masked_fill(~valid[..., None], -math.inf).softmax(1)
        intent = self.intent((pointers.mT @ text).flatten(1))
        rise = (places.heights[:, None] - heights) / 3
        parts = (
            evidence / 2,
            encoded.in_context[:, None] * intent,
            torch.stack([rise, rise.abs()], 2),
        )
        hidden = self.merge(torch.cat(parts, 2))
        for layer in self.layers:
            around = _averaged(hidden, places.neighbours)
            hidden = hidden + layer(self.dropout(torch.cat([hidden, around], 2)))
        logits: Tensor = self.head(hidden)[..., 0].T
        return logits

    def directions(self, request: Instruction, contents: Tensor) -> Tensor:
        """Score directions of one place, from their contents of [directions, width].

        A word counts by how much more of it a direction shows than the others do.
        """
        ids, _, _, wanted = self._read([request])
        matches = self._matches(contents, self._embed(contents), ids, wanted)[:, 0]
        scores: Tensor = (matches - matches.mean(0))[..., 0 if self.vectors is None else 1].sum(1)
        return scores

    def _read(self, requests: Sequence[Instruction]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        rows = [self.tokenizer.encode(each)[: self.config.max_tokens] for each in requests]
        ids, valid = pad([np.array(row, np.int64) for row in rows], self.words.weight.device)
        read = ids
        if self.training:
            hidden = torch.rand(ids.shape, device=ids.device) < self.sizes.word_dropout
            read = ids.masked_fill(hidden, self.tokenizer.ids["[UNK]"])
        words = self.word_norm(self.words(read))
        text = self.dropout(self.text(self.dropout(words), valid))
        return ids, valid, text, words + self.wanted(torch.cat([words, text], 2))

    def _embed(self, contents: Tensor) -> Tensor:
        seen = contents @ self.words.weight if self.vectors is None else self.vectors(contents)
        normalised: Tensor = self.place_norm(seen)
        return normalised

    def _matches(self, contents: Tensor, own: Tensor, ids: Tensor, wanted: Tensor) -> Tensor:
        """Return [places, requests, tokens, 2]: the very word's weight there, and its likeness."""
        alike = (3 / own.shape[1] * own @ wanted.flatten(0, 1).T).unflatten(1, ids.shape)
        return torch.stack([2 * contents[:, ids] if self.vectors is None else 0 * alike, alike], 3)


def _averaged(values: Tensor, neighbours: Tensor) -> Tensor:
    averaged: Tensor = torch.sparse.mm(neighbours, values.flatten(1)).view(values.shape)
    return averaged


def _at_scales(values: Tensor, neighbours: Tensor) -> list[Tensor]:
    """Return each place's values, their means over one and three hops, and the building's mean."""
    near = _averaged(values, neighbours)
    wider = _averaged(_averaged(near, neighbours), neighbours)
    return [values, near, wider, values.mean(0).expand_as(values)]


def _two_layers(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width))
