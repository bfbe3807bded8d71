"""A linear layer that is quick on a CPU, above all on the few tokens of a robot's one step.

torch spends much of such a product on packing the weights. ONNX Runtime can read them as they
are, and can run a copy of them in int8.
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
        return linear(input, self.weight, self.bias)


def linear(tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Compute `functional.linear`, on ONNX Runtime where that is quicker."""
    if not _suits_onnx(tokens, weight):
        return functional.linear(tokens, weight, bias)
    from vln_tta_ros.inference import products  # small policies never need it

    if torch.is_grad_enabled():
        return products.with_gradients(tokens, weight, bias)
    return products.infer(tokens, weight, bias, _in_int8.get())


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
    if not is_usual or min(weight.shape) < _LEAST_WIDTH:
        return False
    if torch.is_grad_enabled():
        return _IS_AMD and tokens.numel() >= _LEAST_TRAINING_ROWS * weight.shape[1]
    return _in_int8.get() or torch.is_inference_mode_enabled()
