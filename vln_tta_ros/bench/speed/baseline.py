"""The baseline: the straightforward way to each result, in eager float32."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.methods.eam import Eam
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.geometry import VIEW_COUNT, view_angles
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera import panorama
from vln_tta_ros.perception.encoders.vit import crops
from vln_tta_ros.perception.encoders.vit.model import scaled
from vln_tta_ros.policies.duet.layers import PanoramaLayer
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.policy import Policy, as_table


class _WholeLayer(bert.CrossLayer):
    """Computes every token, needed or not."""

    def of_rows(self, visual: Tensor, valid: Tensor, text: bert.Text, rows: bert.Rows) -> Tensor:
        return self.forward(visual, valid, text)[:, rows]

    def update_text(
        self, visual: Tensor, valid: Tensor, text: bert.Text, rows: bert.Rows | None = None
    ) -> Tensor:
        return super().update_text(visual, valid, text)[:, rows or slice(None)]


class _PlainPanoramaLayer(PanoramaLayer):
    """Uses torch's own attention."""

    def attend(self, tokens: Tensor, valid: Tensor) -> Tensor:
        read: Tensor = self.self_attn(tokens, tokens, tokens, ~valid, need_weights=False)[0]
        return read


def in_full(policy: Policy) -> Policy:
    """Remove a policy's shortcuts. Its others need inference mode, which the baseline avoids."""
    for module in policy.modules():
        if isinstance(module, bert.VisualLayer):
            module.__class__ = _WholeLayer
        if isinstance(module, PanoramaLayer):
            module.__class__ = _PlainPanoramaLayer
        if isinstance(module, torch.nn.Linear):
            module.__class__ = torch.nn.Linear
    return policy


@torch.no_grad()
def walk(branches: Branches, episode: Episode) -> list[list[Tensor]]:
    """Both branches' logits at each step. Each encodes the text once."""
    both = (policy.rescore([episode])[0] for policy in (branches.frozen, branches.auxiliary))
    return list(map(list, zip(*both, strict=True)))


def eam_loss(eam: Eam, episodes: Sequence[Episode], passing: Tensor | None = None) -> Tensor:
    """Return EAM's loss with both branches run on every step. `passing` replaces the gate."""
    with torch.no_grad():
        frozen = as_table(eam.branches.frozen.rescore(episodes))
    auxiliary = as_table(eam.branches.auxiliary.rescore(episodes))
    own, passing = auxiliary.detach(), eam.confident(frozen) if passing is None else passing
    combined = torch.where(eam.confident(own)[:, None], (frozen + own) / 2, frozen)
    return functional.cross_entropy(auxiliary[passing], combined[passing].argmax(1))


def crop_views(picture: Pixels, heading: float) -> Pixels:
    """Project, resize and crop each view on its own."""
    views = []
    for turn, pitch in map(view_angles, range(VIEW_COUNT)):
        turns, elevations = panorama.view_rays(*crops.VIEW, pitch)
        view = Image.fromarray(panorama.sample(picture, turns + turn - heading, elevations))
        views.append(view.resize(crops.RESIZED, Image.Resampling.BICUBIC).crop(crops.CROP))
    return np.stack(list(map(np.asarray, views)))


@torch.no_grad()
def encode(model: Any, picture: Pixels, heading: float) -> NDArray[np.float32]:
    """Encode a panorama with a `ViTModel` of transformers."""
    views = torch.from_numpy(crop_views(picture, heading)).to(model.device)
    images = scaled(views.permute(0, 3, 1, 2).float())
    batches = images.split(6 if images.is_cpu else VIEW_COUNT)  # as we do
    return torch.cat([model(each).last_hidden_state[:, 0] for each in batches]).cpu().numpy()
