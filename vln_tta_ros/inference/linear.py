"""A linear layer that is quick on a CPU, above all on the few tokens of a robot's one step.

MKL spends most of such a product on packing the weights. On Intel it does not if they are its left
factor. On AMD oneDNN is quicker, and keeps frozen weights packed, at the price of a second copy.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from vln_tta_ros.core.system import cpu_has
from vln_tta_ros.inference import one_dnn

_ROWS_FOR_LEFT_FACTOR, _LARGE = range(7, 49), 512
_LEFT_FACTOR = cpu_has("GenuineIntel") and torch.backends.mkl.is_available()
_ONE_DNN = cpu_has("AuthenticAMD") and one_dnn.AVAILABLE


class Linear(nn.Linear):
    """An `nn.Linear` that chooses the fastest kernel for this CPU and this input."""

    def forward(self, input: Tensor) -> Tensor:
        rows = input.numel() // self.in_features
        if rows and input.is_cpu and torch.is_inference_mode_enabled():
            if _ONE_DNN and input.dtype is torch.float32:
                return one_dnn.infer(self, input)
            if _LEFT_FACTOR and rows in _ROWS_FOR_LEFT_FACTOR:
                product = torch.addmm(self.bias[:, None], self.weight, input.reshape(rows, -1).T)
                return product.T.contiguous().view(*input.shape[:-1], -1)
        elif _ONE_DNN and _is_large(input):
            return one_dnn.with_gradients(self, input)
        return super().forward(input)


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


def _is_large(tokens: Tensor) -> bool:
    is_usual = tokens.is_cpu and tokens.dtype is torch.float32 and tokens.dim() > 1
    return (
        is_usual and tokens.numel() >= _LARGE * one_dnn.TYPICAL_ROWS and tokens.shape[-1] >= _LARGE
    )
