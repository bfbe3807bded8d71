"""A linear layer that is quick on a CPU, above all on the few tokens of a robot's one step.

torch spends much of such a product on packing the weights. ONNX Runtime keeps them packed, at the
price of a second copy, and can run them in int8.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from vln_tta_ros.core.system import cpu_has

_LEAST_WIDTH = 256  # below it, a call to ONNX Runtime costs more than it saves
_LEAST_TRAINING_ROWS = 40
_IS_AMD = cpu_has("AuthenticAMD")  # where torch's MKL does not use the widest instructions
_in_int8 = ContextVar("in_int8", default=False)


class Linear(nn.Linear):
    """An `nn.Linear` that chooses the fastest kernel for this CPU and this input."""

    def forward(self, input: Tensor) -> Tensor:
        is_batch = input.numel() >= _LEAST_TRAINING_ROWS * self.in_features
        if _IS_AMD and is_batch and torch.is_grad_enabled() and _suits_onnx(input, self.weight):
            from vln_tta_ros.inference import products

            return products.with_gradients(input, self.weight, self.bias)
        return linear(input, self.weight, self.bias)


def linear(tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As `functional.linear`. Inference mode and `reduced_precision` run it on ONNX Runtime."""
    in_int8 = _in_int8.get() and not torch.is_grad_enabled()
    if not ((in_int8 or torch.is_inference_mode_enabled()) and _suits_onnx(tokens, weight)):
        return functional.linear(tokens, weight, bias)
    from vln_tta_ros.inference import products  # small policies never need it

    return products.infer(tokens, weight, bias, in_int8)


@contextmanager
def reduced_precision(device: torch.device) -> Iterator[None]:
    """Run wide layers in int8 on a CPU, or the network in half precision on a GPU."""
    if device.type == "cuda":
        with torch.autocast("cuda", torch.float16):
            yield
        return
    before = _in_int8.set(True)
    try:
        yield
    finally:
        _in_int8.reset(before)


def skipping_padding(
    layer: Callable[[Tensor], Tensor], tokens: Tensor, valid: Tensor | None
) -> Tensor:
    """Apply a layer only to the valid tokens of [batch, tokens, width]; padding gives zeros.

    On a GPU all tokens are computed, because counting the valid ones would cost more.
    """
    if valid is None or not tokens.is_cpu or valid.all():
        return layer(tokens)
    index = valid.flatten().nonzero()[:, 0]
    rows = layer(tokens.flatten(0, 1).index_select(0, index))
    whole = rows.new_zeros(valid.numel(), rows.shape[1]).index_copy_(0, index, rows)
    return whole.view(*valid.shape, -1)


def _suits_onnx(tokens: Tensor, weight: Tensor) -> bool:
    is_usual = tokens.is_cpu and tokens.dtype is torch.float32 and tokens.numel() > 0
    return is_usual and min(weight.shape) >= _LEAST_WIDTH
