import copy
import math
from dataclasses import replace

import pytest
import torch

from support.episodes import failing_at, follow, quick_settings, same_tensors, snapshot
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.methods.eam import Eam, EamSettings
from vln_tta_ros.core.decision import Outcome, Situation
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import load_policy


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    agent = Agent(quick_settings(tmp_path_factory.mktemp("state"), adapt="none"))
    # Each has a blocked move, or none where the episode is shorter than that.
    walked = [follow(agent, n, failing_at(1 + 3 * n, Outcome.BLOCKED)) for n in range(8)]
    return {episode.id: episode for episode in walked}


def make_eam(**settings):
    settings = {"learning_rate": 1e-3, "buffer_size": 4, "batch_size": 3} | settings
    return Eam(Branches(load_policy(DEMO_POLICY)), EamSettings(**settings), seed=0)


def feed(eam, episodes, part=slice(None)):
    return [eam.after_episode(episode, episodes) for episode in list(episodes.values())[part]]


def step_by_step(policy, episode):
    """The logits of the valid actions, one step at a time, with no batch and no planner."""
    state, trail, closed = policy.begin([episode.instruction]), (), set()
    for step in episode.steps:
        actions = (*(candidate.place for candidate in step.observation.candidates), "STOP")
        allowed = tuple(action not in closed for action in actions)
        situation = Situation(step.observation, actions, allowed, trail)
        scores = policy.score(state, [situation])
        yield scores.logits[0][list(allowed)]
        if step.outcome is not Outcome.ARRIVED:
            closed.add(step.executed)
        elif step.executed != "STOP":
            state = policy.advance(scores.pending, [situation], [actions.index(step.executed)])
            trail += (step.observation,)


@pytest.mark.slow
def test_an_update_equals_the_definition(episodes, monkeypatch):
    a = 0.02
    eam = make_eam(entropy_threshold=a)
    torch.manual_seed(0)
    with torch.no_grad():  # branches that differ, so that each gate and the label matter
        for parameter in eam.branches.adaptable.values():
            parameter += 0.12 * torch.randn_like(parameter)
    frozen, auxiliary = eam.branches.frozen, copy.deepcopy(eam.branches.auxiliary)
    before = snapshot(auxiliary)
    draws, draw = [], eam._reservoir.draw
    monkeypatch.setattr(eam._reservoir, "draw", lambda n: draws.append(draw(n)) or draws[-1])
    assert feed(eam, episodes, slice(4)) == [False, False, False, True]
    [earlier] = draws
    assert len(earlier) == 2
    assert set(earlier) < set(list(episodes)[:3])

    def confident(logits):
        p = logits.softmax(0)
        return bool(-(p * p.log()).sum() < a * math.log(len(logits)))

    losses, gates = [], set()
    for name in [list(episodes)[3], *earlier]:
        pairs = zip(*(step_by_step(b, episodes[name]) for b in (frozen, auxiliary)), strict=True)
        for z_frozen, z_auxiliary in pairs:
            combined = (z_frozen + z_auxiliary) / 2 if confident(z_auxiliary) else z_frozen
            gates.add((confident(z_frozen), confident(z_auxiliary)))
            if confident(z_frozen):
                losses.append(torch.nn.functional.cross_entropy(z_auxiliary, combined.argmax()))
    assert {(True, True), (True, False), (False, False)} <= gates
    torch.stack(losses).mean().backward()

    moments = eam.state().tensors
    for name, parameter in auxiliary.named_parameters():
        gradient = parameter.grad
        torch.testing.assert_close(moments[f"{name}/exp_avg"], 0.1 * gradient, atol=1e-6, rtol=1e-3)
        # Adam's first step is the learning rate, against the gradient's sign.
        clear = gradient.abs() > 1e-4
        moved = (eam.branches.adaptable[name] - before[name])[clear]
        torch.testing.assert_close(moved, -1e-3 * gradient.sign()[clear], atol=1e-6, rtol=0)


def test_the_frozen_branch_never_changes(episodes):
    eam = make_eam(learning_rate=0.01)
    source = snapshot(eam.branches.frozen)
    assert any(feed(eam, episodes))
    assert same_tensors(snapshot(eam.branches.frozen), source)
    assert not same_tensors(snapshot(eam.branches.auxiliary), source)


def test_no_step_is_taken_if_no_decision_passes_the_gate(episodes):
    eam = make_eam(entropy_threshold=0)
    assert not any(feed(eam, episodes))
    assert same_tensors(snapshot(eam.branches.auxiliary), snapshot(eam.branches.frozen))


def test_the_auxiliary_branch_joins_only_when_confident():
    eam, frozen = make_eam(), torch.tensor([1.0, 0.0, -math.inf])
    logits, used = eam.combine(frozen, torch.tensor([0.0, 5.0, -math.inf]))
    assert (logits.tolist(), used) == ([0.5, 2.5, -math.inf], True)
    # An entropy of 0.365 is below 0.4 ln 3, but the masked action does not count.
    for unsure in ([0.0, 2.0, -math.inf], [math.nan] * 3):
        logits, used = eam.combine(frozen, torch.tensor(unsure))
        assert (logits.tolist(), used) == (frozen.tolist(), False)


def test_reset_is_exact(episodes):
    used, new = make_eam(), make_eam()
    feed(used, episodes)
    used.reset()
    assert feed(used, episodes) == feed(new, episodes)
    assert same_tensors(snapshot(used.branches.auxiliary), snapshot(new.branches.auxiliary))


def test_a_deleted_episode_leaves_the_reservoir(episodes):
    eam = make_eam()
    feed(eam, episodes, slice(3))
    first, *others = episodes
    remaining = {name: episodes[name] for name in others}
    assert feed(eam, remaining, slice(2, 3)) == [False]
    assert first not in eam.kept_episodes()


def test_an_episode_that_the_policy_cannot_score_changes_nothing(episodes):
    eam = make_eam()
    feed(eam, episodes, slice(4))
    before, kept = snapshot(eam.branches.auxiliary), eam.kept_episodes()
    episode = list(episodes.values())[4]
    step = episode.steps[0]
    views = replace(step.observation.views, vectors=step.observation.views.vectors * math.nan)
    spoilt = replace(step, observation=replace(step.observation, views=views))
    with pytest.raises(InputError, match="not finite"):
        eam.after_episode(replace(episode, steps=(spoilt, *episode.steps[1:])), episodes)
    assert same_tensors(snapshot(eam.branches.auxiliary), before)
    assert eam.kept_episodes() == kept
