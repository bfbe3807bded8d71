"""An optimiser's state as named tensors. `parameters` are in the optimiser's own order."""

from collections.abc import Mapping

import torch
from torch import Tensor


def read_moments(
    optimiser: torch.optim.Optimizer, parameters: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    return {
        f"{name}/{moment}": value.clone()
        for name, parameter in parameters.items()
        for moment, value in optimiser.state.get(parameter, {}).items()
    }


def restore_moments(
    optimiser: torch.optim.Optimizer,
    parameters: Mapping[str, Tensor],
    tensors: Mapping[str, Tensor],
) -> None:
    index = {name: number for number, name in enumerate(parameters)}
    moments: dict[int, dict[str, Tensor]] = {}
    for key, value in tensors.items():
        name, _, moment = key.rpartition("/")
        moments.setdefault(index[name], {})[moment] = value.clone()
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
