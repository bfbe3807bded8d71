"""The one attention module that all policies share."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.errors import InputError


class Attention(nn.Module):
    """Multi-head query-key-value attention, without an output projection."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        if heads < 1 or width % heads:
            raise InputError(f"A width of {width} does not divide into {heads} attention heads.")
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)

    def forward(
        self, tokens: Tensor, memory: Tensor, real: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """`real` is batch x memory, and false for padding. `bias` adds to every head's scores."""
        return self.attend(tokens, self.key(memory), self.value(memory), real, bias)

    def attend(
        self,
        tokens: Tensor,
        keys: Tensor,
        values: Tensor,
        real: Tensor | None,
        bias: Tensor | None = None,
    ) -> Tensor:
        """For a memory that does not change, and so is projected only once."""
        visible = None if real is None else real[:, None, None, :]
        if bias is not None:
            visible = (
                bias[:, None]
                if visible is None
                else bias[:, None].masked_fill(~visible, -torch.inf)
            )
        queries, keys, values = map(self._split, (self.query(tokens), keys, values))
        attended = functional.scaled_dot_product_attention(queries, keys, values, visible)
        return attended.transpose(1, 2).flatten(2)

    def mean_scores(self, token: Tensor, memory: Tensor) -> Tensor:
        """One token's scores before the softmax, averaged over the heads: batch x memory."""
        queries, keys = self._split(self.query(token)[:, None]), self._split(self.key(memory))
        return (queries @ keys.mT).mean(1)[:, 0] / math.sqrt(keys.shape[3])

    def _split(self, tokens: Tensor) -> Tensor:
        return torch.unflatten(tokens, 2, (self.heads, -1)).transpose(1, 2)
