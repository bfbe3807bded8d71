"""Adam on the auxiliary branch, with a state that the adapter can commit."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import torch
from torch import Tensor, nn

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.training.optimiser_state import read_moments, restore_moments


class Optimiser:
    """Adam with a check for non-finite gradients. Errors name `setting`, its learning rate."""

    def __init__(
        self, parameters: Mapping[str, nn.Parameter], learning_rate: float, setting: str
    ) -> None:
        self._parameters, self._learning_rate, self._setting = parameters, learning_rate, setting

    @cached_property
    def _adam(self) -> torch.optim.Adam:
        # Built on first use: it imports much of torch, and a navigator seldom needs it.
        return torch.optim.Adam(self._parameters.values(), self._learning_rate, fused=True)

    def descend(self, loss: Tensor) -> float:
        return self.descend_in_parts([loss])

    def descend_in_parts(self, losses: Iterable[Tensor]) -> float:
        """Take one step on the losses' sum, and return it. Each graph is freed before the next."""
        parameters, total = list(self._parameters.values()), 0.0
        try:
            for loss in losses:
                torch.autograd.backward(loss, inputs=parameters)
                total += loss.item()
            gradients = [each.grad for each in parameters if each.grad is not None]
            if not nn.utils.get_total_norm(gradients).isfinite():
                raise InputError(
                    "The gradient is not finite, so nothing was learnt. If this goes on, reset "
                    f"the adapter and lower '{self._setting}'."
                )
            self._adam.step()
        finally:
            self._adam.zero_grad()
        return total

    def means(self) -> list[Tensor]:
        """Return Adam's first moments, without copying them."""
        states = (self._adam.state.get(each) for each in self._parameters.values())
        return [state["exp_avg"] for state in states if state]

    def tensors(self) -> dict[str, Tensor]:
        return read_moments(self._adam, self._parameters)

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        restore_moments(self._adam, self._parameters, tensors)
