"""A small recurrent policy that attends over views and text, and trains on a CPU in minutes."""

import math
from collections.abc import Iterator, Sequence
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
from vln_tta_ros.policies.compact import inputs
from vln_tta_ros.policies.compact.grounding import Grounding
from vln_tta_ros.policies.compact.layers import ActionLayer, TextEncoder
from vln_tta_ros.policies.compact.layout import Layout
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.layers.attention import Attention
from vln_tta_ros.policies.policy import Policy, PolicyOutput, Retraced, State, Trace, mask
from vln_tta_ros.policies.tokenizer import Tokenizer

_POINTERS = 2
_CACHED_PLACES = 32768


@dataclass(frozen=True)
class CompactSizes:
    """The `network` settings of a compact policy."""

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


class _ActionEmbeddings(NamedTuple):
    moves: Tensor
    contents: Tensor
    is_stop: Tensor


class CompactPolicy(Policy):
    """A GRU policy that attends over the instruction and the panorama.

    The panorama is 12 sectors of three views. Captions share the instruction's word vectors.
    """

    opens_gates = True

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
        self.progress = nn.Linear(inputs.PROGRESS, width)
        self.geometry = _two_layers(inputs.ACTION_GEOMETRY, width)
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
            partial(inputs.sector_words, ids=tokenizer.ids)
        )

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, valid = self.token_batch(instructions)
        written = ids
        if self.training:
            hidden = torch.rand(ids.shape, device=ids.device) < self.sizes.word_dropout
            ids = ids.masked_fill(hidden, self.tokenizer.ids["[UNK]"])
        words = self._word_vectors(ids)
        text = self.dropout(self.text(self.dropout(words), valid))
        memory_keys, memory_values = self.text_attention.project(text)
        action_keys, action_values = self.top.text_attention.project(text)
        return {
            "ids": written,
            "words": words,
            "text": text,
            "real": valid,
            "memory_keys": memory_keys,
            "memory_values": memory_values,
            "action_keys": action_keys,
            "action_values": action_values,
            "memory": torch.tanh(text[:, 0]),
            "read": torch.zeros_like(text[:, 0]),
            "move": torch.zeros_like(text[:, 0]),
        }

    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        scene, layout = self._scene(situations), Layout(situations, None, self.device)
        summaries = state["memory"], scene.surroundings
        with self.gated(gates := self.step_gates(*summaries, situations)):
            pending = self._update_memory(state, scene.progress, scene.keys, scene.values)
            context = self._context(pending)
            embedded = self._action_embeddings(layout, scene)
            features, objects = self._action_features(state, context, layout, scene, embedded)
        logits, pending = self.head(features)[..., 0], pending | {"move": embedded.moves}
        return PolicyOutput(logits, *summaries, features, pending, objects, gates)

    def retraced(self, traces: Sequence[Trace]) -> Iterator[Retraced]:
        """Score recorded traces. Only the GRU runs step by step; the rest is batched."""
        if traces and all(trace.situations and None not in trace.moves for trace in traces):
            yield self._retraced_together(traces)
        else:
            yield from super().retraced(traces)

    def _retraced_together(self, traces: Sequence[Trace]) -> Retraced:
        situations = [each for trace in traces for each in trace.situations]
        moves = [move for trace in traces for move in trace.moves]
        layout = Layout(situations, [len(trace.situations) for trace in traces], self.device)
        state, scene = self.begin([trace.instruction for trace in traces]), self._scene(situations)
        embedded = self._action_embeddings(layout, scene)
        taken = layout.taken(embedded.moves, [move or 0 for move in moves])
        parts = (scene.progress, scene.keys, scene.values, scene.surroundings, taken)
        histories, contexts, step_gates = [], [], []
        for now, (*seen, surroundings, move) in layout.in_turn(parts):
            histories.append(state["memory"])
            with self.gated(gates := self.step_gates(state["memory"], surroundings, now)):
                state = self._update_memory(state, *seen) | {"move": move}
            contexts.append(self._context(state))
            step_gates += [] if gates is None else [gates]
        gates = layout.gather(step_gates) if step_gates else None
        with self.gated(None if gates is None else layout.spread(gates)):
            features, objects = self._action_features(
                state, layout.gather(contexts), layout, scene, embedded
            )
        logits = mask(layout.by_step(self.head(features))[..., 0], situations)
        summaries = layout.gather(histories), scene.surroundings
        scores = PolicyOutput(logits, *summaries, layout.by_step(features), {}, objects, gates)
        return Retraced(layout.owners.tolist(), situations, scores)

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
        sectors = self._sectors(situations)
        numbers = [inputs.progress(each) for each in situations]
        panorama = sectors + self.sector_angle(self._sector_angles(situations))
        return _Scene(
            sectors,
            self.sector_norm(sectors.mean(1)),
            self.progress(torch.tensor(numbers, device=sectors.device)),
            *self.view_attention.project(panorama),
        )

    def _update_memory(self, state: State, progress: Tensor, keys: Tensor, values: Tensor) -> State:
        seen = self.view_attention.attend(state["memory"][:, None], keys, values, None)[:, 0]
        recurrent_input = torch.cat([state["move"] + progress, seen, state["read"]], 1)
        memory = self.memory(self.dropout(recurrent_input), state["memory"])
        text = state["memory_keys"], state["memory_values"], state["real"]
        read = self.text_attention.attend(memory[:, None], *text)[:, 0]
        return state | {"memory": memory, "read": read}

    def _context(self, state: State) -> Tensor:
        context: Tensor = self.dropout(torch.cat([state["memory"], state["read"]], 1))
        return context

    def _action_embeddings(self, layout: Layout, scene: _Scene) -> _ActionEmbeddings:
        geometry = layout.arrange(list(map(inputs.action_geometry, layout.situations)))
        # A candidate shows the sector that it lies in; STOP shows the whole place.
        sector_choices = torch.cat([scene.sectors, scene.surroundings[:, None]], 1)
        contents = layout.pick(sector_choices, list(map(inputs.action_sectors, layout.situations)))
        moves = self.geometry(geometry) + 0.5 * self.content(self.dropout(contents))
        return _ActionEmbeddings(moves, contents, is_stop=geometry[..., :1])

    def _action_features(
        self,
        text: State,
        context: Tensor,
        layout: Layout,
        scene: _Scene,
        embedded: _ActionEmbeddings,
    ) -> tuple[Tensor, Tensor | None]:
        """Each action's input to the head, and the objects' logits."""
        gain, shift = map(layout.spread, self.intent(context).chunk(2, 1))
        actions = embedded.moves * (1 + gain) + shift + layout.spread(scene.progress)
        actions = actions + self.match(self._matches(text, context, layout, embedded.contents))
        objects = None
        if self.grounding is not None:
            seen = [each.observation for each in layout.situations]
            objects, found = self.grounding(text, context, seen, self._word_vectors, layout.own)
            actions = actions + embedded.is_stop * layout.spread(found)
        return self.top(actions, layout.valid, text, layout.apart), objects

    def _word_vectors(self, ids: Tensor) -> Tensor:
        vectors: Tensor = self.word_norm(self.words(ids))
        return vectors

    def _sectors(self, situations: Sequence[Situation]) -> Tensor:
        """Embed the content of each direction, as [batch, 12, width]."""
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

    def _matches(self, state: State, context: Tensor, layout: Layout, contents: Tensor) -> Tensor:
        """Score how well each action's view matches the words that are attended to now.

        Comparing raw word vectors also works for words that training seldom saw.
        """
        scale = 1 / math.sqrt(contents.shape[2])
        pointers = layout.by_episode(self.pointer(context)).unflatten(2, (_POINTERS, -1))
        weights = (scale * pointers.flatten(1, 2) @ state["text"].mT).masked_fill(
            ~state["real"][:, None], -math.inf
        )
        wanted: Tensor = weights.softmax(2) @ state["words"]
        return layout.of_own_step(scale * contents @ wanted.mT)


def _two_layers(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width))
