"""Our stand-in for pFedNavi: a client learns how to mix its last weights with the fleet's."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from vln_tta_ros.federated.model import Tensors, snapshot

Batch = TypeVar("Batch")
_RATE = 0.1


def mix_layers(
    parameters: Tensors,
    shared: Tensors,
    batches: Sequence[Batch],
    backward: Callable[[Batch], object],
) -> None:
    """Set `parameters`, which hold the client's last weights, to their mixture with `shared`.

    One pass learns a share for each layer. Layers whose share is above a half are personal, and a
    second pass learns a share for each of their values. `backward` leaves a batch's gradients.
    """
    own = snapshot(parameters)
    fleet = {name: shared[name].to(each.device) for name, each in own.items()}

    def mix(share_of: Callable[[str], Tensor]) -> dict[str, Tensor]:
        mixed = {name: fleet[name].lerp(own[name], share_of(name)) for name in own}
        for name, parameter in parameters.items():
            parameter.data.copy_(mixed[name].detach())
        return mixed

    def learn(variables: Sequence[Tensor], share_of: Callable[[str], Tensor]) -> None:
        adam = torch.optim.Adam(variables, _RATE)
        for batch in batches:
            mixed = mix(share_of)
            backward(batch)
            adam.zero_grad()
            reached = [n for n, p in parameters.items() if p.grad is not None]
            if reached := [name for name in reached if mixed[name].requires_grad]:
                gradients = [parameters[name].grad for name in reached]
                torch.autograd.backward([mixed[name] for name in reached], gradients)
                adam.step()

    odds = {_layer(name): each.new_zeros((), requires_grad=True) for name, each in own.items()}
    learn(list(odds.values()), lambda name: odds[_layer(name)].sigmoid())
    shares = {
        name: torch.full_like(each, odds[_layer(name)].sigmoid().item(), requires_grad=True)
        for name, each in own.items()
        if odds[_layer(name)] > 0
    }

    def share_of(name: str) -> Tensor:
        return shares[name].clamp(0, 1) if name in shares else own[name].new_zeros(())

    if shares:
        learn(list(shares.values()), share_of)
    mix(share_of)


def _layer(parameter: str) -> str:
    return parameter.rpartition(".")[0]
