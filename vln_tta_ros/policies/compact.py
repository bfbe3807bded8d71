"""A small recurrent policy that attends over views and text, and trains on a CPU in minutes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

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
from vln_tta_ros.policies.compact_layers import ActionLayer, TextEncoder
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.policy import Policy, Scores, State, Trace, mask, pad
from vln_tta_ros.policies.tokenizer import Tokenizer

_POINTERS = 2
_CACHED_PLACES = 32768
_READ_BY_ACTIONS = ("ids", "words", "text", "real", "action_keys", "action_values")


@dataclass(frozen=True)
class CompactSizes:
    width: int = option(64, "Width of every token.", minimum=2)
    heads: int = option(2, "Attention heads.", minimum=1)
    feature_width: int = option(0, "Length of a view's vector; 0 for captions.", minimum=0)
    dropout: float = option(0.2, "Dropout on tokens, in training.", minimum=0, maximum=0.9)
    word_dropout: float = option(0.1, "Share of words hidden in training.", minimum=0, maximum=0.9)


class _Scene(NamedTuple):
    sectors: Tensor
    surroundings: Tensor
    progress: Tensor
    keys: Tensor
    values: Tensor


class _Ways(NamedTuple):
    moves: Tensor
    contents: Tensor
    real: Tensor
    is_stop: Tensor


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
        scene = self._scene(situations)
        pending = self._think(state, scene.progress, scene.keys, scene.values)
        thought = self._thought(pending)
        ways = self._ways(situations, scene)
        features, objects = self._weigh(state, thought, situations, scene, ways)
        logits, pending = self.head(features)[..., 0], pending | {"move": ways.moves}
        return Scores(logits, state["memory"], scene.surroundings, features, pending, objects)

    def retrace(self, traces: Sequence[Trace]) -> list[list[Tensor]]:
        """Only the recurrent core runs step by step. The rest takes all steps at once."""
        situations = [each for trace in traces for each in trace.situations]
        moves = [move for trace in traces for move in trace.moves]
        if not situations or not all(trace.situations for trace in traces) or None in moves:
            return super().retrace(traces)
        lengths = np.array([len(trace.situations) for trace in traces])
        # An episode that has ended repeats its last step, which nothing then reads.
        steps = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        rows = torch.from_numpy((lengths.cumsum() - lengths)[:, None] + steps).to(self.device)
        real = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(self.device)
        state, scene = self.begin([trace.instruction for trace in traces]), self._scene(situations)
        ways = self._ways(situations, scene)
        taken = ways.moves[torch.arange(len(moves)), torch.tensor(moves)]
        parts = (scene.progress, scene.keys, scene.values, taken)
        thoughts = []
        for *seen, move in zip(*(part[rows].unbind(1) for part in parts), strict=True):
            state = self._think(state, *seen) | {"move": move}
            thoughts.append(self._thought(state))
        owners = real.nonzero()[:, 0]
        text = {name: state[name].index_select(0, owners) for name in _READ_BY_ACTIONS}
        features, _ = self._weigh(text, torch.stack(thoughts, 1)[real], situations, scene, ways)
        counts = [len(each.actions) for each in situations]
        logits = iter(mask(self.head(features)[..., 0], situations)[ways.real].split(counts))
        return [[next(logits) for _ in trace.situations] for trace in traces]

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

    def _scene(self, situations: Sequence[Situation]) -> _Scene:
        sectors, attention = self._sectors(situations), self.view_attention
        numbers = [compact_inputs.progress(each) for each in situations]
        panorama = sectors + self.sector_angle(self._sector_angles(situations))
        return _Scene(
            sectors,
            self.sector_norm(sectors.mean(1)),
            self.progress(torch.tensor(numbers, device=sectors.device)),
            attention.key(panorama),
            attention.value(panorama),
        )

    def _think(self, state: State, progress: Tensor, keys: Tensor, values: Tensor) -> State:
        seen = self.view_attention.attend(state["memory"][:, None], keys, values, None)[:, 0]
        news = torch.cat([state["move"] + progress, seen, state["read"]], 1)
        memory = self.memory(self.dropout(news), state["memory"])
        text = state["memory_keys"], state["memory_values"], state["real"]
        read = self.text_attention.attend(memory[:, None], *text)[:, 0]
        return state | {"memory": memory, "read": read}

    def _thought(self, state: State) -> Tensor:
        thought: Tensor = self.dropout(torch.cat([state["memory"], state["read"]], 1))
        return thought

    def _ways(self, situations: Sequence[Situation], scene: _Scene) -> _Ways:
        rows = [compact_inputs.action_geometry(each) for each in situations]
        geometry, real = pad(rows, scene.sectors.device)
        contents = self._action_contents(situations, scene.sectors, scene.surroundings)
        moves = self.geometry(geometry) + 0.5 * self.content(self.dropout(contents))
        return _Ways(moves, contents, real, is_stop=geometry[..., :1])

    def _weigh(
        self,
        text: State,
        thought: Tensor,
        situations: Sequence[Situation],
        scene: _Scene,
        ways: _Ways,
    ) -> tuple[Tensor, Tensor | None]:
        """Each action's input to the head, and the objects' logits."""
        gain, shift = self.intent(thought)[:, None].chunk(2, 2)
        actions = ways.moves * (1 + gain) + shift + scene.progress[:, None]
        actions = actions + self.match(self._matches(text, thought, ways.contents))
        objects = None
        if self.grounding is not None:
            observations = [each.observation for each in situations]
            objects, found = self.grounding(text, thought, observations, self._word_vectors)
            actions = actions + ways.is_stop * found[:, None]
        return self.top(actions, ways.real, text), objects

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
