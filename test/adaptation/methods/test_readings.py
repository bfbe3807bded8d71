"""DAVIS*, and the settings for what EAM's paper leaves open."""

import math

import pytest
import torch

from sim_bridge.evaluation.lockstep import Lockstep
from support.episodes import follow, quick_settings, same_tensors, snapshot


def run(state, numbers, **changes):
    with Lockstep(quick_settings(state, **changes)) as both:
        for number in numbers:
            follow(both, number)
    return both.learner


def test_davis_learns_from_each_episode_and_a_restart_changes_nothing(tmp_path):
    unbroken = run(tmp_path / "unbroken", range(4), adapt="davis")
    run(tmp_path / "broken", range(2), adapt="davis")
    resumed = run(tmp_path / "broken", range(2, 4), adapt="davis")
    assert unbroken.weights.version == 4
    ours, theirs = (each.model.branches for each in (unbroken, resumed))
    assert same_tensors(snapshot(ours.auxiliary), snapshot(theirs.auxiliary))
    assert not same_tensors(snapshot(ours.auxiliary), snapshot(ours.frozen))


@pytest.mark.parametrize(
    ("changes", "sizes"),
    [
        ({}, [2, 2, 2, 2]),
        ({"eam.store_first": True}, [2, 2, 2, 2, 2]),
        ({"eam.robots": 2}, [2, 2]),
        ({"eam.robots": 2, "eam.full_replay": True}, [3, 3]),
    ],
)
def test_when_eam_updates_and_on_how_many_episodes(tmp_path, monkeypatch, changes, sizes):
    from vln_tta_ros.adaptation.methods.eam import Eam

    found = []
    monkeypatch.setattr(Eam, "update", lambda self, batch: bool(found.append(len(batch))))
    run(tmp_path, range(6), **changes)
    assert found == sizes


def test_the_other_readings_change_the_gate_and_the_gradient(tmp_path):
    def eam(name, **changes):
        return run(tmp_path / name, range(3), **changes).model.method_chain.methods["eam"]

    def first_moments(method):
        return torch.cat([each.flatten() for each in method.optimiser.means()])

    usual, unsure = eam("usual"), torch.tensor([1.0, 0.0, 0.0, -math.inf])
    assert not usual.confident(unsure) and eam("wide", **{"eam.actions": 38}).confident(unsure)
    summed, soft = (
        first_moments(eam(k, **{f"eam.{k}": True})) for k in ("summed_loss", "soft_labels")
    )
    steps = summed.norm() / first_moments(usual).norm()
    assert steps > 2 and steps == pytest.approx(round(steps.item()), abs=1e-3)
    assert soft.norm() < first_moments(usual).norm() / 10  # the branches still agree
