"""Layers that replace those of an int8 tower, and take less memory on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class MappedEmbedding(nn.Module):
    """A token table that stays in its mapped file. Only the rows that are used take memory."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self._table = table

    def forward(self, ids: Tensor) -> Tensor:
        return self._table[ids].float()


class PatchProduct(nn.Module):
    """The patch embedding as one matrix product. A convolution would load 9 MB of kernels."""

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self._layer = layer

    def forward(self, images: Tensor) -> Tensor:
        size = self._layer.stride[0]
        patches = images.unfold(2, size, size).unfold(3, size, size).permute(0, 2, 3, 1, 4, 5)
        weight = self._layer.weight.flatten(1)
        return functional.linear(patches.flatten(3), weight, self._layer.bias).permute(0, 3, 1, 2)


class OneAtATime(nn.Module):
    """Runs blocks on each picture of a batch in turn. The buffers that they keep are then small."""

    def __init__(self, blocks: nn.Module) -> None:
        super().__init__()
        self._blocks = blocks

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([self._blocks(each) for each in tokens.split(1)])
