"""ViT-B/16 view features, computed as HAMT's and DUET's authors computed theirs."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.panorama import cut_views

_VIEW, _RESIZED, _CROP = (640, 480), (330, 248), (53, 12, 277, 236)
_PATCH, _TOKENS, _HEAD_WIDTH, _EPSILON = 16, 197, 64, 1e-6


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = max(width // _HEAD_WIDTH, 1)
        self.norm1, self.norm2 = nn.LayerNorm(width, _EPSILON), nn.LayerNorm(width, _EPSILON)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)}
        )

    def forward(self, tokens: Tensor) -> Tensor:
        stacked = self.attn["qkv"](self.norm1(tokens)).unflatten(2, (3, self.heads, -1))
        attended = functional.scaled_dot_product_attention(*stacked.permute(2, 0, 3, 1, 4))
        tokens = tokens + self.attn["proj"](attended.transpose(1, 2).flatten(2))
        hidden = functional.gelu(self.mlp["fc1"](self.norm2(tokens)))
        updated: Tensor = tokens + self.mlp["fc2"](hidden)
        return updated


class Vit(nn.Module):
    """Attribute names are timm's keys, which HAMT's end-to-end checkpoint has."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, _TOKENS, width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, _PATCH, _PATCH)})
        self.blocks = nn.Sequential(*(Block(width) for _ in range(depth)))
        self.norm = nn.LayerNorm(width, _EPSILON)

    @classmethod
    def shaped_like(cls, tensors: Mapping[str, Tensor]) -> "Vit":
        widths = [len(t) for name, t in tensors.items() if "norm" in name and t.dim()]
        depth = len({name.split(".")[1] for name in tensors if name.startswith("blocks.")})
        return cls(max(widths, key=widths.count, default=1), max(depth, 1))

    def forward(self, images: Tensor) -> Tensor:
        patches = self.patch_embed["proj"](images).flatten(2).mT
        tokens = torch.cat([self.cls_token.expand(len(images), -1, -1), patches], 1)
        features: Tensor = self.norm(self.blocks(tokens + self.pos_embed)[:, 0])
        return features

    @torch.no_grad()
    def encode(self, panorama: Pixels, heading: float) -> NDArray[np.float32]:
        crops = torch.from_numpy(crop_views(panorama, heading)).to(self.cls_token.device)
        images = crops.permute(0, 3, 1, 2).float() / 127.5 - 1
        return torch.cat([self(rows) for rows in images.split(12)]).cpu().numpy()


def crop_views(panorama: Pixels, heading: float) -> Pixels:
    """36 x 224 x 224 x 3. Pillow's bicubic filter antialiases, and OpenCV's does not."""
    views = map(Image.fromarray, cut_views(panorama, heading, *_VIEW))
    resized = (view.resize(_RESIZED, Image.Resampling.BICUBIC) for view in views)
    return np.stack([np.asarray(view.crop(_CROP)) for view in resized])
