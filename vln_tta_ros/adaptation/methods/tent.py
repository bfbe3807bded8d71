"""Tent: entropy minimisation after each decision, on the LayerNorms alone."""

import logging
from dataclasses import dataclass

from torch import Tensor, nn

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState, StepContext
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option

_log = logging.getLogger(__name__)


def step_norms(branches: Branches) -> dict[str, nn.Parameter]:
    """Return the adaptable LayerNorm parameters that run at each step."""
    groups = branches.auxiliary.parameter_groups()
    names = set(groups["norms"]) - set(groups["text"])
    if found := {name: each for name, each in branches.adaptable.items() if name in names}:
        return found
    raise InputError("The policy has no LayerNorm to adapt. Choose another method.")


def decision_entropy(branches: Branches, step: StepContext) -> Tensor | None:
    """Return a step's entropy, with gradients through that step alone. None if it had no choice."""
    valid = [index for index, allowed in enumerate(step.situation.allowed) if allowed]
    if len(valid) < 2:
        return None
    logits = branches.auxiliary.score(step.auxiliary_state, [step.situation]).logits[0, valid]
    return -(logits.softmax(0) * logits.log_softmax(0)).sum()


@dataclass(frozen=True)
class TentSettings:
    """The settings `tent.*`."""

    learning_rate: float = option(1e-5, "Adam's learning rate.", minimum=0)


class Tent(Method):
    """Takes one Adam step down the entropy of each decision, in the navigator."""

    Settings = TentSettings
    uses_auxiliary = True

    def __init__(self, branches: Branches, settings: TentSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        self.restore(MethodState())

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        return CombinedLogits(auxiliary, True)

    def after_step(self, step: StepContext) -> None:
        if (entropy := decision_entropy(self.branches, step)) is not None:
            try:
                self.note_loss(self._optimiser.descend(entropy))
            except InputError as error:  # the robot is on its way, so the episode goes on
                _log.warning("%s", error)

    def state(self) -> MethodState:
        return MethodState({}, self._optimiser.tensors())

    def restore(self, state: MethodState) -> None:
        rate = self.settings.learning_rate
        self._optimiser = Optimiser(step_norms(self.branches), rate, "tent.learning_rate")
        if state.tensors:
            self._optimiser.restore(state.tensors)

    def reset(self) -> None:
        super().reset()
        self.restore(MethodState())
