"""HAMT (Chen et al., 2021), for R2R and for REVERIE."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COUNT, nearest_view, view_angles
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.policies import bert, hamt_layers
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.policy import Scores, State, masked_mean, pad, pad_each
from vln_tta_ros.policies.tokenizer import Tokenizer
from vln_tta_ros.policies.transformer import (
    STOP_OR_OBJECT,
    VIEW_HEIGHT,
    VIEW_WIDTH,
    TransformerPolicy,
    relative_angles,
)

_MOST_OBJECTS = 20
Arrays = tuple[NDArray[np.generic], ...]


class Hamt(TransformerPolicy):
    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.embeddings = bert.TextEmbeddings(self.sizes)
        self.img_embeddings = hamt_layers.ObservationEmbeddings(self.sizes)
        self.hist_embeddings = hamt_layers.HistoryEmbeddings(self.sizes)
        self.encoder = hamt_layers.Encoder(self.sizes)
        self.next_action = bert.Head(self.sizes.width, self.sizes.width, dropout=True)

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, real = self.token_batch(instructions)
        history = self.hist_embeddings.start().expand(len(ids), -1, -1)
        return {"text": self.encoder(self.embeddings(ids), real), "real": real, "history": history}

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        inputs = map(self._history_inputs, (each.observation for each in situations), actions)
        (views, angles, faced, chosen_angles), _ = pad_each(list(inputs), self.device)
        history = pending["history"]
        context = self.hist_embeddings.context(views, angles, history.shape[1] - 1)
        token = self.hist_embeddings.embed(faced, chosen_angles, context)
        return pending | {"history": torch.cat([history, token[:, None]], 1)}

    def attention_sites(self) -> list[str]:
        return self.sites_of("encoder.x_layers")

    def parameter_groups(self) -> dict[str, list[str]]:
        top, heads = (
            f"encoder.x_layers.{self.sizes.cross_layers - 1}.",
            ("next_action.", "ref_object."),
        )
        return self.groups_by_prefix(("embeddings.", "encoder.layer."), (top,), heads)

    def _observe(self, situations: Sequence[Situation]) -> tuple[Tensor, Tensor]:
        inputs = [self._token_inputs(each.observation) for each in situations]
        (features, angles, kinds), real = pad_each(inputs, self.device)
        marks = self.img_embeddings.nav_type_embedding(kinds) + self.embeddings.visual_mark
        return self.img_embeddings.embed(features, angles, marks), real

    def _token_inputs(self, observation: Observation) -> Arrays:
        features, directions, kinds = self.panorama_tokens(observation)
        return features, relative_angles(directions, observation.pose.heading), kinds

    def _history_inputs(self, observation: Observation, action: int) -> Arrays:
        vectors, pose = self.view_vectors(observation), observation.pose
        return (
            vectors,
            relative_angles(list(map(view_angles, range(VIEW_COUNT))), pose.heading),
            # The authors pair the chosen candidate's angles with the view that was being faced.
            vectors[nearest_view(pose.heading, pose.elevation)],
            relative_angles([observation.bearings[action][:2]], pose.heading)[0],
        )


class HamtR2r(Hamt):
    """As in the authors' fine-tuning, no gradient reaches the text encoder or the history."""

    untrained = (
        "word_embeddings",
        "position_embeddings",
        "embeddings.LayerNorm",
        "encoder.layer.",
        "hist_embeddings.",
    )

    @torch.no_grad()
    def begin(self, instructions: Sequence[Instruction]) -> State:
        return super().begin(instructions)

    def score(self, state: State, situations: Sequence[Situation]) -> Scores:
        seen, real = self._observe(situations)
        history, text = state["history"], state["text"]
        visual = torch.cat([history, seen], 1)
        visual_real = torch.cat([real.new_ones(history.shape[:2]), real], 1)
        summaries = history[:, -1], masked_mean(seen, real)
        with self.gated(gates := self.step_gates(*summaries, situations)):
            for layer in self.encoder.x_layers:
                inputs = visual, visual_real, text, state["real"]
                visual, text = layer(*inputs), layer.update_text(*inputs)
        most_actions = max(len(each.actions) for each in situations)
        actions = visual[:, history.shape[1] :][:, :most_actions] * text[:, :1]
        return Scores(self.next_action(actions), *summaries, actions, state, gates=gates)

    @torch.no_grad()
    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        return super().advance(pending, situations, actions)

    def _token_inputs(self, observation: Observation) -> Arrays:
        """A blank STOP token follows the candidates."""
        parts, index = super()._token_inputs(observation), len(observation.candidates)
        fills = 0, 0, STOP_OR_OBJECT
        return tuple(np.insert(p, index, f, axis=0) for p, f in zip(parts, fills, strict=True))


class HamtReverie(Hamt):
    """As published, STOP's logit is the *index* of the best object, and so has no gradient."""

    untrained = (".lang_",)

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.obj_embeddings = hamt_layers.ObjectEmbeddings(self.sizes)
        self.ref_object = bert.Head(self.sizes.width, self.sizes.width, dropout=True)

    def score(self, state: State, situations: Sequence[Situation]) -> Scores:
        seen, real = self._observe(situations)
        inputs = [self._object_inputs(each.observation) for each in situations]
        (features, angles, boxes), real_objects = pad_each(inputs, self.device)
        marks = self.img_embeddings.nav_type_embedding.weight[STOP_OR_OBJECT]
        marks = marks + self.embeddings.visual_mark + self.obj_embeddings.position(boxes)
        history, text = state["history"], state["text"]
        parts = [history, seen, self.obj_embeddings.embed(features, angles, marks)]
        visual = torch.cat(parts, 1)
        visual_real = torch.cat([real.new_ones(history.shape[:2]), real, real_objects], 1)
        summaries = history[:, -1], masked_mean(seen, real)
        with self.gated(gates := self.step_gates(*summaries, situations)):
            for layer in self.encoder.x_layers:
                visual = layer(visual, visual_real, text, state["real"])
        past, views, objects = visual.split([part.shape[1] for part in parts], 1)
        object_logits = self.ref_object(objects * text[:, :1]).masked_fill(
            ~real_objects, -torch.inf
        )
        is_stop, _ = pad([np.array(each.actions) == STOP for each in situations], self.device)
        actions = views[:, : is_stop.shape[1]] * past[:, :1]
        stop_logit = object_logits.argmax(1, keepdim=True).float()
        logits = torch.where(is_stop, stop_logit, self.next_action(actions))
        return Scores(logits, *summaries, actions, state, object_logits, gates)

    def _object_inputs(self, observation: Observation) -> Arrays:
        objects = observation.objects[:_MOST_OBJECTS]
        x, y, width, height = np.array([each.box for each in objects]).reshape(-1, 4).T
        corners = np.stack([x, y, x + width, y + height], 1) / ([VIEW_WIDTH, VIEW_HEIGHT] * 2)
        area = width * height / (VIEW_WIDTH * VIEW_HEIGHT)
        parts = (
            self.object_vectors(objects),
            relative_angles([(o.heading, o.elevation) for o in objects], observation.pose.heading),
            np.column_stack([corners, area]).astype(np.float32),
        )
        # A place without objects has one blank object, which takes part in attention.
        return parts if objects else tuple(np.zeros((1, p.shape[1]), np.float32) for p in parts)
