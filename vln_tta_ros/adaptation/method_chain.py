"""Combining the methods that an `adapt` setting names, such as `eam+recall`."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.memory_method import MemoryContext, MemoryMethod
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState, StepContext
from vln_tta_ros.adaptation.methods.guard import Guard
from vln_tta_ros.adaptation.methods.recall import Recall
from vln_tta_ros.adaptation.methods.study import Study
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import InputError, VlnTtaError
from vln_tta_ros.core.matches import Assessment
from vln_tta_ros.core.plugins import find_class
from vln_tta_ros.core.protocols import Cancelled

T = TypeVar("T")
M = TypeVar("M", bound=Method)
AUTO = "auto"
_METHODS = {
    "none": "vln_tta_ros.adaptation.method:Method",
    "eam": "vln_tta_ros.adaptation.methods.eam:Eam",
    "recall": "vln_tta_ros.adaptation.methods.recall:Recall",
    "hindsight": "vln_tta_ros.adaptation.methods.hindsight:Hindsight",
    "study": "vln_tta_ros.adaptation.methods.study:Study",
    "tent": "vln_tta_ros.adaptation.methods.tent:Tent",
    "fstta": "vln_tta_ros.adaptation.methods.fstta:Fstta",
    "davis": "vln_tta_ros.adaptation.methods.davis:Davis",
    "feedback": "vln_tta_ros.adaptation.methods.feedback:Feedback",
    "guard": "vln_tta_ros.adaptation.methods.guard:Guard",
}
_BEST = ("study", "eam", "recall", "guard")
_BEST_WITHOUT_A_SPEAKER = ("eam", "guard")
_log = logging.getLogger(__name__)


def method_classes(adapt: str, has_speaker: bool = True) -> dict[str, type[Method]]:
    """Return the classes by their settings' prefix. That of `module:Class` is `class`."""
    best = _BEST if has_speaker else _BEST_WITHOUT_A_SPEAKER
    given = (name.strip() for name in adapt.split("+"))
    found = {}
    for name in (each for word in given for each in (best if word == AUTO else [word])):
        kind = find_class("method", name, _METHODS, "vln_tta_ros.methods")
        if not (isinstance(kind, type) and issubclass(kind, Method)):
            raise InputError(f"'{name}' is not a method. Derive it from {_METHODS['none']}.")
        found[name.rpartition(":")[2].lower() if ":" in name else name] = kind
    return found


def built_in_methods() -> str:
    return "+".join(_METHODS)


def overrides(kind: type[Method], hook: str) -> bool:
    """Return whether a method class implements this hook."""
    return getattr(kind, hook) is not getattr(Method, hook)


