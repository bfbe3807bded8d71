"""The recurrent ViLBERT (Guhur et al., 2021) for REVERIE."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.personal.gates import Gates, PublishedModulator
from vln_tta_ros.policies.personal.parts import PersonalParts, fit_adapters, no_head_to_split
from vln_tta_ros.policies.policy import PolicyOutput, State, masked_mean, pad, pad_each
from vln_tta_ros.policies.recbert.model import ANGLES, RecurrentBert
from vln_tta_ros.policies.tokenizer import Tokenizer
from vln_tta_ros.policies.vilbert.layers import Trunk, VilbertSizes

_FEATURE_DROPOUT = 0.4
_MANY_CANDIDATES = 13  # the authors take their batch's most, which is useless in a batch of one


class StepInputs(NamedTuple):
    """A batch's inputs at one step, padded. Each row's last object is the blank one."""

    pose_angles: Tensor
    candidates: Tensor
    candidates_real: Tensor
    objects: Sequence[Tensor]
    """Their features, angles and boxes."""
    objects_real: Tensor
    statistics: Tensor


class Vilbert(RecurrentBert):
    """ViLBERT's agent. The logits are attention scores, and STOP's is that of the best object."""

    Sizes = VilbertSizes
    sizes: VilbertSizes

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        width = self.sizes.width
        self.vln_bert = Trunk(self.sizes)
        self.action_state_project = nn.Sequential(nn.Linear(width + ANGLES, width), nn.Tanh())
        self.action_LayerNorm = bert.layer_norm(width)

    def fit_personal_parts(self, parts: PersonalParts) -> None:
        if parts.split_head:
            raise no_head_to_split(self)
        sites, sizes = fit_adapters(self, parts), self.sizes
        self.personal = (
            Gates(sites, parts.gate)
            if parts.gate
            else PublishedModulator(sites, sizes.width, sizes.feature_width, parts.branch_width)
        )

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, valid = self.token_batch(instructions)
        text = self.vln_bert.encoder(self.vln_bert.embeddings(ids), valid)
        return {"text": text[:, 1:], "real": valid[:, 1:], "state": self.vln_bert.t_pooler(text)}

    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        observations, device = [each.observation for each in situations], self.device
        counts = [(len(s.observation.candidates), len(s.trail)) for s in situations]
        scale = torch.tensor([_MANY_CANDIDATES, self.config.max_steps], device=device)
        inputs = StepInputs(
            self.pose_angles(observations),
            *pad(list(map(self.candidate_inputs, observations)), device),
            *pad_each(list(map(self._with_blank_object, observations)), device),
            torch.tensor(counts, device=device) / scale,
        )
        return self.step(state, inputs)

    def step(self, state: State, inputs: StepInputs) -> PolicyOutput:
        """Score one step from its tensors."""
        trunk, real = self.vln_bert, inputs.candidates_real
        features, angles = inputs.candidates.split([self.feature_width, ANGLES], 2)
        features = functional.dropout(features, _FEATURE_DROPOUT, self.training)
        things, *layout = inputs.objects
        things = functional.dropout(things, _FEATURE_DROPOUT, self.training)
        query = self.action_state_project(torch.cat([state["state"], inputs.pose_angles], 1))
        views = trunk.scene_encoder(torch.cat([features, angles], 2))
        tokens = self.action_LayerNorm(query)[:, None], views, trunk.v_embeddings(things, *layout)
        visual = torch.cat(tokens, 1)
        valid = torch.cat([real.new_ones(len(real), 1), real, inputs.objects_real], 1)
        text, gates = bert.Text(state["text"], state["real"]), None
        if self.personal is not None:
            gates = self.personal.of(state["state"], masked_mean(features, real), inputs.statistics)
        with self.gated(gates):
            for connection, layer in zip(trunk.encoder.c_layer, trunk.encoder.v_layer, strict=True):
                crossed = connection(visual, valid, text)
                visual = layer(crossed, valid)
            scores = layer.attention.self.mean_scores(crossed[:, 0], crossed[:, 1:])
        moves, objects = scores.split([real.shape[1], inputs.objects_real.shape[1]], 1)
        objects = objects.masked_fill(~inputs.objects_real, -math.inf)
        stops = real.sum(1, keepdim=True), objects.amax(1, keepdim=True)
        logits = functional.pad(moves, (0, 1)).scatter(1, *stops)
        pending = state | {"state": trunk.v_pooler(visual)}
        summaries = state["state"], masked_mean(views, real)
        return PolicyOutput(logits, *summaries, crossed[:, 1:], pending, objects, gates)

    def attention_sites(self) -> list[str]:
        return [
            f"vln_bert.encoder.{site.format(layer)}"
            for layer in range(self.sizes.cross_layers)
            for site in ("c_layer.{}.visual_attention.att", "v_layer.{}.attention.self")
        ]

    def parameter_groups(self) -> dict[str, list[str]]:
        cross, last = (f"vln_bert.encoder.{s}_layer.{self.sizes.cross_layers - 1}." for s in "cv")
        head = f"{last}attention.self.query.", f"{last}attention.self.key."
        text = "vln_bert.embeddings.", "vln_bert.encoder.layer.", "vln_bert.t_pooler."
        return self.groups_by_prefix(text, (cross, last), head)

    def _with_blank_object(self, observation: Observation) -> list[NDArray[np.float32]]:
        parts = self.object_inputs(observation.objects, observation.pose.heading)
        return [np.pad(part, ((0, 1), (0, 0))) for part in parts]
