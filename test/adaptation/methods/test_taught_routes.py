"""Feedback and the guard on taught routes, whose stored actions are not in DUET's order."""

from dataclasses import replace

import pytest
import torch

from support.episodes import house
from support.policies import save_tiny_policy
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.methods.feedback import Feedback, FeedbackSettings
from vln_tta_ros.adaptation.methods.guard import Guard, GuardSettings
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.navigator.demonstration_writer import DemonstrationWriter
from vln_tta_ros.policies.folder import load_policy

either_action_order = pytest.mark.parametrize("architecture", ["compact", "duet-r2r"])


def make_branches(architecture, tmp_path):
    save_tiny_policy(architecture, tmp_path / "policy")
    return Branches(load_policy(tmp_path / "policy"))


def reference_path():
    dataset, _ = house()
    return list(dataset.references[dataset.tasks[0].id].path)


def teach(tmp_path, path):
    """Return the episode that teach-in records along `path`."""
    dataset, world = house()
    route = [world.start(dataset.tasks[0])]
    for place in path[1:]:
        route.append(world.move(route[-1], place))
    values = {"state_dir": str(tmp_path), "policy": str(tmp_path / "policy"), "device": "cpu"}
    return DemonstrationWriter(values).write(dataset.tasks[0].instruction.text, route).read()


def probabilities_by_action(policy, episode):
    steps = zip(policy.trace(episode).situations, policy.rescore([episode])[0], strict=True)
    return [dict(zip(each.actions, row.softmax(0), strict=True)) for each, row in steps]


def feedback_loss(branches, episode, success, monkeypatch):
    monkeypatch.setattr(Optimiser, "descend", lambda self, loss: loss.item())
    method = Feedback(branches, FeedbackSettings(), 0)
    assert method.after_feedback(episode, success, {})
    return method.take_loss()


@either_action_order
def test_a_success_trains_the_moves_that_were_driven(architecture, tmp_path, monkeypatch):
    branches, path = make_branches(architecture, tmp_path), reference_path()
    episode = teach(tmp_path, path)
    steps = zip(probabilities_by_action(branches.frozen, episode), [*path[1:], STOP], strict=True)
    expected = -torch.stack([step[action] for step, action in steps]).log().mean()
    assert feedback_loss(branches, episode, True, monkeypatch) == pytest.approx(
        float(expected), abs=1e-5
    )


@either_action_order
def test_a_failure_trains_against_the_stop(architecture, tmp_path, monkeypatch):
    branches = make_branches(architecture, tmp_path)
    episode = teach(tmp_path, reference_path())
    expected = -(1 - probabilities_by_action(branches.frozen, episode)[-1][STOP]).log()
    assert feedback_loss(branches, episode, False, monkeypatch) == pytest.approx(
        float(expected), abs=1e-5
    )


def test_a_move_that_the_policy_masks_is_not_trained(tmp_path, monkeypatch):
    branches = make_branches("duet-r2r", tmp_path)
    start, second = reference_path()[:2]
    episode = teach(tmp_path, [start, second, start])
    _, back, last = probabilities_by_action(branches.frozen, episode)
    assert back[start] == 0
    expected = -last[STOP].log()
    assert feedback_loss(branches, episode, True, monkeypatch) == pytest.approx(
        float(expected), abs=1e-5
    )


def test_the_guard_sees_that_duet_stops_everywhere(tmp_path, monkeypatch):
    branches = make_branches("duet-r2r", tmp_path)
    episode = teach(tmp_path, reference_path())

    def add_to_stop_logit(policy, amount):
        top = policy.top

        def biased(stem, situations):
            output = top(stem, situations)
            output.logits[:, situations[0].actions.index(STOP)] += amount
            return output

        monkeypatch.setattr(policy, "top", biased)

    add_to_stop_logit(branches.frozen, -100)
    add_to_stop_logit(branches.auxiliary, 100)
    guard = Guard(branches, GuardSettings(drift=1, entropy=0), 0)
    for number in range(8):
        guard.before_update(replace(episode, id=str(number)))
    assert "stops nearly everywhere" in guard.after_update([guard])
