"""Linear layers through torch's private oneDNN operators, which beat MKL on an AMD CPU.

All use of those operators is here. If a torch lacks them, `AVAILABLE` is false, and callers fall
back to `nn.Linear`.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

AVAILABLE = all(
    hasattr(torch.ops.mkldnn, name) for name in ("_linear_pointwise", "_reorder_linear_weight")
)
TYPICAL_ROWS = 40
# Kept outside the layers, because a layer with a packed tensor in it could not be copied.
_packed: "WeakKeyDictionary[nn.Linear, tuple[tuple[int, int], Tensor]]" = WeakKeyDictionary()


def infer(layer: nn.Linear, tokens: Tensor) -> Tensor:
    """Apply a layer without gradients. Frozen weights stay packed, as a second copy."""
    weight: Tensor = layer.weight
    if not weight.requires_grad:
        version = weight.data_ptr(), weight._version
        if layer not in _packed or _packed[layer][0] != version:
            _packed[layer] = version, torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)
        weight = _packed[layer][1]
    return _product(tokens, weight, layer.bias)


def with_gradients(layer: nn.Linear, tokens: Tensor) -> Tensor:
    apply: Callable[..., Tensor] = _OneDnnProduct.apply
    return apply(tokens, layer.weight, layer.bias)


class _OneDnnProduct(torch.autograd.Function):
    """Works on dense tensors, because the copies of `to_mkldnn` would cancel the gain."""

    @staticmethod
    def forward(context: Any, tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(tokens, weight)
        return _product(tokens, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (tokens, weight), needed = context.saved_tensors, context.needs_input_grad
        rows = gradient.flatten(0, -2)
        return (
            _product(gradient, weight.T, None) if needed[0] else None,
            rows.T @ tokens.flatten(0, -2) if needed[1] else None,
            rows.sum(0) if needed[2] else None,
        )


def _product(tokens: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(tokens, weight, bias, "none", [], "")
    return product
