"""Tent, FSTTA, an operator's feedback, the guard, and EAM's variants."""

import json
from statistics import fmean

import pytest
import torch

from sim_bridge.evaluation.lockstep import Lockstep
from support.episodes import follow, house_body, quick_settings, same_tensors, snapshot
from vln_tta_ros.adaptation.methods.fstta import fast_direction, slow_direction
from vln_tta_ros.adaptation.methods.guard import BranchStats, GuardSettings, diagnose
from vln_tta_ros.adaptation.reservoir import Reservoir
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.navigator.agent import Agent


def changed(branches):
    frozen = branches.frozen.state_dict()
    return {n for n, each in branches.auxiliary.state_dict().items() if not each.equal(frozen[n])}


@torch.no_grad()
def log_probabilities(policy, episode):
    return [row.log_softmax(0) for row in policy.rescore([episode])[0]]


@pytest.mark.parametrize(("method", "most"), [("tent", 10), ("fstta", 8)])
def test_entropy_falls_and_only_layer_norms_move(tmp_path, method, most):
    rates = {"tent.learning_rate": 1e-2, "fstta.fast_rate": 1.0, "fstta.slow_rate": 1.0}
    agent = Agent(quick_settings(tmp_path, adapt=method, **rates))
    episodes, branches = [follow(agent, n) for n in range(5)], agent.model.branches
    before, after = (
        fmean(
            float(-(row.exp() * row).sum())
            for e in episodes
            for row in log_probabilities(policy, e)
        )
        for policy in (branches.frozen, branches.auxiliary)
    )
    assert after < before
    assert changed(branches) <= set(branches.frozen.parameter_groups()["norms"])
    assert most - 1 <= len(changed(branches)) <= most
    agent.model.method_chain.reset()
    assert not changed(branches)


