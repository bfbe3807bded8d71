"""The optimiser that training shares: AdamW on a cosine schedule, and a running mean of weights."""

import copy
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.options import option
from vln_tta_ros.core.protocols import Task, World
from vln_tta_ros.training.mirror import MirroredWorld, mirror_task

_WARM_UP_SHARE = 0.03
_MAX_GRADIENT_NORM = 1.0
T = TypeVar("T")
Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Schedule:
    """The optimiser's settings, shared by the policy and the speaker."""

    epochs: int = option(20, "Passes over the training tasks.", minimum=1)
    batch_size: int = option(64, "Tasks in a batch.", minimum=1)
    learning_rate: float = option(2e-3, "AdamW's peak rate, on a cosine schedule.", minimum=0)
    weight_decay: float = option(0.05, "AdamW's weight decay.", minimum=0)
    mirror: bool = option(True, "Mirror half of the batches.")
    averaging: float = option(0.995, "Decay of the running mean of weights.", minimum=0, maximum=1)


class Trainer(Generic[Network]):
    """Trains a network in place. `averaged` is the running mean of its weights: the one to keep."""

    def __init__(
        self, network: Network, world: World, tasks: Sequence[Task], schedule: Schedule, seed: int
    ) -> None:
        self.epoch, self.network, self.schedule = 0, network, schedule
        self.averaged = copy.deepcopy(network).eval().requires_grad_(False)
        self._world, self._mirrored = world, MirroredWorld(world)
        self._seed = seed
        self.draw_tasks: Callable[[random.Random], Sequence[Task]] = lambda rng: tasks
        """Gives an epoch's tasks."""
        self._optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=schedule.weight_decay, foreach=True
        )

    def loss(self, world: World, batch: Sequence[Task], rng: random.Random) -> Tensor:
        raise NotImplementedError

    def batches(self, rng: random.Random) -> list[list[Task]]:
        tasks, size = self.draw_tasks(rng), self.schedule.batch_size
        return batches_by_length(tasks, lambda task: task.instruction, size, rng)

    def run_epoch(self) -> float:
        """One pass. Returns the mean loss of a step."""
        # Seeding each epoch afresh makes a resumed run equal to an unbroken one.
        rng = random.Random(f"{self._seed}/{self.epoch}")
        torch.manual_seed(rng.getrandbits(63))
        self.network.train()
        batches, total = self.batches(rng), 0.0
        for number, batch in enumerate(batches):
            world = self._world
            if self.schedule.mirror and rng.random() < 0.5:
                world, batch = self._mirrored, [mirror_task(task) for task in batch]
            loss = self.loss(world, batch, rng)
            self._descend(loss, (self.epoch + (number + 1) / len(batches)) / self.schedule.epochs)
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
        return {"policy": self.network, "averaged": self.averaged, "optimiser": self._optimiser}

    def _descend(self, loss: Tensor, done: float) -> None:
        self._optimiser.param_groups[0]["lr"] = self.schedule.learning_rate * cosine_decay(done)
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        self._optimiser.step()
        with torch.no_grad():
            pairs = zip(self.averaged.parameters(), self.network.parameters(), strict=True)
            for mean, current in pairs:
                mean.lerp_(current, 1 - self.schedule.averaging)


def cosine_decay(done: float) -> float:
    """The share of the peak rate, once that share of the training is done."""
    return min(done / _WARM_UP_SHARE, 1.0) * (1 + math.cos(math.pi * done)) / 2


def batches_by_length(
    items: Sequence[T], instruction: Callable[[T], Instruction], size: int, rng: random.Random
) -> list[list[T]]:
    """Instructions of about one length go together, to spare padding."""
    ordered = sorted(items, key=lambda each: len(instruction(each).text) * rng.uniform(1, 1.5))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches
