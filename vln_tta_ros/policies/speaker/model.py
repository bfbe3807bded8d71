"""The speaker: how likely an instruction is, given a route. It also describes routes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.compact.layers import TextEncoder
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.layers.attention import Attention
from vln_tta_ros.policies.policy import pad
from vln_tta_ros.policies.speaker import inputs
from vln_tta_ros.policies.speaker.inputs import Route
from vln_tta_ros.policies.tokenizer import Tokenizer

_Memory = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class SpeakerSizes:
    """The `network` settings of a speaker."""

    width: int = option(96, "Width of every token.", minimum=2)
    feature_width: int = option(0, "Length of a view's vector; 0 for captions.", minimum=0)
    dropout: float = option(0.2, "Dropout on tokens, in training.", minimum=0, maximum=0.9)


class _Places(NamedTuple):
    tokens: Tensor
    valid: Tensor
    visual: Tensor


class Speaker(nn.Module):
    """A model of the instruction given a route: two LSTM layers that attend to its places."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config, self.tokenizer = config, tokenizer
        sizes = options.build_strictly(SpeakerSizes, config.network)
        width = sizes.width
        self._visual = inputs.VisualInputs(tokenizer.ids, sizes.feature_width)
        self.words = nn.Embedding(len(tokenizer.vocabulary), width)
        nn.init.normal_(self.words.weight, std=0.1)
        self.word_bias = nn.Parameter(torch.zeros(len(tokenizer.vocabulary)))
        self.vectors = nn.Linear(self._visual.width, width) if sizes.feature_width else None
        self.sight_norm = nn.LayerNorm(width)
        self.content = nn.Linear(inputs.VISUAL_ROWS * width, width)
        self.geometry = nn.Sequential(
            nn.Linear(inputs.GEOMETRY, width), nn.GELU(), nn.Linear(width, width)
        )
        self.route = TextEncoder(width)
        self.lower = nn.LSTM(width, width, batch_first=True)
        self.attention = Attention(width, 2)
        self.upper = nn.LSTM(2 * width, width, batch_first=True)
        self.pointer = nn.Linear(width, width)
        self.output = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.LayerNorm(width))
        self.mention = nn.Linear(width, inputs.VISUAL_ROWS)
        self.dropout = nn.Dropout(sizes.dropout)

    def log_likelihoods(
        self, instructions: Sequence[Instruction], routes: Sequence[Route]
    ) -> Tensor:
        """Return log p(instruction given route) as [instructions, routes for each].

        `routes` lists the first instruction's routes, then the second's, and so on.
        """
        rows = [self.tokenizer.encode(each)[: self.config.max_tokens] for each in instructions]
        ids, valid = pad([np.array(row, np.int64) for row in rows], self.word_bias.device)
        lower = self.lower(self._embed(ids[:, :-1]))[0]
        lower, wanted, valid = (
            each.repeat_interleave(len(routes) // len(rows), 0)
            for each in (lower, ids[:, 1:], valid[:, 1:])
        )
        logits, _ = self._next_words(lower, self._read(routes), None)
        chosen = logits.log_softmax(2).gather(2, wanted[..., None])[..., 0]
        return torch.unflatten((chosen * valid).sum(1), 0, (len(rows), -1))

    @torch.no_grad()
    def describe(self, routes: Sequence[Route], temperature: float = 1.0) -> list[str]:
        """Sample an instruction for each route, using torch's random state."""
        places, ids = self._read(routes), self.tokenizer.ids
        unwanted = [ids[token] for token in ("[PAD]", "[UNK]", "[CLS]")]
        word = torch.full((len(routes), 1), ids["[CLS]"], device=self.word_bias.device)
        texts: list[list[str]] = [[] for _ in routes]
        live, lower_memory, upper_memory = texts, None, None
        for _ in range(self.config.max_tokens):
            lower, lower_memory = self.lower(self._embed(word), lower_memory)
            logits, upper_memory = self._next_words(lower, places, upper_memory)
            logits[..., unwanted] = -math.inf
            # Several times faster than torch.multinomial, which draws a number for every word.
            running = (logits[:, 0] / temperature).softmax(1).cumsum(1)
            word = torch.searchsorted(running, torch.rand_like(running[:, :1]) * running[:, -1:])
            for text, each in zip(live, word[:, 0].tolist(), strict=True):
                text.append(self.tokenizer.vocabulary[each])
            rows = [row for row, text in enumerate(live) if "[SEP]" not in text]
            if not rows:
                break
            if len(rows) < 0.7 * len(live):  # a few long texts need not hold up the rest
                live, word = [live[row] for row in rows], word[rows]
                places = _Places(*(part[rows] for part in places))
                lower_memory, upper_memory = (
                    (hidden[:, rows], cell[:, rows])
                    for hidden, cell in (lower_memory, upper_memory)
                )
        return [" ".join(text).partition("[SEP]")[0].strip() for text in texts]

    def _embed(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.dropout(3 * self.words(ids))
        return vectors

    def _read(self, routes: Sequence[Route]) -> _Places:
        device = self.word_bias.device
        geometry, valid = pad([inputs.route_geometry(each) for each in routes], device)
        visual = pad([self._visual.along(each) for each in routes], device)[0]
        seen = visual @ self.words.weight if self.vectors is None else self.vectors(visual)
        content = self.content(self.dropout(self.sight_norm(seen)).flatten(2))
        tokens = self.geometry(geometry) + content
        return _Places(self.dropout(self.route(tokens, valid) + 0.5 * tokens), valid, visual)

    def _next_words(
        self, lower: Tensor, places: _Places, memory: _Memory | None
    ) -> tuple[Tensor, _Memory]:
        first = self.attention(lower, places.tokens, places.valid)
        upper, memory = self.upper(self.dropout(torch.cat([lower, first], 2)), memory)
        scores = self.pointer(upper) @ places.tokens.mT / math.sqrt(upper.shape[2])
        weights = scores.masked_fill(~places.valid[:, None], -math.inf).softmax(2)
        decoded = self.output(self.dropout(torch.cat([lower, upper, weights @ places.tokens], 2)))
        assert memory is not None
        logits = nn.functional.linear(decoded, self.words.weight, self.word_bias)
        if self.vectors is None:
            # A caption's own words become likelier, also those that training seldom saw.
            mentions = (weights[..., None] * self.mention(decoded)[:, :, None]).flatten(2)
            logits = logits.baddbmm(mentions, places.visual.flatten(1, 2))
        return logits, memory
