"""Merging a ViT's tokens that look alike (after Bolya et al., 2023), to save later blocks work."""

import torch
from torch import Tensor
from torch.nn import functional

_KEPT = (1.0, 1.0, 1.0, 0.965, 0.93, 0.89, 0.84, 0.76, 0.66, 0.51, 0.3, 0.3)
"""The share of the tokens that is left after each twelfth of the blocks."""


def tokens_kept(tokens: int, block: int, depth: int) -> int:
    return round(tokens * _KEPT[len(_KEPT) * block // depth])


def merge(
    tokens: Tensor, sizes: Tensor, keys: Tensor, class_attention: Tensor | None, kept: int
) -> tuple[Tensor, Tensor]:
    """Merge even tokens into their most similar odd token, cheapest first. Token 0 stays.

    `sizes` counts each token's patches, and `class_attention` is the class token's attention to it.
    """
    directions = functional.normalize(keys, dim=2)
    similarity, partners = (directions[:, ::2] @ directions[:, 1::2].mT).max(2)
    own, other = sizes[:, ::2], sizes[:, 1::2].gather(1, partners)
    costs = (1 - similarity) * (own * other / (own + other)).sqrt()
    if class_attention is not None:
        costs *= class_attention[:, ::2].sqrt()
    costs[:, 0] = torch.inf
    order, count = costs.argsort(1), min(tokens.shape[1] - kept, costs.shape[1] - 1)
    leaving, staying = order[:, :count], order[:, count:].sort(1).values
    sums = torch.cat([tokens * sizes[..., None], sizes[..., None]], 2)
    even, odd = sums[:, ::2], sums[:, 1::2]

    def wide(index: Tensor) -> Tensor:
        return index[..., None].expand(-1, -1, sums.shape[2])

    odd = odd.scatter_add(1, wide(partners.gather(1, leaving)), even.gather(1, wide(leaving)))
    sums = torch.cat([even.gather(1, wide(staying)), odd], 1)
    return sums[..., :-1] / sums[..., -1:], sums[..., -1]
