"""ViT-B/16 view features, computed as HAMT's and DUET's authors computed theirs."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.encoders.transformer_block import LAYER_NORM_EPSILON, Block
from vln_tta_ros.perception.encoders.vit.crops import crop_on_host
from vln_tta_ros.perception.encoders.vit.token_merging import merge, tokens_kept
from vln_tta_ros.policies.layers.bert import Layers

_CPU_BATCH = 6
_PATCH, _TOKENS, _HEAD_WIDTH = 16, 197, 64


class Vit(nn.Module):
    """A Vision Transformer with 16-pixel patches.

    Attribute names are timm's keys, which HAMT's end-to-end checkpoint has.
    """

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, _TOKENS, width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, _PATCH, _PATCH)})
        heads = max(width // _HEAD_WIDTH, 1)
        self.blocks = Layers(Block(width, heads, 4 * width) for _ in range(depth))
        self.norm = nn.LayerNorm(width, LAYER_NORM_EPSILON)

    @classmethod
    def shaped_like(cls, tensors: Mapping[str, Tensor]) -> "Vit":
        widths = [len(t) for name, t in tensors.items() if "norm" in name and t.dim()]
        depth = len({name.split(".")[1] for name in tensors if name.startswith("blocks.")})
        return cls(max(widths, key=widths.count, default=1), max(depth, 1))

    def forward(self, images: Tensor, merging: bool = False) -> Tensor:
        """Map images of [batch, 3, 224, 224] to [batch, width]. `merging` is fast and inexact."""
        patches = self.patch_embed["proj"](images).flatten(2).mT
        tokens = torch.cat([self.cls_token.expand(len(images), -1, -1), patches], 1)
        tokens, sizes, depth = tokens + self.pos_embed, None, len(self.blocks)
        *blocks, last = self.blocks
        for number, block in enumerate(blocks):
            tokens, queries, keys = block.attend(tokens, sizes)
            if merging and (kept := tokens_kept(_TOKENS, number, depth)) < tokens.shape[1]:
                sizes = tokens.new_ones(tokens.shape[:2]) if sizes is None else sizes
                # Early on, the class token's attention says little of what it will need.
                class_attention = (
                    _class_attention(queries, keys, sizes) if 2 * number >= depth else None
                )
                tokens, sizes = merge(
                    tokens, sizes, keys.transpose(1, 2).flatten(2), class_attention, kept
                )
            tokens = block.feed_forward(tokens)
        features: Tensor = self.norm(last.feed_forward(last.attend(tokens, sizes, 1)[0])[:, 0])
        return features

    @torch.no_grad()
    def encode(
        self, panorama: Pixels, heading: float, merging: bool = False
    ) -> NDArray[np.float32]:
        images = scaled(crop_on_host(panorama, heading, self.cls_token.device)).to(self.cls_token)
        batches = images.split(_CPU_BATCH if images.is_cpu else len(images))
        return torch.cat([self(each, merging) for each in batches]).float().cpu().numpy()


def scaled(crops: Tensor) -> Tensor:
    return crops / 127.5 - 1


def _class_attention(queries: Tensor, keys: Tensor, sizes: Tensor) -> Tensor:
    scores = (queries[:, :, :1] @ keys.mT)[:, :, 0] / math.sqrt(keys.shape[3])
    return (scores + sizes.log()[:, None]).softmax(2).mean(1)
