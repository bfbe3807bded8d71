"""The guard, which detects a collapse of the auxiliary branch without labels, and rolls it back."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import Method, MethodState, reset_optimisers
from vln_tta_ros.adaptation.replay import Sample, auxiliary_logits, make_sample
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.policy import as_table

_MIN_STEPS = 20
_MIN_STOPS = 4
_SURE = 0.8
_DAMPING = 0.1
_UPDATES_TO_DOUBLE = 250


@dataclass(frozen=True)
class GuardSettings:
    """The settings `guard.*`."""

    episodes: int = option(8, "Recent episodes on which the branches are compared.", minimum=1)
    drift: float = option(
        0.3, "The most of the frozen branch's sure choices that may change.", minimum=0, maximum=1
    )
    entropy: float = option(
        0.5, "The least entropy, as a share of the frozen branch's.", minimum=0, maximum=1
    )
    checkpoint_every: int = option(50, "Sound updates between checkpoints.", minimum=1)


class BranchStats(NamedTuple):
    """One branch's choice, confidence, entropy and stops at each recent step, as [steps]."""

    choice: Tensor
    sure: Tensor
    entropy: Tensor
    stops: Tensor


class Guard(Method):
    """Compares the branches on recent episodes after each update, and undoes a collapse.

    It runs after the other methods, so weights that it refuses never reach the navigator.
    """

    Settings = GuardSettings
    settings: GuardSettings
    _checkpoint: dict[str, Tensor]
    _next_checkpoint: dict[str, Tensor]
    _good_updates: int
    _update_share: float
    """The share of each update that is kept. A rollback lowers it, lest the collapse repeat."""
    _last: dict[str, Tensor]

    def __init__(self, branches: Branches, settings: GuardSettings, seed: int) -> None:
        super().__init__(branches, settings, seed)
        self.restore(MethodState())

    def before_update(self, episode: Episode) -> None:
        """Add an episode to those on which the branches are compared."""
        if self._update_share < 1 and not self._last:  # after a restart
            self._last = self._weights()
        if episode.steps and all(each.id != episode.id for each in self._recent):
            self.branches.frozen.trace(episode)  # refuses one of another policy
            self._recent.append(episode)
        # A few short episodes may be too little to judge by.
        while len(self._recent) > self.settings.episodes and self._can_spare_oldest():
            self._recent.popleft()

    def after_update(self, methods: Collection[Method], examples: Iterable[Episode] = ()) -> str:
        """Check weights that have changed. Return why they were rolled back, or ''."""
        missing = max(self.settings.episodes - len(self._recent), 0)
        for episode in islice(examples, missing):
            self.before_update(episode)
        self._damp()
        report = self._check_or_roll_back(methods)
        self._last = self._weights() if self._update_share < 1 else {}
        return report

    def state(self) -> MethodState:
        """Save the checkpoint that a rollback would use. The next one is taken anew."""
        return MethodState({"trust": self._update_share}, self.branches.changed(self._checkpoint))

    def restore(self, state: MethodState) -> None:
        self._recent: deque[Episode] = deque()
        self._samples: dict[str, Sample] = {}
        self._checkpoint = self.branches.completed(state.tensors) if state.tensors else {}
        self._next_checkpoint, self._good_updates = self._checkpoint, 0
        self._update_share, self._last = state.values.get("trust", 1.0), {}

    def reset(self) -> None:
        super().reset()
        self.restore(MethodState())

    def _can_spare_oldest(self) -> bool:
        return sum(len(each.steps) for each in list(self._recent)[1:]) >= _MIN_STEPS

    @torch.no_grad()
    def _damp(self) -> None:
        parameters = self.branches.adaptable
        for name, last in self._last.items():
            parameters[name].lerp_(last.to(parameters[name].device), 1 - self._update_share)

    def _check_or_roll_back(self, methods: Collection[Method]) -> str:
        limits = self.settings
        if any(method.has_teacher for method in methods):
            limits = replace(limits, entropy=limits.entropy / 2)
        if not (problem := self._find_problem(limits)):
            self._good_updates += 1
            self._update_share = min(self._update_share * 2 ** (1 / _UPDATES_TO_DOUBLE), 1.0)
            if self._good_updates % self.settings.checkpoint_every == 0:
                # The older one, as the newest may be on the way to a collapse already.
                self._checkpoint, self._next_checkpoint = self._next_checkpoint, self._weights()
            return ""
        if self._checkpoint:
            self.branches.load(self._checkpoint, "the guard's checkpoint")
        else:
            self.branches.reset()
        target = "a checkpoint" if self._checkpoint else "the policy's own weights"
        self._checkpoint, self._next_checkpoint, self._good_updates = {}, {}, 0
        self._update_share *= _DAMPING
        reset_optimisers(method for method in methods if method is not self)
        return f"The auxiliary branch {problem}, and was rolled back to {target}."

    def _weights(self) -> dict[str, Tensor]:
        return {name: each.detach().cpu().clone() for name, each in self.branches.adaptable.items()}

    @torch.no_grad()
    def _find_problem(self, limits: GuardSettings) -> str:
        if not self.branches.is_finite():
            return "has weights that are not finite"
        recent = list(self._recent)
        if not recent:
            return ""
        samples = [self._samples.get(e.id) or make_sample(self.branches, e) for e in recent]
        self._samples = {each.episode.id: each for each in samples}
        traces = map(self.branches.frozen.trace, recent)
        stops = [each.actions.index(STOP) for trace in traces for each in trace.situations]
        frozen = _branch_stats(stops, as_table([each.frozen_logits for each in samples]))
        return diagnose(
            frozen, _branch_stats(stops, auxiliary_logits(self.branches, samples)), limits
        )


def diagnose(frozen: BranchStats, auxiliary: BranchStats, settings: GuardSettings) -> str:
    """Return how the auxiliary branch has collapsed, or '' if it has not."""
    if not auxiliary.entropy.isfinite().all():
        return "gives scores that are not finite"
    if len(frozen.choice) < _MIN_STEPS:
        return ""
    stops, usual_stops = int(auxiliary.stops.sum()), int(frozen.stops.sum())
    if stops > max(0.8 * len(frozen.stops), 2 * usual_stops):
        return "stops nearly everywhere"
    if not stops and usual_stops >= _MIN_STOPS:
        return "never stops"
    changed = (auxiliary.choice != frozen.choice)[frozen.sure]
    if changed.sum() > settings.drift * max(len(changed), _MIN_STEPS):
        return f"has drifted from {changed.float().mean():.0%} of the frozen branch's sure choices"
    # A policy that is sure of everything has no entropy to lose.
    usual, now = float(frozen.entropy.mean()), float(auxiliary.entropy.mean())
    if usual > 0.1 and now < settings.entropy * usual:
        return f"has only {now / usual:.0%} of the frozen branch's entropy left"
    return ""


def _branch_stats(stops: list[int], logits: Tensor) -> BranchStats:
    """`stops` is the index of STOP in each row of `logits`."""
    probabilities = logits.softmax(1).cpu()
    best, choice = probabilities.max(1)
    entropy = torch.special.entr(probabilities).sum(1)
    return BranchStats(choice, best > _SURE, entropy, choice == torch.tensor(stops))
