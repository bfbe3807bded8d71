"""A linear layer that is quick on a CPU, above all on the few tokens of a robot's one step.

MKL spends most of such a product on packing the weights. On Intel it does not if they are its left
factor. On AMD oneDNN is quicker, and keeps frozen weights packed, at the price of a second copy.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from vln_tta_ros.core.system import cpu_has

_ROWS_FOR_LEFT_FACTOR, _USUAL_ROWS, _LARGE = range(7, 49), 40, 512
_LEFT_FACTOR = cpu_has("GenuineIntel") and torch.backends.mkl.is_available()
_ONE_DNN = cpu_has("AuthenticAMD") and all(
    hasattr(torch.ops.mkldnn, name) for name in ("_linear_pointwise", "_reorder_linear_weight")
)
# Beside the layers, which could not be copied with such tensors in them.
_packed: "WeakKeyDictionary[Linear, tuple[tuple[int, int], Tensor]]" = WeakKeyDictionary()


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        rows = input.numel() // self.in_features
        if rows and input.is_cpu and torch.is_inference_mode_enabled():
            if _ONE_DNN and input.dtype is torch.float32:
                return self._with_one_dnn(input)
            if _LEFT_FACTOR and rows in _ROWS_FOR_LEFT_FACTOR:
                product = torch.addmm(self.bias[:, None], self.weight, input.reshape(rows, -1).T)
                return product.T.contiguous().view(*input.shape[:-1], -1)
        elif _ONE_DNN and _is_large(input):
            apply: Callable[..., Tensor] = _OneDnnProduct.apply
            return apply(input, self.weight, self.bias)
        return super().forward(input)

    def _with_one_dnn(self, input: Tensor) -> Tensor:
        weight: Tensor = self.weight
        if not weight.requires_grad:
            mark = weight.data_ptr(), weight._version
            if self not in _packed or _packed[self][0] != mark:
                _packed[self] = mark, torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
            weight = _packed[self][1]
        return _product(input, weight, self.bias)


class _OneDnnProduct(torch.autograd.Function):
    """On dense tensors: torch's own way, `to_mkldnn`, loses the gain to its copies."""

    @staticmethod
    def forward(context: Any, tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(tokens, weight)
        return _product(tokens, weight, bias)

    @staticmethod
    def backward(context: Any, change: Tensor) -> tuple[Tensor | None, ...]:
        (tokens, weight), needed = context.saved_tensors, context.needs_input_grad
        rows = change.flatten(0, -2)
        return (
            _product(change, weight.T, None) if needed[0] else None,
            rows.T @ tokens.flatten(0, -2) if needed[1] else None,
            rows.sum(0) if needed[2] else None,
        )


def skipping_padding(
    layer: Callable[[Tensor], Tensor], tokens: Tensor, valid: Tensor | None
) -> Tensor:
    """A CPU gives zeros for the padding. A GPU would lose more by waiting for its count."""
    if valid is None or not tokens.is_cpu or valid.all():
        return layer(tokens)
    index = valid.flatten().nonzero()[:, 0]
    rows = layer(tokens.flatten(0, 1).index_select(0, index))
    whole = rows.new_zeros(valid.numel(), rows.shape[1]).index_copy_(0, index, rows)
    return whole.view(*valid.shape, -1)


def _product(tokens: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(tokens, weight, bias, "none", [], "")
    return product


def _is_large(tokens: Tensor) -> bool:
    is_usual = tokens.is_cpu and tokens.dtype is torch.float32 and tokens.dim() > 1
    return is_usual and tokens.numel() >= _LARGE * _USUAL_ROWS and tokens.shape[-1] >= _LARGE
