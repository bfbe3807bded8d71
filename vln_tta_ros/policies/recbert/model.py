"""RecBERT (Hong et al., 2021), in its PREVALENT variant, for R2R."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.transformer import ANGLE_WIDTH, TransformerPolicy, relative_angles
from vln_tta_ros.policies.policy import PolicyOutput, State, masked_mean, pad
from vln_tta_ros.policies.tokenizer import Tokenizer

_ANGLE_REPEATS = 32
ANGLES = ANGLE_WIDTH * _ANGLE_REPEATS


class Pooler(nn.Module):
    """BERT's pooler: a projection of the first token."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.tanh(self.dense(tokens[:, 0]))


class VisionEncoder(nn.Module):
    """Projects a view's features and angles to a token."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.visn_fc = nn.Linear(sizes.feature_width + ANGLES, sizes.width)
        self.visn_layer_norm = bert.layer_norm(sizes.width)

    def forward(self, inputs: Tensor) -> Tensor:
        tokens: Tensor = self.visn_layer_norm(self.visn_fc(inputs))
        return tokens


class Trunk(nn.Module):
    """RecBERT's embeddings, text layers and cross-modal layers."""

    def __init__(self, sizes: bert.BertSizes) -> None:
        super().__init__()
        self.embeddings = bert.TextEmbeddings(sizes)
        self.pooler = Pooler(sizes.width)
        self.lalayer = nn.ModuleList(bert.BertLayer(sizes) for _ in range(sizes.text_layers))
        self.addlayer = bert.Layers(bert.CrossLayer(sizes) for _ in range(sizes.cross_layers))
        self.vision_encoder = VisionEncoder(sizes)


class RecurrentBert(TransformerPolicy):
    """What RecBERT and ViLBERT share: their tokens, their inputs, and a state of one token."""

    key_prefix = ""

    def token_ids(self, instruction: Instruction) -> list[int]:
        """Tokenise and truncate, keeping the closing token."""
        *opening, closing = self.tokenizer.encode(instruction)
        return [*opening[: max(self.token_limit(instruction) - 1, 1)], closing]

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        return pending

    def pose_angles(self, observations: Sequence[Observation]) -> Tensor:
        """Return the agents' orientations in the world, and not relative to anything."""
        poses = relative_angles([(o.pose.heading, o.pose.elevation) for o in observations], 0.0)
        return torch.from_numpy(np.tile(poses, _ANGLE_REPEATS)).to(self.device)

    def candidate_inputs(self, observation: Observation) -> NDArray[np.float32]:
        angles = relative_angles([b[:2] for b in observation.bearings], observation.pose.heading)
        features = self.view_vectors(observation)[list(observation.candidate_views)]
        return np.hstack([features, np.tile(angles, _ANGLE_REPEATS)])


class RecBert(RecurrentBert):
    """The recurrent VLN BERT.

    It has no action head: the logits are the last layer's attention scores.
    """

    untrained = (".lang_", "img_projection.", "cand_LayerNorm.")

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        width = self.sizes.width
        self.vln_bert = Trunk(self.sizes)
        self.action_state_project = nn.Sequential(nn.Linear(width + ANGLES, width), nn.Tanh())
        self.state_proj = nn.Linear(2 * width, width)
        self.img_projection = nn.Linear(self.feature_width + ANGLES, width)
        self.action_LayerNorm, self.state_LayerNorm = bert.layer_norm(width), bert.layer_norm(width)
        self.vis_lang_LayerNorm, self.cand_LayerNorm = (
            bert.layer_norm(width),
            bert.layer_norm(width),
        )

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, valid = self.token_batch(instructions)
        text = self.vln_bert.embeddings(ids)
        for layer in self.vln_bert.lalayer:
            text = layer(text, valid)
        return {"text": text[:, 1:], "real": valid[:, 1:], "state": self.vln_bert.pooler(text)}

    def score(self, state: State, situations: Sequence[Situation]) -> PolicyOutput:
        observations, text, text_valid = (
            [s.observation for s in situations],
            state["text"],
            state["real"],
        )
        angles = self.pose_angles(observations)
        query = self.action_state_project(torch.cat([state["state"], angles], 1))
        inputs, valid = pad(list(map(self._action_inputs, observations)), self.device)
        views = self.vln_bert.vision_encoder(inputs)
        visual = torch.cat([self.action_LayerNorm(query)[:, None], views], 1)
        visual_valid = torch.cat([valid.new_ones(len(valid), 1), valid], 1)
        *lower, last = self.vln_bert.addlayer
        summaries = state["state"], masked_mean(views, valid)
        with self.gated(gates := self.step_gates(*summaries, situations)):
            for layer in lower:
                visual = layer(visual, visual_valid, bert.Text(text, text_valid))
            word_scores = last.visual_attention.att.mean_scores(visual[:, 0], text)
            crossed = last.visual_attention(visual, bert.Text(text, text_valid))
            logits = last.visn_self_att.self.mean_scores(crossed[:, 0], crossed[:, 1:])
            pooled = self.vln_bert.pooler(last.mix(crossed, visual_valid))
        match = _weighted(word_scores, text, text_valid) * _weighted(logits, views, valid)
        updated = self.state_proj(torch.cat([pooled, self.vis_lang_LayerNorm(match)], 1))
        pending = state | {"state": self.state_LayerNorm(updated)}
        return PolicyOutput(logits, *summaries, crossed[:, 1:], pending, gates=gates)

    def attention_sites(self) -> list[str]:
        return self.sites_of("vln_bert.addlayer")

    def parameter_groups(self) -> dict[str, list[str]]:
        last = f"vln_bert.addlayer.{self.sizes.cross_layers - 1}."
        head = (f"{last}visn_self_att.self.query.", f"{last}visn_self_att.self.key.")
        return self.groups_by_prefix(("vln_bert.embeddings.", "vln_bert.lalayer."), (last,), head)

    def _action_inputs(self, observation: Observation) -> NDArray[np.float32]:
        """A row for each candidate, and a blank one for STOP."""
        return np.pad(self.candidate_inputs(observation), ((0, 1), (0, 0)))


def _weighted(scores: Tensor, tokens: Tensor, valid: Tensor) -> Tensor:
    return (scores.masked_fill(~valid, -math.inf).softmax(1)[:, None] @ tokens)[:, 0]
