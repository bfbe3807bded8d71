"""The interface of an adaptation method. The base class itself is the method `none`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.core.decision import Situation, Waypoint
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.matches import Assessment
from vln_tta_ros.core.observation import Candidate
from vln_tta_ros.policies.policy import State


class CombinedLogits(NamedTuple):
    """One step's logits of [actions], and whether the auxiliary branch contributed."""

    logits: Tensor
    auxiliary_used: bool


@dataclass(frozen=True)
class MethodState:
    """The state that a method saves in order to survive a restart."""

    values: Mapping[str, Any] = field(default_factory=dict)
    """Plain data for JSON. It outlives the policy."""
    tensors: Mapping[str, Tensor] = field(default_factory=dict)
    """These belong to one policy, and come back empty once that has changed."""

    def tensors_under(self, prefix: str) -> dict[str, Tensor]:
        """Return the tensors whose names begin with the prefix, without it."""
        return {k.removeprefix(prefix): t for k, t in self.tensors.items() if k.startswith(prefix)}


@dataclass(frozen=True)
class StepContext:
    """The inputs and the decision of one step, as given to `Method.after_step`."""

    instruction: Instruction
    situation: Situation
    auxiliary_state: State
    """What the auxiliary branch scored the situation from; empty if it did not run."""
    waypoint: Waypoint


@dataclass(frozen=True)
class Proposal:
    """The places that a method wants to pass from here. With none, it wants to stop."""

    places: tuple[str, ...]
    hops: tuple[Candidate, ...] = ()
    """The same places, if the body may pass them all without looking."""
    assessment: Assessment | None = None
    """How sure the method is, if they lead to the end that was asked for."""


@dataclass(frozen=True)
class NoSettings:
    """The settings of a method that has none."""


class Method:
    """Base class of adaptation methods. Override the hooks that you need.

    The navigator and the adapter each build an instance, and each calls its own hooks.
    """

    Settings: ClassVar[type[Any]] = NoSettings
    """A dataclass of `option` fields, which become the settings `<method>.<field>`."""
    uses_auxiliary: bool = False
    """If false, the navigator does not run the auxiliary branch."""
    has_teacher: bool = False
    """If it learns from more than the policy's own choices, the guard lets it grow surer."""
    _loss_total, _loss_count = 0.0, 0

    def __init__(self, branches: Branches, settings: Any, seed: int) -> None:
        self.branches = branches
        self.settings = settings
        self.seed = seed

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        """Combine the branches' logits of [actions]. Masked actions are minus infinity."""
        return CombinedLogits(frozen, False)

    def propose(
        self, instruction: Instruction, situation: Situation
    ) -> Proposal | Sequence[str] | None:
        """Propose the places to pass from here: [] to stop, or None to abstain (navigator)."""
        return None

    def after_step(self, step: StepContext) -> None:
        """Learn from a step, once its waypoint is sent (navigator)."""

    def end_episode(self, episode: Episode) -> None:
        """Clean up after an episode, however it ended (navigator)."""

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        """Learn from a complete episode, and return whether the weights changed (adapter).

        `journal` reads episodes by id. To reject the episode, raise `InputError` before changing
        anything.
        """
        return False

    def after_feedback(
        self, episode: Episode, success: bool, journal: Mapping[str, Episode]
    ) -> bool:
        """Learn from an operator's verdict, and return whether the weights changed (adapter)."""
        return False

    def idle_progress(self) -> tuple[int, int]:
        """Return the rounds of `on_idle` that are done, and how many are due in all (adapter)."""
        return 0, 0

    def on_idle(self) -> bool:
        """Run a short round of learning, and return whether the weights changed (adapter).

        It is called while the robot is idle, as long as `idle_progress` has rounds left.
        """
        return False

    def idle_examples(self) -> Iterable[Episode]:
        """Return episodes like those that `on_idle` has just learnt from, for the guard."""
        return ()

    def before_update(self, episode: Episode) -> None:
        """See an episode before any method learns from it, with a step at every place passed."""

    def after_update(self, methods: Collection["Method"], examples: Iterable[Episode]) -> str:
        """Check weights that the methods have changed. Return why they were undone, or ''."""
        return ""

    def kept_episodes(self) -> Sequence[str]:
        """Return the ids of the episodes that must stay when the journal is trimmed."""
        return ()

    def state(self) -> MethodState:
        """Return the state to save with the adapter's next commit."""
        return MethodState()

    def restore(self, state: MethodState) -> None:
        """Continue from a saved state. The auxiliary weights are restored separately."""

    def reset(self) -> None:
        """Return to the state of a new instance, including the auxiliary weights."""
        self.branches.reset()

    def note_loss(self, loss: float) -> None:
        """Report an update's loss. A benchmark records each episode's mean."""
        self._loss_total += float(loss)
        self._loss_count += 1

    def take_loss(self) -> float | None:
        """Return the mean of the losses that were noted since the last call, if any were."""
        total, count = self._loss_total, self._loss_count
        self._loss_total, self._loss_count = 0.0, 0
        return total / count if count else None


def reset_optimisers(methods: Iterable[Method]) -> None:
    """Drop the methods' tensors, such as Adam's moments, and keep their other state.

    After a rollback, the momentum would lead the same way again.
    """
    for method in methods:
        method.restore(MethodState(method.state().values))
