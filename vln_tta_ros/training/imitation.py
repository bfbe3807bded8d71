"""Imitation of a teacher, along the teacher's routes and along the policy's own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.options import option
from vln_tta_ros.core.protocols import Task, Teacher, World
from vln_tta_ros.policies.policy import Policy, PolicyOutput
from vln_tta_ros.training.rollout import roll_out
from vln_tta_ros.training.trainer import Schedule, Trainer


@dataclass(frozen=True)
class ImitationSettings(Schedule):
    """The `imitation` settings of a training config."""

    student_share: float = option(
        0.5, "Share of batches that follow the policy's own samples.", minimum=0, maximum=1
    )


class ImitationTrainer(Trainer[Policy]):
    """Trains a policy with teacher forcing and student forcing."""

    def __init__(
        self,
        policy: Policy,
        world: World,
        teacher: Teacher,
        tasks: Sequence[Task],
        settings: ImitationSettings,
        seed: int,
    ) -> None:
        super().__init__(policy, world, tasks, settings, seed)
        self._teacher, self._student_share = teacher, settings.student_share

    def loss(self, world: World, batch: Sequence[Task], rng: random.Random) -> Tensor:
        student = self.epoch > 0 and rng.random() < self._student_share
        return imitation_loss(self.network, world, self._teacher, batch, student)


def imitation_loss(
    policy: Policy, world: World, teacher: Teacher, batch: Sequence[Task], student: bool = False
) -> Tensor:
    """Return the mean loss over all steps. With `student`, the policy follows its own samples."""
    losses: list[Tensor] = []

    def choose(scores: PolicyOutput, tasks: Sequence[Task], now: Sequence[Situation]) -> list[int]:
        logits = scores.logits
        if scores.objects is not None:
            losses.append(grounding_losses(scores.objects, list(map(teacher.target, tasks)), now))
        labels = [
            situation.actions.index(teacher.action(task, situation.observation.place))
            for task, situation in zip(tasks, now, strict=True)
        ]
        target = torch.tensor(labels, device=logits.device)
        losses.append(functional.cross_entropy(logits, target, reduction="none"))
        if student:
            return torch.multinomial(logits.detach().softmax(1), 1)[:, 0].tolist()
        return labels

    roll_out(policy, world, batch, choose)
    return torch.cat(losses).mean()


def grounding_losses(logits: Tensor, targets: Sequence[str], now: Sequence[Situation]) -> Tensor:
    """Return the object loss of each row whose place shows its target."""
    seen = ([each.id for each in situation.observation.objects] for situation in now)
    pairs = enumerate(zip(targets, seen, strict=True))
    found = [(row, ids.index(target)) for row, (target, ids) in pairs if target in ids]
    rows, columns = torch.tensor(found, dtype=torch.long, device=logits.device).reshape(-1, 2).T
    return -logits[rows].log_softmax(1).gather(1, columns[:, None])[:, 0]
