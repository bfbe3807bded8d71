"""Labelled routes, from a teacher or a recorded episode, and their imitation loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.protocols import Task, Teacher, World
from vln_tta_ros.policies.policy import Policy, Retraced, Trace
from vln_tta_ros.training.imitation import grounding_losses

UNLABELLED = -100
"""The label of a step that is not trained. It is cross_entropy's `ignore_index`."""


@dataclass(frozen=True)
class Demonstration:
    """A trace with the correct action at each step."""

    trace: Trace
    labels: Sequence[int]
    """For each step, the index of the right action."""
    target: str = ""
    """The id of the object that was asked for."""
    task: Task | None = None
    """Where a simulator can start it again."""


def teacher_demonstration(
    policy: Policy, world: World, teacher: Teacher, task: Task
) -> Demonstration:
    planner, here = policy.planner(task.instruction), world.start(task)
    situations, moves = [], []
    for _ in range(policy.step_limit(task.instruction)):
        situations.append(planner.observe(here))
        action = planner.action_towards(teacher.action(task, here.place))
        moves.append(situations[-1].actions.index(action))
        if action == STOP:
            break
        planner.record(action, Outcome.ARRIVED)
        if any(each.place == action for each in here.candidates):  # and not a turn
            here = world.move(here, action)
    allowed = (each.allowed[move] for each, move in zip(situations, moves, strict=True))
    labels = [move if open_ else UNLABELLED for move, open_ in zip(moves, allowed, strict=True)]
    return Demonstration(
        Trace(task.instruction, situations, moves), labels, teacher.target(task), task
    )


def recorded_demonstration(policy: Policy, episode: Episode) -> Demonstration:
    """Label a recorded episode's steps.

    Only the last move from each place is labelled: after an earlier one, the robot came back. A
    move that the policy masks is not labelled, nor a stop that leads back to another place.
    """
    trace, labels, left = policy.trace(episode), [], set()
    steps = zip(episode.steps, trace.situations, trace.moves, strict=True)
    for step, situation, move in reversed(list(steps)):
        seen, right = situation.observation, UNLABELLED
        place = seen.place, None if policy.chooses_places else seen.pose  # a turn is a move too
        if move is not None and step.outcome is Outcome.ARRIVED and place not in left:
            left.add(place)
            is_stop_elsewhere = step.proposed.decision.stop and step.proposed.decision.route
            right = move if situation.allowed[move] and not is_stop_elsewhere else UNLABELLED
        labels.append(right)
    return Demonstration(trace, labels[::-1], episode.steps[-1].proposed.decision.object_id)


def demonstration_loss(
    demonstrations: Sequence[Demonstration], retraced: Sequence[Retraced]
) -> Tensor:
    """The mean cross-entropy of the labelled steps, and of the objects where they can be seen."""
    labels, losses = [iter(demonstration.labels) for demonstration in demonstrations], []
    for owners, situations, scores in retraced:
        right = torch.tensor([next(labels[each]) for each in owners], device=scores.logits.device)
        entropies = functional.cross_entropy(scores.logits, right, reduction="none")
        losses.append(entropies[right != UNLABELLED])
        if scores.objects is not None:
            targets = [demonstrations[each].target for each in owners]
            losses.append(grounding_losses(scores.objects, targets, situations))
    every = torch.cat(losses)
    return every.sum() / max(len(every), 1)
