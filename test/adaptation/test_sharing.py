"""The shortcuts at a step and in replay, against the plain way."""

import copy
from dataclasses import replace

import pytest
import torch

from sim_bridge.evaluation.lockstep import Lockstep
from support.episodes import failing_at, follow, quick_settings, same_tensors, snapshot
from support.golden import MODELS
from support.policies import save_tiny_policy
from vln_tta_ros.adaptation.branch_runner import BranchRunner
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.methods.eam import Eam, EamSettings
from vln_tta_ros.adaptation.replay import make_sample
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.bench.speed import baseline
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.policy import as_table
from vln_tta_ros.storage.episodes.journal import Journal

either_mode = pytest.mark.parametrize("light", [False, True])


@pytest.fixture(scope="module", params=["compact", *MODELS])
def walked(request, tmp_path_factory):
    """A policy, and its episodes: of uneven lengths and texts, and some with a blocked move."""
    folder = tmp_path_factory.mktemp("walked")
    save_tiny_policy(request.param, folder / "policy")
    agent = Agent(quick_settings(folder, policy=str(folder / "policy"), adapt="none"))
    episodes = [follow(agent, n, failing_at(2 * n + 1, Outcome.BLOCKED)) for n in range(4)]
    episodes[1] = replace(episodes[1], instruction=Instruction("go"), steps=episodes[1].steps[:2])
    return folder / "policy", episodes


def drifted(folder, light, in_full=False):
    policy = load_policy(folder)
    branches = Branches(baseline.in_full(policy) if in_full else policy, light)
    torch.manual_seed(0)
    for name, parameter in branches.adaptable.items():
        if "token_type" not in name:  # no gradient ever moves its row for the text
            parameter.data += 0.05 * torch.randn_like(parameter)
    return branches


@either_mode
@pytest.mark.slow
def test_a_step_equals_the_plain_one(walked, light):
    folder, episodes = walked
    ours, theirs = drifted(folder, light), drifted(folder, light, in_full=True)
    for episode in episodes:
        pair = BranchRunner(ours, episode.instruction, both=True)
        found = list(pair.retrace(ours.frozen.trace(episode)))
        torch.testing.assert_close(found, baseline.walk(theirs, episode), atol=1e-5, rtol=1e-4)
    assert not torch.allclose(*found[0])


@either_mode
@pytest.mark.parametrize("micro_batch", [0, 3])
@pytest.mark.slow
def test_an_update_has_the_plain_gradients(walked, light, micro_batch):
    folder, episodes = walked
    ours, theirs = drifted(folder, light), drifted(folder, light, in_full=True)
    frozen = as_table(ours.frozen.rescore(episodes))
    shares = torch.special.entr(frozen.softmax(1)).sum(1) / frozen.isfinite().sum(1).log()
    settings = EamSettings(entropy_threshold=float(shares.nanmedian()) + 1e-5)
    eam = Eam(ours, replace(settings, micro_batch=micro_batch), 0)
    assert 0 < eam.confident(frozen).sum() < len(frozen)
    assert eam.update([make_sample(ours, each) for each in episodes])
    baseline.eam_loss(Eam(theirs, settings, 0), episodes).backward()
    moments = eam.state().tensors
    expected = {n: p.grad for n, p in theirs.adaptable.items() if p.grad is not None}
    found = {name: 10 * moments[f"{name}/exp_avg"] for name in expected}
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-3)
    assert max(each.abs().max() for each in expected.values()) > 1e-3


def test_light_adapts_the_top_and_the_head_alone(walked):
    branches = Branches(load_policy(walked[0]), light=True)
    groups = branches.frozen.parameter_groups()
    assert set(branches.adaptable) <= {*groups["top"], *groups["head"]}
    for name in groups["trunk"] + groups["text"]:
        assert branches.auxiliary.get_parameter(name) is branches.frozen.get_parameter(name)


@pytest.fixture
def settings(tmp_path):
    save_tiny_policy("hamt-r2r", tmp_path / "policy")
    values = {"policy": str(tmp_path / "policy"), "eam.entropy_threshold": 2}
    return quick_settings(tmp_path / "state", **values)


@either_mode
def test_the_adapter_needs_no_frozen_branch_but_can_do_without_activations(
    settings, light, tmp_path
):
    agent = Agent(settings | {"light": light})
    for number in range(4):
        episode = follow(agent, number)
        Journal(tmp_path / "other").append(episode)
    for damaged in list((tmp_path / "other").rglob("activations.safetensors"))[:3]:
        damaged.write_bytes(damaged.read_bytes()[:-1] + b"\x01")
    spared = Learner(settings | {"light": light})
    spared.model.branches.frozen.begin = None
    other = Learner(settings | {"light": light, "state_dir": str(tmp_path / "other")})
    for learner in (spared, other):
        assert [each.verdict.name for each in learner.catch_up()][2:] == ["UPDATED"] * 2
        learner.close()
    assert same_tensors(spared.model.branches.adaptable, other.model.branches.adaptable)


def test_trying_light_loses_nothing_of_what_was_learnt(settings):
    learnt = {}
    for light in (False, True):
        with Lockstep(settings | {"light": light}) as both:
            for number in range(3):
                follow(both, number)
            learnt[light] = snapshot(both.agent.model.branches.auxiliary)
    assert not same_tensors(*learnt.values())
    for light, weights in learnt.items():
        branches = Agent(settings | {"light": light}).model.branches
        assert same_tensors(snapshot(branches.auxiliary), weights)


def test_weights_can_be_written_less_often(settings):
    with Lockstep(settings | {"publish_every": 3}) as both:
        versions = [follow(both, n).steps[0].proposed.weights_version for n in range(7)]
    assert versions == [0] * 5 + [1] * 2
    assert both.learner.weights.version == 2  # on closing


@pytest.mark.parametrize("walked", ["duet-r2r"], indirect=True)
@pytest.mark.parametrize("room", [1, 0])
def test_out_of_memory_shrinks_the_micro_batch(walked, room, caplog):
    class Cramped(Eam):
        def _loss(self, samples, passing):
            if len(samples) > room:
                raise torch.OutOfMemoryError
            return super()._loss(samples, passing)

    branches, settings = drifted(walked[0], False), EamSettings(entropy_threshold=2)
    roomy, cramped = Eam(copy.deepcopy(branches), settings, 0), Cramped(branches, settings, 0)
    batch = [make_sample(branches, each) for each in walked[1]]
    if room:
        assert cramped.update(batch) and roomy.update(batch)
        torch.testing.assert_close(cramped.optimiser.means(), roomy.optimiser.means())
    else:
        with pytest.raises(InputError, match="Turn 'light' on"):
            cramped.update(batch)
        assert same_tensors(branches.adaptable, roomy.branches.adaptable)
    assert "eam.micro_batch is now 1" in caplog.text
