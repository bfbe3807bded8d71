"""Combining the methods that an `adapt` setting names, such as `eam+recall`."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.memory_method import MemoryContext, MemoryMethod
from vln_tta_ros.adaptation.method import CombinedLogits, Method, MethodState, Proposal, StepContext
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import InputError, VlnTtaError
from vln_tta_ros.core.plugins import find_class
from vln_tta_ros.core.protocols import Cancelled

T = TypeVar("T")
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
_BEST = ("eam", "recall", "guard")
_BEST_WITHOUT_A_SPEAKER = ("eam", "guard")
_log = logging.getLogger(__name__)


def method_classes(adapt: str, has_speaker: bool = True) -> dict[str, type[Method]]:
    """Return the classes by their settings' prefix. That of `module:Class` is `class`."""
    best = _BEST if has_speaker else _BEST_WITHOUT_A_SPEAKER
    names: list[str] = []
    for word in map(str.strip, adapt.split("+")):
        names += best if word == AUTO else [word]
    found = {}
    for name in names:
        kind = find_class("method", name, _METHODS, "vln_tta_ros.methods")
        if not (isinstance(kind, type) and issubclass(kind, Method)):
            raise InputError(f"'{name}' is not a method. Derive it from {_METHODS['none']}.")
        prefix = name.rpartition(":")[2].lower() if ":" in name else name
        found[prefix] = kind
    return found


def built_in_methods() -> str:
    """Return a value of `adapt` that names every built-in method."""
    return "+".join(_METHODS)


def overrides(kind: type[Method], *hooks: str) -> bool:
    """Return whether a method class implements any of these hooks."""
    return any(getattr(kind, hook) is not getattr(Method, hook) for hook in hooks)


