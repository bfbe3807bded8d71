"""Advantage actor-critic on the policy's own samples, with the rewards of FedNASP's authors."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.protocols import Task, World
from vln_tta_ros.policies.policy import Policy, PolicyOutput
from vln_tta_ros.training.rollout import roll_out

_DISCOUNT, _VALUE_WEIGHT, _ENTROPY_BONUS = 0.9, 0.5, 0.01
_NEAR = 1.0


class GoalDistance(Protocol):
    """The source of rewards: the distance from a place to a task's goal."""

    def distance(self, task: Task, place: str) -> float:
        """Metres to the goal."""


class Environment(NamedTuple):
    """A simulator with rewards. A real building has none."""

    world: World
    goals: GoalDistance


class Critic(nn.Module):
    """Estimates a step's value from the policy's two summaries."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = nn.Linear(2 * width, width), nn.ReLU(), nn.Dropout(0.5)
        self.value = nn.Sequential(*hidden, nn.Linear(width, 1))

    def forward(self, scores: PolicyOutput) -> Tensor:
        values: Tensor = self.value(torch.cat([scores.history, scores.observation], 1))
        return values[:, 0]


class _SampledStep(NamedTuple):
    log_probability: Tensor
    entropy: Tensor
    value: Tensor
    reward: float
    stop: bool


def reward(before: float, after: float, stop: bool) -> float:
    """Return a step's reward, from the metres to the goal before and after it."""
    if stop:
        return 2.0 if before <= _NEAR else -2.0
    if after < before:
        return 1.0
    return -1.0 - 2 * max(_NEAR - before, 0.0)


def actor_critic_loss(
    policy: Policy, critic: Critic, environment: Environment, tasks: Sequence[Task]
) -> Tensor:
    """Roll out the policy's own samples, and return the mean loss over all steps."""
    sampled: dict[str, list[_SampledStep]] = defaultdict(list)

    def choose(scores: PolicyOutput, live: Sequence[Task], now: Sequence[Situation]) -> list[int]:
        probabilities = torch.distributions.Categorical(logits=scores.logits)
        chosen = probabilities.sample()
        rows = zip(
            probabilities.log_prob(chosen), probabilities.entropy(), critic(scores), strict=True
        )
        for task, situation, index, row in zip(live, now, chosen.tolist(), rows, strict=True):
            here, action = situation.observation.place, situation.actions[index]
            ends = (here, here if action == STOP else action)
            before, after = (environment.goals.distance(task, place) for place in ends)
            sampled[task.id].append(
                _SampledStep(*row, reward(before, after, action == STOP), action == STOP)
            )
        indices: list[int] = chosen.tolist()
        return indices

    roll_out(policy, environment.world, tasks, choose)
    losses = []
    for steps in sampled.values():
        discounted_return = 0.0 if steps[-1].stop else steps[-1].value.item()
        for step in reversed(steps):
            discounted_return = step.reward + _DISCOUNT * discounted_return
            advantage = discounted_return - step.value
            actor = -step.log_probability * advantage.detach() - _ENTROPY_BONUS * step.entropy
            losses.append(actor + _VALUE_WEIGHT * advantage**2)
    return torch.stack(losses).mean()
