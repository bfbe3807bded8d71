"""A small recurrent policy that attends over views and text, and trains on a CPU in minutes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_ROWS, VIEW_STEP
from vln_tta_ros.core.options import option
from vln_tta_ros.policies import compact_inputs
from vln_tta_ros.policies.attention import Attention
from vln_tta_ros.policies.compact_grounding import Grounding
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.policy import Policy, Scores, State, pad
from vln_tta_ros.policies.tokenizer import Tokenizer

_POINTERS = 2
_CACHED_PLACES = 32768


@dataclass(frozen=True)
class CompactSizes:
    width: int = option(64, "Width of every token.", minimum=2)
    heads: int = option(2, "Attention heads.", minimum=1)
    feature_width: int = option(0, "Length of a view's vector; 0 for captions.", minimum=0)
    dropout: float = option(0.2, "Dropout on tokens, in training.", minimum=0, maximum=0.9)
    word_dropout: float = option(0.1, "Share of words hidden in training.", minimum=0, maximum=0.9)


class TextEncoder(nn.Module):
    """A bidirectional LSTM whose tokens also know how far into the instruction they are."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(width, width, batch_first=True)
        self.backward = nn.LSTM(width, width, batch_first=True)
        self.merge = nn.Linear(2 * width, width)
        self.position = nn.Linear(3, width)
        self.norm = nn.LayerNorm(width)

    def train(self, mode: bool = True) -> "TextEncoder":
        # Nothing here drops out, and cuDNN gives an LSTM's gradients only in training mode.
        return super().train(True)

    def forward(self, words: Tensor, real: Tensor) -> Tensor:
        index = torch.arange(words.shape[1], device=words.device).expand_as(real)
        length = real.sum(1, keepdim=True)
        remaining = (length - 1 - index).clamp(min=0)
        # Reversing each row by hand is several times faster on a CPU than a packed sequence.
        reverse = remaining[..., None].expand_as(words)
        backward = self.backward(words.gather(1, reverse))[0].gather(1, reverse)
        context = self.merge(torch.cat([self.onward(words)[0], backward], 2))
        position = torch.stack([2 * index / length - 1, index / 30, remaining / 30], 2)
        encoded: Tensor = self.norm(context + 0.3 * words + 0.3 * self.position(position))
        return encoded


