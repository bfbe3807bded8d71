"""The rows for a step and for an update, on HAMT and on DUET."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vln_tta_ros.adaptation.branch_runner import BranchRunner
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.methods.eam import Eam, EamSettings
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.adaptation.replay import Sample, make_sample
from vln_tta_ros.bench.speed import baseline, workload
from vln_tta_ros.bench.speed.timing import Work, compare_timings, time_interleaved
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.system import keep_freed_memory
from vln_tta_ros.storage.episodes.activations import read_activations, write_activations

_COMPARED_EPISODES = 24


@dataclass(frozen=True)
class Case:
    """The network and the mode that one side of a row runs."""

    architecture: str
    network: Mapping[str, object]
    light: bool
    scratch: Path
    reduced: bool = False


class _DrawnGate(Eam):
    drawn: dict[str, list[bool]]
    """By episode, as a short GPU splits the batch."""

    def passing_steps(self, samples: Sequence[Sample]) -> list[list[bool]]:
        return [self.drawn[each.episode.id] for each in samples]


def measure(
    update: bool,
    light: bool,
    device: str,
    runs: int,
    network: Mapping[str, object] = workload.FULL_SIZE,
) -> dict[str, Any]:
    """Time a step or an update. `error` is the sides' largest relative difference."""
    models, sides = {}, (_update, _plain_update) if update else (_step, _plain_step)
    for name, architecture in workload.MODELS.items():
        with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
            case = Case(architecture, network, light, Path(scratch))
            ours, theirs = time_interleaved([partial(side, case) for side in sides], device, runs)
        error = float(np.abs(ours.result - theirs.result).max() / np.abs(theirs.result).max())
        models[name] = compare_timings(ours, theirs, 1 if update else workload.STEPS) | {
            "error": error
        }
    return {"ratio": min(each["ratio"] for each in models.values()), **models}


def measure_fast_step(
    device: str, runs: int, network: Mapping[str, object] = workload.FULL_SIZE
) -> dict[str, Any]:
    """Time a step in reduced precision, and count the decisions that stay as they were."""
    models = {}
    for name, architecture in workload.MODELS.items():
        with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
            case = Case(architecture, network, False, Path(scratch), reduced=True)
            sides = [partial(side, case) for side in (_step, _plain_step)]
            ours, theirs = time_interleaved(sides, device, runs)
            [same] = time_interleaved([partial(_same_decisions, case)], device, 0)
        models[name] = compare_timings(ours, theirs, workload.STEPS) | same.result
    worst = {key: min(each[key] for each in models.values()) for key in ("ratio", "same_decisions")}
    return worst | models


def _same_decisions(case: Case, device: torch.device) -> Work:
    eam, _ = _prepare(case, device, in_full=False)
    episodes = workload.varied_episodes(eam.branches.frozen, _COMPARED_EPISODES)

    def decisions(reduced: bool) -> list[int]:
        steps = (both for e in episodes for both in walk(eam.branches, e, case.scratch, reduced))
        return [int(eam.combine(*both).logits.argmax()) for both in steps]

    def work() -> dict[str, float]:
        same = np.equal(decisions(True), decisions(False))
        return {"same_decisions": float(same.mean()), "decisions": len(same)}

    return work


def walk(
    branches: Branches, episode: Episode, folder: Path, reduced: bool = False
) -> list[list[Tensor]]:
    """Score an episode as the navigator does, including writing its activations."""
    runner = BranchRunner(branches, episode.instruction, both=True, reduced=reduced)
    logits = list(runner.retrace(branches.frozen.trace(episode)))
    write_activations(folder, runner.activations())
    return logits


def _prepare(case: Case, device: torch.device, in_full: bool) -> tuple[Eam, list[Episode]]:
    policy = workload.random_policy(case.architecture, case.network).to(device)
    branches = Branches(baseline.in_full(policy) if in_full else policy, case.light)
    eam, episodes = _DrawnGate(branches, EamSettings(), 0), workload.straight_episodes(policy)
    eam.drawn = {e.id: own for e, own in zip(episodes, workload.passing_steps(), strict=True)}
    return eam, episodes


def _step(case: Case, device: torch.device) -> Work:
    eam, episodes = _prepare(case, device, in_full=False)
    return lambda: _combined(eam, walk(eam.branches, episodes[0], case.scratch, case.reduced))


def _plain_step(case: Case, device: torch.device) -> Work:
    eam, episodes = _prepare(case, device, in_full=True)
    return lambda: _combined(eam, baseline.walk(eam.branches, episodes[0]))


def _combined(eam: Eam, steps: list[list[Tensor]]) -> Any:
    rows = torch.cat([row for both in steps for row in (eam.combine(*both).logits, both[1])])
    return rows[rows.isfinite()].cpu().numpy()


def _update(case: Case, device: torch.device) -> Work:
    eam, (new, *earlier) = _prepare(case, device, in_full=False)
    replayed = [make_sample(eam.branches, each) for each in earlier]
    walk(eam.branches, new, case.scratch)
    keep_freed_memory()  # as the adapter does, and on both sides

    def work() -> Any:
        read = replace(new, activations=read_activations(case.scratch))
        eam.update([make_sample(eam.branches, read), *replayed])
        return _some_moments(eam.optimiser)

    return work


def _plain_update(case: Case, device: torch.device) -> Work:
    eam, episodes = _prepare(case, device, in_full=True)
    passing = torch.tensor(workload.passing_steps(), device=device).flatten()
    keep_freed_memory()

    def work() -> Any:
        eam.optimiser.descend(baseline.eam_loss(eam, episodes, passing))
        return _some_moments(eam.optimiser)

    return work


def _some_moments(optimiser: Optimiser) -> Any:
    """Sample Adam's first moments, which after one update are a tenth of the gradients."""
    return torch.cat([each.flatten()[:64] for each in optimiser.means()]).cpu().numpy()
