"""The one attention module that all policies share, and a building's own adapter for it."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.inference.linear import Linear, skipping_padding


class Adapter(nn.Module):
    """FedNASP's SPI: a building's additions to the queries, keys and values. They start at zero."""

    def __init__(
        self, width: int, bottleneck: int, reads_itself: bool, queries: bool, memory_width: int = 0
    ) -> None:
        super().__init__()
        self.down = nn.Linear(memory_width or width, bottleneck)
        self.up = nn.Linear(bottleneck, 2 * width)
        self.query_up = nn.Linear(bottleneck, width) if queries else None
        # In cross-attention the queries come from other tokens, which need their own bottleneck.
        self.query_down = nn.Linear(width, bottleneck) if queries and not reads_itself else None
        for name, parameter in self.named_parameters():
            nn.init.normal_(parameter, std=0.02 if name.endswith("down.weight") else 0.0)

    def randomise(self) -> None:
        """Start as strong as the authors' adapters do at a width of 1,024."""
        down = 0.64 / math.sqrt(self.down.in_features)
        for name, parameter in self.named_parameters():
            if name.endswith("weight"):
                nn.init.normal_(parameter, std=down if name.endswith("down.weight") else 0.02)

    def for_queries(self, tokens: Tensor) -> Tensor | None:
        if self.query_up is None:
            return None
        shift: Tensor = self.query_up(torch.tanh((self.query_down or self.down)(tokens)))
        return shift

    def for_memory(self, memory: Tensor) -> tuple[Tensor, ...]:
        shifts: Tensor = self.up(torch.tanh(self.down(memory)))
        return shifts.chunk(2, -1)


class Attention(nn.Module):
    """Multi-head query-key-value attention, without an output projection."""

    def __init__(
        self, width: int, heads: int, reads_itself: bool = False, memory_width: int = 0
    ) -> None:
        super().__init__()
        if heads < 1 or width % heads:
            raise InputError(f"A width of {width} does not divide into {heads} attention heads.")
        self.heads, self.width, self.reads_itself = heads, width, reads_itself
        self._scale = 1 / math.sqrt(width // heads)
        self.query = Linear(width, width)
        self.key = Linear(memory_width or width, width)
        self.value = Linear(memory_width or width, width)
        self.personal: Adapter | None = None
        self.gate: Tensor | None = None
        """Batch x (1 or queries) x 1, while a step runs. Without it the adapter adds nothing."""

    def forward(
        self,
        tokens: Tensor,
        memory: Tensor,
        valid: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Tensor:
        """Attend from [batch, tokens, width] to [batch, memory, width].

        `valid`, of [batch, memory], is false for padding. `bias` adds to every head's scores.
        """
        return self.attend(tokens, *self.project(memory), valid, bias)

    def project(self, memory: Tensor, valid: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return keys and values for `attend`, with an adapter's ungated shifts appended."""
        keys, values = (skipping_padding(each, memory, valid) for each in (self.key, self.value))
        if self.personal is None:
            return keys, values
        key_shift, value_shift = self.personal.for_memory(memory)
        return self._side_by_side(keys, key_shift), self._side_by_side(values, value_shift)

    def attend(
        self,
        tokens: Tensor,
        keys: Tensor,
        values: Tensor,
        valid: Tensor | None,
        bias: Tensor | None = None,
        valid_tokens: Tensor | None = None,
    ) -> Tensor:
        """Attend to keys and values from `project`, so a fixed memory is projected only once."""
        visible = None if valid is None else valid[:, None, None, :]
        if bias is not None:
            visible = (
                bias[:, None]
                if visible is None
                else bias[:, None].masked_fill(~visible, -torch.inf)
            )
        queries, keys, values = map(
            self._split, (self._queries(tokens, valid_tokens), keys, values)
        )
        attended = functional.scaled_dot_product_attention(
            queries, keys, values, visible, scale=self._scale
        ).transpose(1, 2)
        if self.personal is not None:
            attended, shift = attended.chunk(2, 3)
            if self.gate is not None:
                attended = attended.addcmul(self.gate[..., None], shift)
        return attended.flatten(2)

    def attend_few(self, tokens: Tensor, memory: Tensor, valid: Tensor) -> Tensor:
        """As `forward`. It projects the few queries, in place of all keys and values."""
        if self.personal is not None or 3 * tokens.shape[1] > memory.shape[1]:
            return self.forward(tokens, memory, valid)
        (key, key_bias), (value, value_bias) = (
            (each.weight.view(self.heads, -1, self.width), each.bias.view(self.heads, -1))
            for each in (self.key, self.value)
        )
        queries = self._scale * self.query(tokens).unflatten(2, (self.heads, -1))
        scores = torch.einsum("bqhd,hdw->bqhw", queries, key).flatten(1, 2) @ memory.mT
        scores = scores + (queries * key_bias).sum(3).flatten(1)[..., None]
        read = scores.masked_fill(~valid[:, None], -torch.inf).softmax(2) @ memory
        attended = torch.einsum("bqhw,hdw->bqhd", read.unflatten(1, (-1, self.heads)), value)
        return (attended + value_bias).flatten(2)

    def mean_scores(self, token: Tensor, memory: Tensor) -> Tensor:
        """One token's scores before the softmax, averaged over the heads: batch x memory."""
        keys = self.key(memory) if self.personal is None else self.project(memory)[0]
        queries = self._split(self._queries(token[:, None]))
        return (queries @ self._split(keys).mT).mean(1)[:, 0] * self._scale

    def _queries(self, tokens: Tensor, valid: Tensor | None = None) -> Tensor:
        # q (K + g dK) is [q, g q] [K, dK]: so the keys serve every step, whatever its gate.
        queries = skipping_padding(self.query, tokens, valid)
        if self.personal is None:
            return queries
        if self.gate is None:
            return self._side_by_side(queries, torch.zeros_like(queries))
        if (shift := self.personal.for_queries(tokens)) is not None:
            queries = queries.addcmul(self.gate, shift)
        return self._side_by_side(queries, self.gate * queries)

    def _side_by_side(self, first: Tensor, second: Tensor) -> Tensor:
        """Concatenate two tensors within each head."""
        halves = [torch.unflatten(each, 2, (self.heads, -1)) for each in (first, second)]
        return torch.cat(halves, 3).flatten(2)

    def _split(self, tokens: Tensor) -> Tensor:
        return torch.unflatten(tokens, 2, (self.heads, -1)).transpose(1, 2)
