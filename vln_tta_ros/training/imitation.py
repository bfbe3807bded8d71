"""Imitation of a teacher, along the teacher's routes and along the policy's own."""

import copy
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.options import option
from vln_tta_ros.core.protocols import Task, Teacher, World
from vln_tta_ros.policies.policy import Policy, Scores
from vln_tta_ros.training.mirror import MirroredWorld, mirror_task
from vln_tta_ros.training.rollout import roll_out

_WARM_UP_SHARE = 0.03
_MAX_GRADIENT_NORM = 1.0


@dataclass(frozen=True)
class ImitationSettings:
    epochs: int = option(20, "Passes over the training tasks.", minimum=1)
    batch_size: int = option(64, "Tasks in a batch.", minimum=1)
    learning_rate: float = option(2e-3, "AdamW's peak rate, on a cosine schedule.", minimum=0)
    weight_decay: float = option(0.05, "AdamW's weight decay.", minimum=0)
    student_share: float = option(
        0.5, "Share of batches that follow the policy's own samples.", minimum=0, maximum=1
    )
    mirror: bool = option(True, "Mirror half of the batches.")
    averaging: float = option(0.995, "Decay of the running mean of weights.", minimum=0, maximum=1)


class Imitation:
    """Trains a policy in place. `averaged` is the running mean of its weights: the one to keep."""

    def __init__(
        self,
        policy: Policy,
        world: World,
        teacher: Teacher,
        tasks: Sequence[Task],
        settings: ImitationSettings,
        seed: int,
    ) -> None:
        self.epoch = 0
        self.averaged = copy.deepcopy(policy).eval().requires_grad_(False)
        self._policy, self._teacher, self._tasks = policy, teacher, tasks
        self._world, self._mirrored = world, MirroredWorld(world)
        self._settings, self._seed = settings, seed
        self._optimiser = torch.optim.AdamW(
            policy.parameters(), weight_decay=settings.weight_decay, foreach=True
        )

    def run_epoch(self) -> float:
        """One pass. Returns the mean loss of a step."""
        # Seeding each epoch afresh makes a resumed run equal to an unbroken one.
        chance = random.Random(f"{self._seed}/{self.epoch}")
        torch.manual_seed(chance.getrandbits(63))
        self._policy.train()
        settings, batches, total = self._settings, self._batches(chance), 0.0
        for number, batch in enumerate(batches):
            world = self._world
            if settings.mirror and chance.random() < 0.5:
                world, batch = self._mirrored, [mirror_task(task) for task in batch]
            student = self.epoch > 0 and chance.random() < settings.student_share
            loss = self._loss(world, batch, student)
            self._descend(loss, (self.epoch + (number + 1) / len(batches)) / settings.epochs)
            total += loss.item()
        self.epoch += 1
        return total / len(batches)

    def state(self) -> dict[str, Any]:
        return {"epoch": self.epoch} | {k: part.state_dict() for k, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.epoch = state["epoch"]
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"policy": self._policy, "averaged": self.averaged, "optimiser": self._optimiser}

    def _batches(self, chance: random.Random) -> list[list[Task]]:
        """Instructions of about one length go together, to spare padding."""
        tasks = sorted(self._tasks, key=lambda t: len(t.instruction.text) * chance.uniform(1, 1.5))
        size = self._settings.batch_size
        batches = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        chance.shuffle(batches)
        return batches

    def _loss(self, world: World, batch: Sequence[Task], student: bool) -> Tensor:
        losses: list[Tensor] = []

        def choose(scores: Scores, tasks: Sequence[Task], now: Sequence[Situation]) -> list[int]:
            logits = scores.logits
            if scores.objects is not None:
                losses.append(self._grounding_losses(scores.objects, tasks, now))
            labels = [
                situation.actions.index(self._teacher.action(task, situation.observation.place))
                for task, situation in zip(tasks, now, strict=True)
            ]
            target = torch.tensor(labels, device=logits.device)
            losses.append(functional.cross_entropy(logits, target, reduction="none"))
            if student:
                return torch.multinomial(logits.detach().softmax(1), 1)[:, 0].tolist()
            return labels

        roll_out(self._policy, world, batch, choose)
        return torch.cat(losses).mean()

    def _grounding_losses(
        self, logits: Tensor, tasks: Sequence[Task], now: Sequence[Situation]
    ) -> Tensor:
        """One for each row whose place shows its target."""
        found = [
            (row, column)
            for row, (task, situation) in enumerate(zip(tasks, now, strict=True))
            for column, each in enumerate(situation.observation.objects)
            if each.id == self._teacher.target(task)
        ]
        rows, columns = torch.tensor(found, dtype=torch.long, device=logits.device).reshape(-1, 2).T
        return -logits[rows].log_softmax(1).gather(1, columns[:, None])[:, 0]

    def _descend(self, loss: Tensor, done: float) -> None:
        rate = min(done / _WARM_UP_SHARE, 1.0) * (1 + math.cos(math.pi * done)) / 2
        self._optimiser.param_groups[0]["lr"] = self._settings.learning_rate * rate
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._policy.parameters(), _MAX_GRADIENT_NORM)
        self._optimiser.step()
        with torch.no_grad():
            pairs = zip(self.averaged.parameters(), self._policy.parameters(), strict=True)
            for mean, current in pairs:
                mean.lerp_(current, 1 - self._settings.averaging)
