"""A linear layer that is quick on a CPU, above all on the few tokens of a robot's one step.

MKL spends most of such a product on packing the weights. On Intel it does not if they are its left
factor. On AMD oneDNN is quicker, and keeps frozen weights packed, at the price of a second copy.
"""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from vln_tta_ros.core.cpu import cpu_has

_ROWS_FOR_LEFT_FACTOR, _USUAL_ROWS = range(7, 49), 40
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
        return super().forward(input)

    def _with_one_dnn(self, input: Tensor) -> Tensor:
        weight: Tensor = self.weight
        if not weight.requires_grad:
            mark = weight.data_ptr(), weight._version
            if self not in _packed or _packed[self][0] != mark:
                _packed[self] = mark, torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
            weight = _packed[self][1]
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            input, weight, self.bias, "none", [], ""
        )
        return product
