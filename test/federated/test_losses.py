from dataclasses import replace

import pytest
import torch

from sim_bridge.datasets.dataset import ReferenceTeacher
from support.episodes import failing_at, follow, house
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.federated.local_training import discrepancy, gate_changes
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import build_policy, load_policy
from vln_tta_ros.policies.policy import PolicyOutput, Retraced
from vln_tta_ros.training.actor_critic import Critic, Environment, actor_critic_loss, reward
from vln_tta_ros.training.demonstrations import demonstration_loss, recorded_demonstration


def test_the_rewards():
    assert [reward(metres, metres, stop=True) for metres in (0.9, 1.1)] == [2, -2]
    assert [reward(*move, stop=False) for move in ((5, 4), (4, 5), (0.25, 2))] == [1, -1, -2.5]


def test_actor_critic_alone_learns_to_stop_at_the_goal():
    (dataset, world), demo = house(), load_policy(DEMO_POLICY)
    torch.manual_seed(0)
    policy = build_policy(replace(demo.config, max_steps=2), demo.tokenizer).eval()
    critic = Critic(policy.sizes.width)
    tasks = [replace(task, start=dataset.references[task.id].path[-1]) for task in dataset.tasks]
    adam = torch.optim.Adam([*policy.parameters(), *critic.parameters()], 3e-3)

    def chance_of_stopping():
        now = [policy.planner(t.instruction).observe(world.start(t)) for t in tasks[:1]]
        return policy.score(policy.begin([tasks[0].instruction]), now).logits.softmax(1)[0, -1]

    assert chance_of_stopping() < 0.6
    for _ in range(12):
        adam.zero_grad()
        environment = Environment(world, ReferenceTeacher(dataset))
        actor_critic_loss(policy, critic, environment, tasks).backward()
        adam.step()
    assert chance_of_stopping() > 0.9


def test_smoothness_follows_each_episode_and_holds_the_earlier_gate():
    first, second = (
        torch.tensor([[0.1], [0.9]], requires_grad=True),
        torch.tensor([[0.6]], requires_grad=True),
    )
    steps = [
        Retraced(owners, (), PolicyOutput(*[None] * 5, gates=gates))
        for owners, gates in (([0, 1], first), ([1], second))
    ]
    (change := gate_changes(steps)).backward()
    assert change.item() == pytest.approx(0.09) and not first.grad.any() and second.grad.all()


def test_the_discrepancy_grows_as_two_sets_part():
    rows = torch.randn(20, 4)
    same, near, far = (discrepancy(rows + shift, rows).item() for shift in (0, 1, 3))
    assert same == pytest.approx(0, abs=1e-5) and 1e-3 < near < far


def test_a_confirmed_episode_does_not_teach_its_blocked_move(tmp_path):
    agent = Agent({"state_dir": str(tmp_path), "adapt": "none"})
    episode, policy = follow(agent, 0, failing_at(1, Outcome.BLOCKED)), agent.model.branches.frozen
    demonstration = recorded_demonstration(policy, episode)
    last = episode.steps[-1].proposed
    assert demonstration.labels[0] < 0 and demonstration.labels[-1] == last.actions.index(
        last.decision.action
    )
    pairs = zip(policy.rescore([episode])[0], demonstration.labels, strict=True)
    expected = torch.stack([-row.log_softmax(0)[label] for row, label in pairs if label >= 0])
    loss = demonstration_loss([demonstration], list(policy.retraced([demonstration.trace])))
    torch.testing.assert_close(loss, expected.mean())
