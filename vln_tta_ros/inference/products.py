"""A linear layer's matrix products on ONNX Runtime."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from vln_tta_ros.core.system import cpu_has
from vln_tta_ros.inference.onnx import OnnxGraph
from vln_tta_ros.inference.onnx_module import OnnxModule

_IS_WIDE = cpu_has("avx512f")
_FEW_ROWS = 64  # up to here, the tokens are best taken as a product's second factor
# By weight. They are kept outside the layers, because a session cannot be copied.
_int8_layers: Any = WeakIdKeyDictionary()


def infer(tokens: Tensor, weight: Tensor, bias: Tensor, in_int8: bool) -> Tensor:
    """Apply a layer without gradients."""
    rows = tokens.reshape(-1, tokens.shape[-1])
    if in_int8:
        product = _int8_layer(weight, bias)(rows)
    elif len(rows) <= _FEW_ROWS:
        # A product first packs its second factor, and the tokens are far smaller than the weights.
        product = _product(transB=1)(weight, rows).T.contiguous().add_(bias.detach())
    else:
        product = _product(transB=1)(rows, weight).add_(bias.detach())
    result: Tensor = product.view(*tokens.shape[:-1], -1)
    return result


def with_gradients(tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    apply: Callable[..., Tensor] = _Differentiable.apply
    return apply(tokens.reshape(-1, tokens.shape[-1]), weight, bias).view(*tokens.shape[:-1], -1)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        product: Tensor = _product(transB=1)(rows, weight).add_(bias)
        return product

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), needed = context.saved_tensors, context.needs_input_grad
        return (
            _product()(gradient, weight) if needed[0] else None,
            _of_weight(gradient, rows) if needed[1] else None,
            gradient.sum(0) if needed[2] else None,
        )


def _of_weight(gradient: Tensor, rows: Tensor) -> Tensor:
    """Return a weight's gradient. Only with AVX-512 does ONNX Runtime beat torch at this."""
    product: Tensor = _product(transA=1)(gradient, rows) if _IS_WIDE else gradient.T @ rows
    return product


@cache
def _product(**transposed: int) -> OnnxModule:
    graph = OnnxGraph(inputs=2)
    return graph.compile(graph.node("Gemm", *graph.inputs, **transposed), keeps_buffers=False)


def _int8_layer(weight: Tensor, bias: Tensor) -> OnnxModule:
    version = weight.data_ptr(), weight._version, bias._version
    if weight not in _int8_layers or _int8_layers[weight][0] != version:
        graph = OnnxGraph()
        # Only the inside of a feed-forward block has a few huge tokens.
        is_narrowing = weight.shape[1] > weight.shape[0]
        output = graph.int8_product(graph.INPUT, weight, bias, scale_each_token=is_narrowing)
        _int8_layers[weight] = version, graph.compile(output, keeps_buffers=False)
    layer: OnnxModule = _int8_layers[weight][1]
    return layer