class MethodChain:
    """Calls each hook on every method. For `combine` and `propose`, the first answer wins."""

    def __init__(
        self,
        classes: Mapping[str, type[Method]],
        branches: Branches,
        values: Mapping[str, object],
        seed: int,
        context: MemoryContext | None = None,
        unroll: Callable[[Episode], Episode] = lambda episode: episode,
    ) -> None:
        """`unroll` gives an episode a step at each place that it passed without looking."""
        self.methods: dict[str, Method] = {}
        for name, kind in classes.items():
            more = [context] if issubclass(kind, MemoryMethod) else []
            settings = options.build(kind.Settings, values, f"{name}.")
            self.methods[name] = kind(branches, settings, seed, *more)
        self._unroll = unroll
        self.uses_auxiliary = any(method.uses_auxiliary for method in self.methods.values())
        self.needs_adapter = bool(self._with_hook("after_episode", "after_feedback", "on_idle"))
        self.learns_during_episodes = bool(self._with_hook("after_step"))
        self.on_rollback: Callable[[str], object] = lambda reason: None
        self.failures: dict[str, str] = {}
        """Why methods have been disabled, by their names."""

    @property
    def takes_feedback(self) -> bool:
        """Whether a method that is not disabled learns from verdicts."""
        return bool(self._with_hook("after_feedback"))

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        """Return the first method's logits that are not simply the frozen branch's."""
        for answer in self._each(lambda method: method.combine(frozen, auxiliary), reraise=True):
            if answer.logits is not frozen:
                return answer
        return CombinedLogits(frozen, False)

    def propose(self, instruction: Instruction, situation: Situation) -> Proposal | None:
        """Return the first method's proposal."""
        answers = self._each(lambda method: method.propose(instruction, situation), reraise=True)
        for answer in answers:
            if answer is not None:
                return answer if isinstance(answer, Proposal) else Proposal(tuple(answer))
        return None

    def after_step(self, step: StepContext) -> None:
        """Let each method learn from a step."""
        list(self._each(lambda method: method.after_step(step), reraise=True))

    def end_episode(self, episode: Episode) -> None:
        """Let each method clean up, and check what was learnt during the episode."""
        list(self._each(lambda method: method.end_episode(episode)))
        if self.learns_during_episodes:
            self._update(episode, lambda method: True)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        """Let each method learn from an episode. Return whether the weights changed."""
        return self._update(episode, lambda method: method.after_episode(episode, journal))

    def after_feedback(
        self, episode: Episode, success: bool, journal: Mapping[str, Episode]
    ) -> bool:
        """Let each method learn from a verdict. Return whether the weights changed."""
        return self._update(episode, lambda each: each.after_feedback(episode, success, journal))

    def idle_progress(self) -> tuple[int, int]:
        """Return the rounds of idle work that are done, and how many there are to do in all."""
        progress = list(self._each(lambda method: method.idle_progress()))
        return sum(done for done, _ in progress), sum(due for _, due in progress)

    def on_idle(self) -> bool:
        """Run one round of the first method that has any left. Return whether weights changed."""
        for worker, (done, due) in self._each(lambda method: (method, method.idle_progress())):
            if done < due:
                return self._run_idle_round(worker)
        return False

    def states(self) -> tuple[dict[str, MethodState], list[str]]:
        """Return each method's state, and the episodes that they keep."""
        names = {id(method): name for name, method in self.methods.items()}
        states = {}
        kept: list[str] = []
        for method, state, episodes in self._each(lambda m: (m, m.state(), m.kept_episodes())):
            states[names[id(method)]] = state
            kept += episodes
        return states, kept

    def step_learning_states(self) -> dict[str, MethodState]:
        """Return the state of the methods that learn in the navigator, or check that."""
        methods = self._with_hook("after_step", "after_update")
        return {name: method.state() for name, method in methods.items()}

    def restore(self, name: str, state: MethodState) -> bool:
        """Give a method its state. Return False if it is not in use, or has failed on it."""
        named = self.methods.get(name)
        list(self._each(lambda method: method.restore(state) if method is named else None))
        return name in self.methods

    def reset(self) -> None:
        """Return every method to the state of a new instance."""
        list(self._each(lambda method: method.reset()))

    def _with_hook(self, *hooks: str) -> dict[str, Method]:
        return {name: each for name, each in self.methods.items() if overrides(type(each), *hooks)}

    def _each(self, hook: Callable[[Method], T], reraise: bool = False) -> Iterator[T]:
        """Yield each method's answer. One that fails, other than on its input, is disabled.

        With `reraise` the failure is also raised, for work that must not go on without the method.
        """
        for name, method in list(self.methods.items()):
            try:
                answer = hook(method)
            except (VlnTtaError, Cancelled, OSError, MemoryError):
                raise
            except Exception as error:  # another package's code may fail in any way
                self.methods = {key: each for key, each in self.methods.items() if key != name}
                self.failures[name] = (
                    f"The method '{name}' has failed ({type(error).__name__}: {error}), and is "
                    "disabled until a restart. Correct it, or take it out of 'adapt'."
                )
                _log.error(self.failures[name], exc_info=error)
                if reraise:
                    raise
            else:
                yield answer

    def _run_idle_round(self, worker: Method) -> bool:
        changed = any(self._each(lambda method: method is worker and method.on_idle()))
        if changed:
            self._check_update(worker.idle_examples)
        return changed

    def _update(self, episode: Episode, learn: Callable[[Method], bool]) -> bool:
        if self._with_hook("before_update"):
            unrolled = self._unroll(episode)
            list(self._each(lambda method: method.before_update(unrolled), reraise=True))
        changed = any(list(self._each(learn)))  # a list, so that every method learns
        if changed:
            self._check_update(tuple)
        return changed

    def _check_update(self, examples: Callable[[], Iterable[Episode]]) -> None:
        methods = self.methods.values()
        for reason in self._each(lambda each: each.after_update(methods, examples()), reraise=True):
            if reason:
                _log.warning(reason)
                self.on_rollback(reason)
