"""The contract of an adaptation method. The base class itself is the method `none`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.core.decision import Situation, Waypoint
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.policies.policy import State


class CombinedLogits(NamedTuple):
    logits: Tensor
    auxiliary_used: bool


@dataclass(frozen=True)
class MethodState:
    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain data for JSON. It outlives the policy."""
    tensors: Mapping[str, Tensor] = field(default_factory=dict)
    """These belong to one policy, and come back empty once that has changed."""


@dataclass(frozen=True)
class StepContext:
    """One step, as the navigator met it."""

    instruction: Instruction
    situation: Situation
    auxiliary_state: State
    """What the auxiliary branch scored the situation from; empty if it did not run."""
    waypoint: Waypoint


@dataclass(frozen=True)
class NoSettings:
    pass


class Method:
    """The navigator and the adapter each build one, and call their own hooks."""

    Settings: ClassVar[type[Any]] = NoSettings
    """A dataclass of `option` fields, which become the settings `<method>.<field>`."""
    uses_auxiliary: bool = False
    """If false, the navigator does not run the auxiliary branch."""
    has_teacher: bool = False
    """If it learns from more than the policy's own choices, the guard lets it grow surer."""

    def __init__(self, branches: Branches, settings: Any, seed: int) -> None:
        self.branches, self.settings, self.seed = branches, settings, seed

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        """One step's logits from each branch's. Masked actions are at minus infinity."""
        return CombinedLogits(frozen, False)

    def propose(self, instruction: Instruction, situation: Situation) -> Sequence[str] | None:
        """In the navigator: the places to pass from here (none, to stop), or None to abstain."""
        return None

    def after_step(self, moment: StepContext) -> None:
        """In the navigator's worker, once the waypoint is sent."""

    def end_episode(self, episode: Episode) -> None:
        """In the navigator's worker, however the episode ended."""

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        """In the adapter, for each complete episode. Returns whether the weights changed.

        `journal` reads episodes by id. To reject the episode, raise `InputError` before
        changing anything.
        """
        return False

    def after_feedback(
        self, episode: Episode, success: bool, journal: Mapping[str, Episode]
    ) -> bool:
        """As `after_episode`, once an operator has judged a complete episode."""
        return False

    def kept_episodes(self) -> Sequence[str]:
        """The ids that the disk cap must spare."""
        return ()

    def state(self) -> MethodState:
        return MethodState()

    def restore(self, state: MethodState) -> None:
        """Carry on from `state`. The auxiliary weights are restored apart from it."""

    def reset(self) -> None:
        """Be exactly as when first built, the auxiliary weights included."""
        self.branches.reset()


def reset_optimisers(methods: Iterable[Method]) -> None:
    """Drop the methods' tensors, such as Adam's moments, and keep their other state.

    After a rollback, the momentum would lead the same way again.
    """
    for method in methods:
        method.restore(MethodState(method.state().values))


# Released names, kept for programs that use them.
Moment = StepContext
Combined = CombinedLogits
