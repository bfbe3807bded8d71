"""Scoring recorded steps again, reusing the frozen branch's stored activations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from vln_tta_ros.adaptation import sharing
from vln_tta_ros.adaptation.branch_runner import BranchRunner
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.sharing import FrozenStep, Shared
from vln_tta_ros.core.episode import Activations, Episode
from vln_tta_ros.policies.layers.staged import as_one_batch
from vln_tta_ros.policies.policy import Trace, as_table, mask

T = TypeVar("T")


class Sample(NamedTuple):
    """An episode with the frozen branch's results at each of its steps."""

    episode: Episode
    steps: list[FrozenStep]

    @property
    def frozen_logits(self) -> list[Tensor]:
        return [step.logits for step in self.steps]


@torch.no_grad()
def make_sample(branches: Branches, episode: Episode) -> Sample:
    """Get the frozen branch's results for an episode, from its activations if it has them.

    The episode is scored alone, so that its logits do not depend on a batch.
    """
    frozen, kind = branches.frozen, sharing.what_is_shared(branches)
    if kind is None:
        return Sample(episode, [FrozenStep(each, {}) for each in frozen.rescore([episode])[0]])
    trace = frozen.trace(episode)
    steps = sharing.from_activations(kind, episode.activations, frozen.device)
    if len(steps) != len(episode.steps):
        steps = sharing.from_activations(kind, _walk_again(branches, trace), frozen.device)
    return Sample(replace(episode, activations={}), steps)


def auxiliary_logits(
    branches: Branches, samples: Sequence[Sample], wanted: Sequence[Sequence[bool]] | None = None
) -> Tensor:
    """Return masked logits of [wanted steps, actions], with gradients. None selects all steps."""
    wanted = wanted or [[True] * len(each.steps) for each in samples]
    kind = sharing.what_is_shared(branches)
    if kind is None:
        rescored = branches.auxiliary.rescore([each.episode for each in samples])
        return as_table([chosen_steps(rescored, wanted)])
    policy = sharing.staged_auxiliary(branches)
    traces = [policy.trace(each.episode) for each in samples]
    situations = chosen_steps([each.situations for each in traces], wanted)
    if kind is Shared.LOGITS:
        embedded = policy.embed_traces(list(map(_up_to_the_last, traces, wanted)))
        logits = policy.top(
            policy.trunk(as_one_batch(chosen_steps(embedded, wanted))), situations
        ).logits
    else:
        shared = [step.shared for step in chosen_steps([each.steps for each in samples], wanted)]
        logits = sharing.take_over(branches, as_one_batch(shared), situations)
    return mask(logits, situations)


def _walk_again(branches: Branches, trace: Trace) -> Activations:
    runner = BranchRunner(branches, trace.instruction, both=False)
    list(runner.retrace(trace))
    return runner.activations()


def chosen_steps(steps: Sequence[Sequence[T]], wanted: Sequence[Sequence[bool]]) -> list[T]:
    return [each for runner in zip(steps, wanted, strict=True) for each in compress(*runner)]


def _up_to_the_last(trace: Trace, wanted: Sequence[bool]) -> Trace:
    count = max((number + 1 for number, each in enumerate(wanted) if each), default=0)
    return Trace(trace.instruction, trace.situations[:count], [*trace.moves[:count][:-1], 0])
