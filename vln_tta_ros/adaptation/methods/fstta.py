"""FSTTA: fast-slow test-time adaptation of the last LayerNorms."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState, StepContext
from vln_tta_ros.adaptation.methods.tent import decision_entropy, step_norms
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.options import option

_NORMS = 4
_LEAST_VARIANCE = 1e-6
_FORGETTING, _MOMENTUM, _SLACK, _RATE_RANGE = 0.1, 0.95, 0.7, (0.9, 1.1)  # q, rho, tau, [a, b]


@dataclass(frozen=True)
class FsttaSettings:
    """The settings `fstta.*`."""

    fast_rate: float = option(6e-4, "The fast update's learning rate.", minimum=0)
    slow_rate: float = option(1e-3, "The slow update's.", minimum=0)
    fast_every: int = option(3, "The paper's M: steps between fast updates.", minimum=2)
    slow_every: int = option(4, "The paper's N: episodes between slow updates.", minimum=1)


class Fstta(Method):
    """Takes fast steps where recent gradients agree, and slow steps along the weights' drift."""

    Settings = FsttaSettings
    uses_auxiliary = True
    settings: FsttaSettings
    _gradients: list[Tensor]
    _spread: float | None
    _states: list[Tensor]

    def __init__(self, branches: Branches, settings: FsttaSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        norms = step_norms(branches)
        last = list(dict.fromkeys(name.rpartition(".")[0] for name in norms))[-_NORMS:]
        self._parameters = [each for name, each in norms.items() if name.rpartition(".")[0] in last]
        self._version = 0
        self.restore(MethodState())

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        return CombinedLogits(auxiliary, True)

    def after_step(self, step: StepContext) -> None:
        if step.waypoint.weights_version != self._version:  # the adapter has replaced them
            self._version = step.waypoint.weights_version
            self.restore(MethodState())
        if (entropy := decision_entropy(self.branches, step)) is None:
            return
        self.note_loss(entropy.item())
        parts = torch.autograd.grad(entropy, self._parameters, materialize_grads=True)
        if (gradient := parameters_to_vector(parts).double()).isfinite().all():
            self._gradients.append(gradient)
        if len(self._gradients) == self.settings.fast_every:
            direction, spread = fast_direction(self._gradients)
            usual = spread if self._spread is None else self._spread
            self._spread = _MOMENTUM * usual + (1 - _MOMENTUM) * spread
            low, high = _RATE_RANGE
            factor = min(max(1 + _SLACK - abs(spread - self._spread), low), high)
            self._set(self._get() - self.settings.fast_rate * factor * direction)
            self._gradients = []

    def end_episode(self, episode: Episode) -> None:
        self._gradients = []
        self._states.append(self._get())
        if len(self._states) > self.settings.slow_every:
            self._set(self._states[0] - self.settings.slow_rate * slow_direction(self._states))
            self._states = [self._get()]

    def restore(self, state: MethodState) -> None:
        self._gradients, self._spread, self._states = [], None, [self._get()]

    def reset(self) -> None:
        super().reset()
        self.restore(MethodState())

    def _get(self) -> Tensor:
        return parameters_to_vector(self._parameters).detach().double()

    @torch.no_grad()
    def _set(self, values: Tensor) -> None:
        parts = values.split([each.numel() for each in self._parameters])
        for parameter, part in zip(self._parameters, parts, strict=True):
            parameter.copy_(part.view_as(parameter))


def fast_direction(gradients: Sequence[Tensor]) -> tuple[Tensor, float]:
    """Return the mean gradient, damped along its high-variance axes, and the total variance."""
    mean = torch.stack(list(gradients)).mean(0)
    variances, axes = _principal_axes(gradients)
    along = axes @ mean
    direction = (along / variances.clamp(min=_LEAST_VARIANCE)) @ axes
    direction += (mean - along @ axes) / _LEAST_VARIANCE
    return direction * mean.norm() / direction.norm().clamp(min=1e-30), float(variances.sum())


def slow_direction(states: Sequence[Tensor]) -> Tensor:
    """Return the slow update's direction.

    `states` are the weights after the last slow update, and at the end of each episode since.
    """
    weights = [_FORGETTING**age for age in reversed(range(len(states) - 1))]
    pulls = [weight * (states[0] - each) for weight, each in zip(weights, states[1:], strict=True)]
    guide = torch.stack(pulls).sum(0) / sum(weights)
    variances, axes = _principal_axes(states)
    shares = variances / variances.norm().clamp(min=1e-30)
    direction: Tensor = guide.norm() * (shares * (axes @ guide).sign()) @ axes
    return direction


def _principal_axes(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Return the eigenvalues and eigenvectors of the rows' covariance, without forming it."""
    matrix = torch.stack(list(rows))
    _, singular, axes = torch.linalg.svd(matrix - matrix.mean(0), full_matrices=False)
    return singular**2 / (len(rows) - 1), axes
