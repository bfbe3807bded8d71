"""The one attention module that all policies share."""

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

    def forward(self, tokens: Tensor, memory: Tensor, real: Tensor | None = None) -> Tensor:
        """`real` is batch x memory, and false for padding."""
        return self.attend(tokens, self.key(memory), self.value(memory), real)

    def attend(self, tokens: Tensor, keys: Tensor, values: Tensor, real: Tensor | None) -> Tensor:
        """For a memory that does not change, and so is projected only once."""
        visible = None if real is None else real[:, None, None, :]
        queries, keys, values = map(self._split, (self.query(tokens), keys, values))
        attended = functional.scaled_dot_product_attention(queries, keys, values, visible)
        return attended.transpose(1, 2).flatten(2)

    def _split(self, tokens: Tensor) -> Tensor:
        return torch.unflatten(tokens, 2, (self.heads, -1)).transpose(1, 2)