def test_fsttas_directions_equal_their_definitions():
    rows = torch.randn(5, 12, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    mean, (values, vectors) = rows[:3].mean(0), torch.linalg.eigh(torch.cov(rows[:3].T))
    fast = vectors @ (vectors.T @ mean / values.clamp(min=1e-6))
    direction, spread = fast_direction(list(rows[:3]))
    torch.testing.assert_close(direction, fast * mean.norm() / fast.norm())
    assert spread == pytest.approx(float(values.sum()))
    guide = sum(0.1 ** (4 - n) * (rows[0] - rows[n]) for n in range(1, 5)) / 1.111
    values, vectors = torch.linalg.eigh(torch.cov(rows.T))
    slow = guide.norm() * vectors @ (values / values.norm() * (vectors.T @ guide).sign())
    torch.testing.assert_close(slow_direction(list(rows)), slow)


@pytest.mark.parametrize("verdict", ["success", "failure"])
def test_an_operators_verdict_is_learnt_once(cli, tmp_path, verdict):
    values = quick_settings(tmp_path, adapt="feedback")
    assert "has no episodes" in cli("feedback", verdict, "--state", tmp_path, fails=True)
    with Lockstep(values) as both:
        episode = follow(both)
    assert "no episode '7'" in cli("feedback", verdict, 7, "--state", tmp_path, fails=True)
    assert episode.id in cli("feedback", verdict, "--state", tmp_path)
    for _ in range(2):
        with Lockstep(values) as both:
            assert both.agent.model.weights.version == 1
    taken = [step.proposed.actions.index(step.executed) for step in episode.steps]
    branches = both.agent.model.branches
    before, after = (
        [
            float(row[index])
            for row, index in zip(log_probabilities(policy, episode), taken, strict=True)
        ]
        for policy in (branches.frozen, branches.auxiliary)
    )
    assert episode.steps[-1].executed == STOP
    assert sum(after) > sum(before) if verdict == "success" else after[-1] < before[-1]
    assert json.loads(cli("episodes", "list", "--json", "--state", tmp_path))[0]["labelled"]


@pytest.mark.parametrize(
    ("method", "rate"), [("eam", "eam.learning_rate"), ("tent", "tent.learning_rate")]
)
def test_the_guard_rolls_back_a_ruinous_rate_and_status_says_so(cli, tmp_path, method, rate):
    with Lockstep(quick_settings(tmp_path, adapt=f"guard+{method}+recall", **{rate: 3.0})) as both:
        for number in range(8):
            follow(both, number)
    status = json.loads(cli("status", "--state", tmp_path, "--json"))
    assert status["rollbacks"] >= 1 and "rolled back to the policy's own" in status["last_rollback"]
    assert status["episodes"] == 8 and status["places_known"] > 8
    assert status["updates"] == (6 if "eam" in method else 0)
    assert "rolled back" in cli("status", "--state", tmp_path)


def test_the_guard_sees_a_collapse_when_episodes_are_short(tmp_path):
    changes = {"eam.learning_rate": 3.0, "guard.episodes": 2}
    with Lockstep(quick_settings(tmp_path, adapt="guard+eam+recall", **changes)) as both:
        steps = [len(follow(both, number).steps) for number in range(12)]
    assert max(steps) < 10 and both.learner.stats.counts["rollbacks"] >= 1


def test_the_guard_is_shown_every_place_that_recall_passes_without_looking(tmp_path):
    with Lockstep(quick_settings(tmp_path, adapt="guard+eam+recall")) as both:
        both.tour(house_body())
        shown = []
        both.learner.model.method_chain.methods["guard"].before_update = shown.append
        body = house_body()
        episode = both.follow(body.episode_log.task.instruction, body)
    driven = body.episode_log.attempt.path
    assert len(episode.steps) == 2 < len(driven)
    assert [step.observation.place for step in shown[0].steps] == driven


def test_the_guard_leaves_sound_learning_alone_and_keeps_a_checkpoint(tmp_path):
    def run(adapt):
        quiet = {"eam.learning_rate": 1e-5, "guard.checkpoint_every": 2}
        with Lockstep(quick_settings(tmp_path / adapt, adapt=adapt, **quiet)) as both:
            history = [
                (follow(both, n), snapshot(both.agent.model.branches.auxiliary)) for n in range(7)
            ]
        return both.learner.model, [weights for _, weights in history]

    (model, guarded), (_, alone) = run("eam+guard"), run("eam")
    assert all(map(same_tensors, guarded, alone))
    for target in (guarded[3], snapshot(model.branches.frozen)):
        model.branches.adaptable["head.1.weight"].data[0, 0] = torch.nan
        assert "not finite" in model.method_chain.methods["guard"].after_update(
            model.method_chain.methods.values()
        )
        assert same_tensors(snapshot(model.branches.auxiliary), target)
    assert (
        not model.method_chain.methods["eam"].state().tensors
        and model.method_chain.methods["eam"].kept_episodes()
    )


def test_after_a_rollback_a_tenth_of_each_update_is_kept_also_past_a_restart(tmp_path):
    values = quick_settings(tmp_path, adapt="eam+guard", **{"eam.learning_rate": 0})
    with Lockstep(values) as both:
        follow(both)
        model = both.learner.model
        model.branches.adaptable["head.1.weight"].data[0, 0] = torch.nan
        assert model.method_chain.methods["guard"].after_update(model.method_chain.methods.values())
    with Lockstep(values) as both:
        follow(both, 1)
        model = both.learner.model
        weights = model.branches.adaptable["head.1.weight"].data
        before = float(weights[0, 0])
        weights[0, 0] += 0.01
        assert not model.method_chain.methods["guard"].after_update(
            model.method_chain.methods.values()
        )
        assert float(weights[0, 0]) == pytest.approx(before + 0.001, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, ""),
        ({"entropy": torch.full((40,), torch.nan)}, "not finite"),
        ({"entropy": torch.full((40,), 0.01)}, "entropy"),
        ({"choice": torch.ones(40)}, "drifted"),
        ({"stops": torch.ones(40, dtype=torch.bool)}, "everywhere"),
        ({"stops": torch.zeros(40, dtype=torch.bool)}, "never stops"),
    ],
)
def test_each_kind_of_collapse_is_named(change, words):
    steps = torch.arange(40)
    frozen = BranchStats(torch.zeros(40), steps % 2 == 0, torch.full((40,), 0.7), steps % 6 == 0)
    found = diagnose(frozen, frozen._replace(**change), GuardSettings())
    assert words in found and bool(found) == bool(words)


def test_several_robots_share_one_update(tmp_path):
    sizes = {"eam.robots": 3, "eam.batch_size": 4, "eam.buffer_size": 8}
    versions = []
    for stretch in (range(7), range(7, 12)):
        with Lockstep(quick_settings(tmp_path, **sizes)) as both:
            versions += [(follow(both, n), both.learner.weights.version)[1] for n in stretch]
    assert versions == [0] * 8 + [1] * 3 + [2]


def test_without_the_frozen_branch_the_adapting_one_decides_alone(tmp_path):
    with Lockstep(quick_settings(tmp_path, **{"eam.frozen_branch": False})) as both:
        for number in range(4):
            follow(both, number)
        episode = follow(both.agent, 5)
    own = log_probabilities(both.agent.model.branches.auxiliary, episode)
    for step, row in zip(episode.steps, own, strict=True):
        assert step.proposed.probabilities == pytest.approx(row.exp().tolist(), abs=1e-5)
    assert changed(both.agent.model.branches)


def test_a_horizon_keeps_the_reservoir_recent():
    ages = []
    for seed in range(20):
        reservoir = Reservoir(16, seed, horizon=100)
        for number in range(2000):
            reservoir.offer(str(number))
        ages += [2000 - int(each) for each in reservoir.ids]
    assert fmean(ages) == pytest.approx(100, rel=0.2)
