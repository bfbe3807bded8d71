"""HAMT for R2R (Chen et al., 2021). Attribute names are the keys of the authors' checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT, angle_feature, nearest_view, view_angles
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.options import option
from vln_tta_ros.policies import bert
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.policy import Policy, Scores, State, pad
from vln_tta_ros.policies.tokenizer import Tokenizer

_ANGLE_WIDTH = 4
_OTHER_VIEW, _CANDIDATE, _STOP = range(3)


@dataclass(frozen=True)
class HamtSizes(bert.BertSizes):
    feature_width: int = option(768, "Length of a view's vector.", minimum=1)
    step_rows: int = option(100, "Rows of the step table.", minimum=1)
    text_layers: int = option(9, "Layers of the text encoder.", minimum=0)
    panorama_layers: int = option(2, "Layers of the history's panorama encoder.", minimum=0)
    cross_layers: int = option(4, "Cross-modal layers.", minimum=1)


class ViewEmbeddings(nn.Module):
    """What observation and history tokens have in common."""

    def __init__(self, sizes: HamtSizes) -> None:
        super().__init__()
        self.img_linear = nn.Linear(sizes.feature_width, sizes.width)
        self.ang_linear = nn.Linear(_ANGLE_WIDTH, sizes.width)
        self.img_layer_norm = bert.layer_norm(sizes.width)
        self.ang_layer_norm = bert.layer_norm(sizes.width)
        self.layer_norm = bert.layer_norm(sizes.width)

    def embed(self, features: Tensor, angles: Tensor, extra: Tensor) -> Tensor:
        image = self.img_layer_norm(self.img_linear(features))
        token: Tensor = self.layer_norm(
            image + self.ang_layer_norm(self.ang_linear(angles)) + extra
        )
        return token


class ObservationEmbeddings(ViewEmbeddings):
    def __init__(self, sizes: HamtSizes) -> None:
        super().__init__(sizes)
        self.nav_type_embedding = nn.Embedding(3, sizes.width)


class HistoryEmbeddings(ViewEmbeddings):
    def __init__(self, sizes: HamtSizes) -> None:
        super().__init__(sizes)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, sizes.width))
        self.position_embeddings = nn.Embedding(sizes.step_rows, sizes.width)
        self.type_embedding = nn.Embedding(1, sizes.width)
        self.pano_img_linear = nn.Linear(sizes.feature_width, sizes.width)
        self.pano_ang_linear = nn.Linear(_ANGLE_WIDTH, sizes.width)
        self.pano_img_layer_norm = bert.layer_norm(sizes.width)
        self.pano_ang_layer_norm = bert.layer_norm(sizes.width)
        self.pano_encoder = bert.BertStack(sizes, sizes.panorama_layers)

    def start(self) -> Tensor:
        token: Tensor = self.layer_norm(self.cls_token + self.type_embedding.weight)
        return token

    def context(self, features: Tensor, angles: Tensor, step: int) -> Tensor:
        views = self.pano_img_layer_norm(self.pano_img_linear(features))
        views = views + self.pano_ang_layer_norm(self.pano_ang_linear(angles))
        panorama: Tensor = self.pano_encoder(views).mean(1)
        return panorama + self.position_embeddings.weight[step] + self.type_embedding.weight


class Encoder(bert.BertStack):
    """The text layers, and beside them the cross layers."""

    def __init__(self, sizes: HamtSizes) -> None:
        super().__init__(sizes, sizes.text_layers)
        self.x_layers = nn.ModuleList(bert.CrossLayer(sizes) for _ in range(sizes.cross_layers))


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = (nn.Linear(width, width), nn.ReLU(), bert.layer_norm(width))
        self.net = nn.Sequential(*hidden, nn.Dropout(bert.DROPOUT), nn.Linear(width, 1))


class HamtPolicy(Policy):
    """As in the authors' fine-tuning, no gradient reaches the text encoder or the history."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        sizes = options.build_strictly(HamtSizes, config.network)
        if config.max_steps > sizes.step_rows or config.max_tokens > sizes.positions:
            raise InputError(
                f"This HAMT allows max_steps up to {sizes.step_rows} and max_tokens up to "
                f"{sizes.positions}. Lower them."
            )
        self.feature_width = sizes.feature_width
        self.embeddings = bert.TextEmbeddings(sizes)
        self.img_embeddings = ObservationEmbeddings(sizes)
        self.hist_embeddings = HistoryEmbeddings(sizes)
        self.encoder = Encoder(sizes)
        self.next_action = Head(sizes.width)

    @torch.no_grad()
    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, real = self.token_batch(instructions)
        history = self.hist_embeddings.start().expand(len(ids), -1, -1)
        return {"text": self.encoder(self.embeddings(ids), real), "real": real, "history": history}

    def score(self, state: State, situations: Sequence[Situation]) -> Scores:
        inputs = [self._token_inputs(each.observation) for each in situations]
        (features, real), (angles, _), (kinds, _) = (
            pad(part, self.device) for part in zip(*inputs, strict=True)
        )
        marks = self.img_embeddings.nav_type_embedding(kinds) + self.embeddings.visual_mark
        seen = self.img_embeddings.embed(features, angles, marks)
        history, text = state["history"], state["text"]
        visual = torch.cat([history, seen], 1)
        visual_real = torch.cat([real.new_ones(history.shape[:2]), real], 1)
        for layer in self.encoder.x_layers:
            visual, text = layer(visual, visual_real, text, state["real"])
        most_actions = max(len(each.actions) for each in situations)
        actions = visual[:, history.shape[1] :][:, :most_actions] * text[:, :1]
        summary = (seen * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        return Scores(
            self.next_action.net(actions)[..., 0], history[:, -1], summary, actions, state
        )

    @torch.no_grad()
    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        inputs = [
            self._history_inputs(each.observation, action)
            for each, action in zip(situations, actions, strict=True)
        ]
        views, angles, faced, chosen_angles = (
            pad(part, self.device)[0] for part in zip(*inputs, strict=True)
        )
        history = pending["history"]
        context = self.hist_embeddings.context(views, angles, history.shape[1] - 1)
        token = self.hist_embeddings.embed(faced, chosen_angles, context)
        return pending | {"history": torch.cat([history, token[:, None]], 1)}

    def attention_sites(self) -> list[str]:
        return [
            f"encoder.x_layers.{layer}.{site}"
            for layer in range(len(self.encoder.x_layers))
            for site in ("visual_attention.att", "visn_self_att.self")
        ]

    def parameter_groups(self) -> dict[str, list[str]]:
        top = f"encoder.x_layers.{len(self.encoder.x_layers) - 1}."
        return self.groups_by_prefix(("embeddings.", "encoder.layer."), (top,), ("next_action.",))

    def adaptable_parameters(self) -> dict[str, nn.Parameter]:
        trained = ("embeddings.token_type", "img_embeddings.", "encoder.x_layers.", "next_action.")
        return {name: value for name, value in self.named_parameters() if name.startswith(trained)}

    def _token_inputs(self, observation: Observation) -> tuple[NDArray[np.generic], ...]:
        """Features, angles and kinds: the candidates, STOP, then the views without a candidate."""
        vectors, taken = self.view_vectors(observation), list(observation.candidate_views)
        others = [view for view in range(VIEW_COUNT) if view not in taken]
        directions = [each[:2] for each in observation.bearings] + list(map(view_angles, others))
        return (
            np.insert(vectors[taken + others], len(taken), 0, axis=0),
            np.insert(_relative_angles(observation, directions), len(taken), 0, axis=0),
            np.array([_CANDIDATE] * len(taken) + [_STOP] + [_OTHER_VIEW] * len(others), np.int64),
        )

    def _history_inputs(
        self, observation: Observation, action: int
    ) -> tuple[NDArray[np.float32], ...]:
        vectors = self.view_vectors(observation)
        # The authors pair the chosen candidate's angles with the view that the agent was facing.
        faced = nearest_view(observation.pose.heading, observation.pose.elevation)
        return (
            vectors,
            _relative_angles(observation, list(map(view_angles, range(VIEW_COUNT)))),
            vectors[faced],
            _relative_angles(observation, [observation.bearings[action][:2]])[0],
        )


def _relative_angles(
    observation: Observation, directions: Sequence[tuple[float, float]]
) -> NDArray[np.float32]:
    """Headings are relative to the agent's; elevations stay absolute."""
    own = observation.pose.heading
    return np.array([angle_feature(h - own, e) for h, e in directions], np.float32)
