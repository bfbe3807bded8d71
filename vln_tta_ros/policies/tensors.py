"""Between torch's tensors and the arrays that are stored and sent."""

from collections.abc import Mapping

import torch
from torch import Tensor

from vln_tta_ros.storage.weights import Arrays


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def to_arrays(tensors: Mapping[str, Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}
