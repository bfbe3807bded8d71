"""HAMT (Chen et al., 2021), for R2R and for REVERIE."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COUNT, nearest_view, view_angles
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.hamt import layers
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.staged import Embedded, StagedPolicy, Top, text_of
from vln_tta_ros.policies.layers.transformer import (
    STOP_OR_OBJECT,
    relative_angles,
)
from vln_tta_ros.policies.policy import State, masked_mean, pad, pad_each
from vln_tta_ros.policies.tokenizer import Tokenizer

_MOST_OBJECTS = 20
_PARTS = ("history", "seen", "objects")
Arrays = tuple[NDArray[np.generic], ...]


class Hamt(StagedPolicy):
    """The history-aware multimodal transformer: the parts that R2R and REVERIE share."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.embeddings = bert.TextEmbeddings(self.sizes)
        self.img_embeddings = layers.ObservationEmbeddings(self.sizes)
        self.hist_embeddings = layers.HistoryEmbeddings(self.sizes)
        self.encoder = layers.Encoder(self.sizes)
        self.next_action = bert.Head(self.sizes.width, self.sizes.width, dropout=True)

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, valid = self.token_batch(instructions)
        history = self.hist_embeddings.start().expand(len(ids), -1, -1)
        text = self.encoder(self.embeddings(ids), valid)
        return {"text": text, "real": valid, **_history(history)}

    def embed(self, state: State, situations: Sequence[Situation]) -> Embedded:
        inputs = [self._token_inputs(each.observation) for each in situations]
        (features, angles, kinds), valid = pad_each(inputs, self.device)
        marks = self.img_embeddings.nav_type_embedding(kinds) + self.embeddings.visual_mark
        seen, history = self.img_embeddings.embed(features, angles, marks), state["history"]
        tokens = state | {"seen": seen, "seen_real": valid}
        return Embedded(tokens, state, history[:, -1], masked_mean(seen, valid))

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        inputs = map(self._history_inputs, (each.observation for each in situations), actions)
        (views, angles, faced, chosen_angles), _ = pad_each(list(inputs), self.device)
        history = pending["history"]
        context = self.hist_embeddings.context(views, angles, history.shape[1] - 1)
        token = self.hist_embeddings.embed(faced, chosen_angles, context)
        return pending | _history(torch.cat([history, token[:, None]], 1))

    def attention_sites(self) -> list[str]:
        return self.sites_of("encoder.x_layers")

    def parameter_groups(self) -> dict[str, list[str]]:
        top, heads = (
            f"encoder.x_layers.{self.sizes.cross_layers - 1}.",
            ("next_action.", "ref_object."),
        )
        return self.groups_by_prefix(("embeddings.", "encoder.layer."), (top,), heads)

    def _token_inputs(self, observation: Observation) -> Arrays:
        features, directions, kinds = self.panorama_tokens(observation)
        return features, relative_angles(directions, observation.pose.heading), kinds

    def _history_inputs(self, observation: Observation, action: int) -> Arrays:
        vectors, pose = self.view_vectors(observation), observation.pose
        # R2R-Back's first STOP has no direction.
        chosen = relative_angles([b[:2] for b in observation.bearings[action:][:1]], pose.heading)
        return (
            vectors,
            relative_angles(list(map(view_angles, range(VIEW_COUNT))), pose.heading),
            # The authors pair the chosen candidate's angles with the view that was being faced.
            vectors[nearest_view(pose.heading, pose.elevation)],
            chosen.sum(0),
        )