class ActionLayer(nn.Module):
    """Each action reads the text, then the other actions."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.text_norm, self.rival_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.text_attention, self.rival_attention = Attention(width, heads), Attention(width, heads)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, actions: Tensor, real: Tensor, state: State) -> Tensor:
        text = state["action_keys"], state["action_values"], state["real"]
        actions = actions + self.text_attention.attend(self.text_norm(actions), *text)
        rivals = self.rival_norm(actions)
        actions = actions + self.rival_attention(rivals, rivals, real)
        updated: Tensor = actions + self.feed_forward(actions)
        return updated


class CompactPolicy(Policy):
    """The panorama is 12 sectors of three views. Captions share the instruction's word vectors."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.sizes = sizes = options.build_strictly(CompactSizes, config.network)
        width = sizes.width
        self.words = nn.Embedding(len(tokenizer.vocabulary), width)
        nn.init.normal_(self.words.weight, std=0.1)
        self.word_norm, self.sector_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.text = TextEncoder(width)
        if self.feature_width:
            self.vectors = _two_layers(VIEW_ROWS * self.feature_width, width)
        self.sector_angle = nn.Linear(2, width)
        self.progress = nn.Linear(compact_inputs.PROGRESS, width)
        self.geometry = _two_layers(compact_inputs.ACTION_GEOMETRY, width)
        self.content = nn.Linear(width, width)
        self.view_attention = Attention(width, sizes.heads)
        self.text_attention = Attention(width, sizes.heads)
        self.memory = nn.GRUCell(3 * width, width)
        self.pointer = nn.Linear(2 * width, _POINTERS * width)
        self.match = nn.Linear(_POINTERS, width)
        self.intent = nn.Linear(2 * width, 2 * width)
        self.top = ActionLayer(width, sizes.heads)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))
        self.grounding = Grounding(width, tokenizer.ids) if config.object_input else None
        self.dropout = nn.Dropout(sizes.dropout)
        self._sector_words = lru_cache(_CACHED_PLACES)(
            partial(compact_inputs.sector_words, ids=tokenizer.ids)
        )

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, real = self.token_batch(instructions)
        written = ids
        if self.training:
            hidden = torch.rand(ids.shape, device=ids.device) < self.sizes.word_dropout
            ids = ids.masked_fill(hidden, self.tokenizer.ids["[UNK]"])
        words = self._word_vectors(ids)
        text = self.dropout(self.text(self.dropout(words), real))
        return {
            "ids": written,
            "words": words,
            "text": text,
            "real": real,
            "memory_keys": self.text_attention.key(text),
            "memory_values": self.text_attention.value(text),
            "action_keys": self.top.text_attention.key(text),
            "action_values": self.top.text_attention.value(text),
            "memory": torch.tanh(text[:, 0]),
            "read": torch.zeros_like(text[:, 0]),
            "move": torch.zeros_like(text[:, 0]),
        }

    def score(self, state: State, situations: Sequence[Situation]) -> Scores:
        device = self.device
        sectors = self._sectors(situations)
        progress = self.progress(
            torch.tensor([compact_inputs.progress(each) for each in situations], device=device)
        )
        panorama = sectors + self.sector_angle(self._sector_angles(situations))
        seen = self.view_attention(state["memory"][:, None], panorama)[:, 0]
        news = torch.cat([state["move"] + progress, seen, state["read"]], 1)
        memory = self.memory(self.dropout(news), state["memory"])
        text = state["memory_keys"], state["memory_values"], state["real"]
        read = self.text_attention.attend(memory[:, None], *text)[:, 0]
        thought = self.dropout(torch.cat([memory, read], 1))

        geometry, real = pad([compact_inputs.action_geometry(each) for each in situations], device)
        surroundings = self.sector_norm(sectors.mean(1))
        contents = self._action_contents(situations, sectors, surroundings)
        moves = self.geometry(geometry) + 0.5 * self.content(self.dropout(contents))
        gain, shift = self.intent(thought)[:, None].chunk(2, 2)
        actions = moves * (1 + gain) + shift + progress[:, None]
        actions = actions + self.match(self._matches(state, thought, contents))
        objects = None
        if self.grounding is not None:
            observations = [each.observation for each in situations]
            objects, found = self.grounding(state, thought, observations, self._word_vectors)
            is_stop = geometry[..., :1]
            actions = actions + is_stop * found[:, None]
        features = self.top(actions, real, state)
        pending = state | {"memory": memory, "read": read, "move": moves}
        logits = self.head(features)[..., 0]
        return Scores(logits, state["memory"], surroundings, features, pending, objects)

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        return pending | {"move": pending["move"][list(range(len(actions))), list(actions)]}

    def attention_sites(self) -> list[str]:
        return ["view_attention", "text_attention", "top.text_attention", "top.rival_attention"]

    def parameter_groups(self) -> dict[str, list[str]]:
        return self.groups_by_prefix(
            ("words.", "word_norm.", "text."), ("top.",), ("head.", "grounding.")
        )

    def _word_vectors(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.word_norm(self.words(ids))
        return vectors

    def _sectors(self, situations: Sequence[Situation]) -> Tensor:
        """Batch x 12 x width: what lies in each direction."""
        observations, device = [each.observation for each in situations], self.device
        if self.feature_width:
            views = torch.from_numpy(np.stack([self.view_vectors(each) for each in observations]))
            columns = views.unflatten(1, (VIEW_ROWS, VIEW_COLUMNS)).transpose(1, 2).flatten(2)
            sectors = self.vectors(columns.to(device))
        else:
            bags = [self._sector_words(self.view_features(each).captions) for each in observations]
            ids, weights, sizes = (
                torch.from_numpy(np.concatenate(part)).to(device)
                for part in zip(*bags, strict=True)
            )
            weights = functional.dropout(weights, 2 * self.sizes.word_dropout, self.training)
            sectors = functional.embedding_bag(
                ids, self.words.weight, sizes.cumsum(0) - sizes, mode="sum",
                per_sample_weights=weights,
            ).unflatten(0, (-1, VIEW_COLUMNS))  # fmt: skip
        normalised: Tensor = self.sector_norm(sectors)
        return normalised

    def _sector_angles(self, situations: Sequence[Situation]) -> Tensor:
        headings = np.array([each.observation.pose.heading for each in situations])
        turns = np.arange(VIEW_COLUMNS) * VIEW_STEP - headings[:, None]
        angles = np.stack([np.sin(turns), np.cos(turns)], 2).astype(np.float32)
        return 3 * torch.from_numpy(angles).to(self.device)

    def _action_contents(
        self, situations: Sequence[Situation], sectors: Tensor, surroundings: Tensor
    ) -> Tensor:
        """A candidate shows the sector that it lies in; STOP shows the whole place."""
        columns = [
            np.array([v % VIEW_COLUMNS for v in each.observation.candidate_views] + [VIEW_COLUMNS])
            for each in situations
        ]
        index = pad(columns, sectors.device)[0][..., None].expand(-1, -1, sectors.shape[2])
        return torch.cat([sectors, surroundings[:, None]], 1).gather(1, index)

    def _matches(self, state: State, thought: Tensor, contents: Tensor) -> Tensor:
        """How much each action shows of the very words that matter now.

        Comparing raw word vectors also works for words that training seldom saw.
        """
        scale = 1 / math.sqrt(contents.shape[2])
        pointers = self.pointer(thought).unflatten(1, (_POINTERS, -1))
        weights = (scale * pointers @ state["text"].mT).masked_fill(
            ~state["real"][:, None], -math.inf
        )
        wanted: Tensor = weights.softmax(2) @ state["words"]
        return scale * contents @ wanted.mT


def _two_layers(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width))