class MethodChain:
    """Calls each hook on every method. For `combine` and `propose`, the first answer wins."""

    def __init__(
        self,
        classes: Mapping[str, type[Method]],
        branches: Branches,
        values: Mapping[str, object],
        seed: int,
        context: MemoryContext | None = None,
    ) -> None:
        self.methods: dict[str, Method] = {}
        for name, kind in classes.items():
            more = [context] if issubclass(kind, MemoryMethod) else []
            settings = options.build(kind.Settings, values, f"{name}.")
            self.methods[name] = kind(branches, settings, seed, *more)
        self.uses_auxiliary = any(method.uses_auxiliary for method in self.methods.values())
        self.needs_adapter = any(
            overrides(kind, hook)
            for kind in classes.values()
            for hook in ("after_episode", "after_feedback")
        )
        self.on_rollback: Callable[[str], object] = lambda reason: None
        self.failures: dict[str, str] = {}
        """Why methods have been set aside, by their names."""
        self.learns_during_episodes = any(
            overrides(kind, "after_step") for kind in classes.values()
        )

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        answers = self._each(lambda method: method.combine(frozen, auxiliary), ends_episode=True)
        return next((a for a in answers if a.logits is not frozen), CombinedLogits(frozen, False))

    def propose(self, instruction: Instruction, situation: Situation) -> Sequence[str] | None:
        routes = self._each(lambda m: m.propose(instruction, situation), ends_episode=True)
        return next((route for route in routes if route is not None), None)

    def assessment(self) -> Assessment | None:
        """Return how sure recall is of this episode's end, once it has chosen one."""
        return next((each.assessment for each in self._of_kind(Recall)), None)

    def after_step(self, step_context: StepContext) -> None:
        list(self._each(lambda method: method.after_step(step_context), ends_episode=True))

    def end_episode(self, episode: Episode) -> None:
        list(self._each(lambda method: method.end_episode(episode)))
        if self.learns_during_episodes:
            self._guarded(episode, lambda method: True)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        return self._guarded(episode, lambda method: method.after_episode(episode, journal))

    def after_feedback(
        self, episode: Episode, success: bool, journal: Mapping[str, Episode]
    ) -> bool:
        return self._guarded(episode, lambda m: m.after_feedback(episode, success, journal))

    @property
    def takes_feedback(self) -> bool:
        return any(overrides(type(each), "after_feedback") for each in self.methods.values())

    def study_progress(self) -> tuple[int, int]:
        """Return the rounds of study that are done, and how many there are to do in all."""
        return next((each.progress() for each in self._of_kind(Study)), (0, 0))

    def study(self) -> bool:
        """Run a round of study, which must be due. Return whether the weights changed."""
        study = self._of_kind(Study)[0]
        changed = any(self._each(lambda method: method is study and study.run_round()))
        for guard in self._of_kind(Guard):
            for episode in study.examples(guard.episodes_missing):
                guard.watch(episode)
        return self._checked(changed)

    def states(self) -> tuple[dict[str, MethodState], list[str]]:
        """Return each method's state, and the episodes that they keep."""
        names = {id(method): name for name, method in self.methods.items()}
        found = list(self._each(lambda m: (names[id(m)], m.state(), list(m.kept_episodes()))))
        return {name: state for name, state, _ in found}, [e for *_, own in found for e in own]

    def step_learning_states(self) -> dict[str, MethodState]:
        """Return the state of the methods that learn in the navigator, and of their guard."""
        return {
            name: method.state()
            for name, method in self.methods.items()
            if isinstance(method, Guard) or overrides(type(method), "after_step")
        }

    def restore(self, name: str, state: MethodState) -> bool:
        """Give a method its state. Return False if it is not in use, or has failed on it."""
        own = self.methods.get(name)
        list(self._each(lambda method: method.restore(state) if method is own else None))
        return name in self.methods

    def reset(self) -> None:
        list(self._each(lambda method: method.reset()))

    def _of_kind(self, kind: type[M]) -> list[M]:
        return [each for each in self.methods.values() if isinstance(each, kind)]

    def _each(self, hook: Callable[[Method], T], ends_episode: bool = False) -> Iterator[T]:
        """Yield each method's answer. One that fails, other than on its input, is set aside.

        With `ends_episode` the failure is also raised, as the robot should not drive on after it.
        """
        for name, method in list(self.methods.items()):
            try:
                answer = hook(method)
            except (VlnTtaError, Cancelled, OSError, MemoryError):
                raise
            except Exception as error:  # another package's code may fail in any way
                self.methods = {k: v for k, v in self.methods.items() if k != name}
                self.failures[name] = (
                    f"The method '{name}' has failed ({type(error).__name__}: {error}), and is set "
                    "aside until a restart. Correct it, or take it out of 'adapt'."
                )
                _log.error(self.failures[name], exc_info=error)
                if ends_episode:
                    raise
            else:
                yield answer

    def _guarded(self, episode: Episode, learn: Callable[[Method], bool]) -> bool:
        """Let each method learn. Returns whether the weights changed."""
        for guard in self._of_kind(Guard):
            guard.watch(episode)
        return self._checked(any(list(self._each(learn))))

    def _checked(self, changed: bool) -> bool:
        for guard in self._of_kind(Guard) if changed else ():
            if reason := guard.check(self.methods.values()):
                _log.warning(reason)
                self.on_rollback(reason)
        return changed