class HamtR2r(Hamt):
    """HAMT for R2R.

    As in the authors' fine-tuning, no gradient reaches the text encoder or the history.
    """

    untrained: ClassVar[tuple[str, ...]] = (
        "word_embeddings",
        "position_embeddings",
        "embeddings.LayerNorm",
        "encoder.layer.",
        "hist_embeddings.",
    )
    has_fixed_past: ClassVar[bool] = True  # of the token types, only the visual one gets a gradient

    def begin(self, instructions: Sequence[Instruction]) -> State:
        with self._gradients_of_past():
            return super().begin(instructions)

    def trunk(self, tokens: State) -> State:
        (visual, valid), text = visual_tokens(tokens), text_of(tokens).unshared()
        for layer in list(self.encoder.x_layers)[:-1]:
            updated = layer.update_text(visual, valid, text)
            visual, text = layer(visual, valid, text), bert.Text(updated, text.valid)
        stem = {key: each for key, each in tokens.items() if key != "owners"}
        return stem | split_visual(visual, tokens) | {"text": text.tokens, "real": text.valid}

    def top(self, stem: State, situations: Sequence[Situation]) -> Top:
        *_, last = self.encoder.x_layers
        inputs = *visual_tokens(stem), text_of(stem).unshared()
        actions = last.of_rows(*inputs, self.action_rows(stem, situations))
        actions = actions * last.update_text(*inputs, slice(1))
        return Top(self.next_action(actions), actions)

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        with self._gradients_of_past():
            return super().advance(pending, situations, actions)

    def action_rows(self, stem: State, situations: Sequence[Situation]) -> slice:
        first = stem["history"].shape[1]
        return slice(first, first + max(len(each.actions) for each in situations))

    def _gradients_of_past(self) -> AbstractContextManager[object]:
        return torch.no_grad() if self.has_fixed_past else nullcontext()

    def _token_inputs(self, observation: Observation) -> Arrays:
        """A blank STOP token follows the candidates."""
        parts, index = super()._token_inputs(observation), len(observation.candidates)
        fills = 0, 0, STOP_OR_OBJECT
        return tuple(np.insert(p, index, f, axis=0) for p, f in zip(parts, fills, strict=True))


class HamtReverie(Hamt):
    """HAMT for REVERIE.

    As published, STOP's logit is the *index* of the best object, and so has no gradient.
    """

    untrained = (".lang_",)

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.obj_embeddings = layers.ObjectEmbeddings(self.sizes)
        self.ref_object = bert.Head(self.sizes.width, self.sizes.width, dropout=True)

    def embed(self, state: State, situations: Sequence[Situation]) -> Embedded:
        embedded = super().embed(state, situations)
        inputs = [self._object_inputs(each.observation) for each in situations]
        (features, angles, boxes), valid = pad_each(inputs, self.device)
        marks = self.img_embeddings.nav_type_embedding.weight[STOP_OR_OBJECT]
        marks = marks + self.embeddings.visual_mark + self.obj_embeddings.position(boxes)
        objects = self.obj_embeddings.embed(features, angles, marks)
        embedded.tokens.update(objects=objects, objects_real=valid)
        return embedded

    def trunk(self, tokens: State) -> State:
        visual, valid = visual_tokens(tokens)
        for layer in list(self.encoder.x_layers)[:-1]:
            visual = layer(visual, valid, text_of(tokens))
        return tokens | split_visual(visual, tokens)

    def top(self, stem: State, situations: Sequence[Situation]) -> Top:
        *_, last = self.encoder.x_layers
        (visual, valid), text = visual_tokens(stem), text_of(stem)
        is_stop, _ = pad([np.array(each.actions) == STOP for each in situations], self.device)
        first, count, end = stem["history"].shape[1], is_stop.shape[1], visual.shape[1]
        things = range(end - stem["objects"].shape[1], end)
        rows = last.of_rows(visual, valid, text, [0, *range(first, first + count), *things])
        past, views, objects = rows.split([1, count, len(things)], 1)
        object_logits = self.ref_object(objects * text.for_each_step(text.tokens[:, :1]))
        object_logits = object_logits.masked_fill(~stem["objects_real"], -torch.inf)
        stop_logit, actions = object_logits.argmax(1, keepdim=True).float(), views * past
        logits = torch.where(is_stop, stop_logit, self.next_action(actions))
        return Top(logits, actions, object_logits)

    def _object_inputs(self, observation: Observation) -> Arrays:
        objects = observation.objects[:_MOST_OBJECTS]
        parts = self.object_inputs(objects, observation.pose.heading)
        # A place without objects has one blank object, which takes part in attention.
        return parts if objects else tuple(np.zeros((1, p.shape[1]), np.float32) for p in parts)


def _history(tokens: Tensor) -> State:
    return {"history": tokens, "history_real": tokens.new_ones(tokens.shape[:2], dtype=torch.bool)}


def visual_tokens(tokens: State) -> tuple[Tensor, Tensor]:
    """Concatenate the history, view and object tokens, and their masks."""
    names = [name for name in _PARTS if name in tokens]
    visual, valid = (torch.cat([tokens[name + end] for name in names], 1) for end in ("", "_real"))
    return visual, valid


def split_visual(visual: Tensor, like: State) -> State:
    sizes = {name: like[name].shape[1] for name in _PARTS if name in like}
    return dict(zip(sizes, visual.split(list(sizes.values()), 1), strict=True))
