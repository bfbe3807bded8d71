"""A linear layer that is quick on the few tokens of a robot's one step."""

import torch
from torch import Tensor, nn

# MKL spends most of such a product on packing the weights, unless they are its left factor.
_FEW_ROWS = range(7, 49) if torch.backends.mkl.is_available() else range(0)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        rows = input.numel() // self.in_features
        if not (input.is_cpu and torch.is_inference_mode_enabled() and rows in _FEW_ROWS):
            return super().forward(input)
        product = torch.addmm(self.bias[:, None], self.weight, input.reshape(rows, -1).T)
        return product.T.contiguous().view(*input.shape[:-1], -1)
