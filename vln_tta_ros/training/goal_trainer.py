"""Training a goal scorer to put the right places first among all of a building's."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Protocol

import torch
from torch import Tensor

from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.protocols import Task, World
from vln_tta_ros.policies.goals.inputs import PlaceSet, place_contents, place_set
from vln_tta_ros.policies.goals.model import GoalScorer
from vln_tta_ros.training.trainer import Schedule, Trainer

_FARTHEST = 100.0  # stands in for the metres to a place that cannot be reached


class GoalTeacher(Protocol):
    """The toured buildings, and the right answers to their tasks."""

    def places(self, building: str) -> Sequence[Observation]: ...

    def goals(self, task: Task) -> Collection[str]:
        """The places at which the task is fulfilled."""

    def metres(self, task: Task) -> Sequence[float]:
        """From the task's start to each place of its building, in their order."""


class GoalTrainer(Trainer[GoalScorer]):
    """Trains a goal scorer. A batch is of one building."""

    def __init__(
        self, scorer: GoalScorer, world: World, teacher: GoalTeacher, schedule: Schedule, seed: int
    ) -> None:
        super().__init__(scorer, world, (), schedule, seed)
        self._teacher = teacher
        self._place_sets: dict[str, PlaceSet] = {}

    def batches(self, rng: random.Random) -> list[list[Task]]:
        batches = self._by_building(self.draw_tasks(rng), rng)
        rng.shuffle(batches)
        return batches

    def loss(self, world: World, batch: Sequence[Task], rng: random.Random) -> Tensor:
        logits, is_goal = self._score(self.network, batch)
        shares = logits.log_softmax(1)
        # Every right place should be likely, and one of them very likely.
        every = (shares * is_goal).sum(1) / is_goal.sum(1)
        some = shares.masked_fill(~is_goal, -torch.inf).logsumexp(1)
        return -(every + some).sum() / (4 * self.schedule.batch_size)

    @torch.no_grad()
    def validate(self, tasks: Sequence[Task]) -> dict[str, float]:
        """Return how often the best place is a right one."""
        scored = (self._score(self.averaged, b) for b in self._by_building(tasks, random.Random(0)))
        found = [is_goal.gather(1, logits.argmax(1, True)) for logits, is_goal in scored]
        return {"sr": 100 * fmean(torch.cat(found)[:, 0].tolist())}

    def _by_building(self, tasks: Sequence[Task], rng: random.Random) -> list[list[Task]]:
        grouped, size = defaultdict(list), self.schedule.batch_size
        for task in sorted(tasks, key=lambda each: len(each.instruction.text) * rng.uniform(1, 2)):
            grouped[task.building].append(task)
        return [own[at : at + size] for own in grouped.values() for at in range(0, len(own), size)]

    def _score(self, scorer: GoalScorer, batch: Sequence[Task]) -> tuple[Tensor, Tensor]:
        """Return logits of [tasks, places], and which of the places are right."""
        building, device = batch[0].building, scorer.words.weight.device
        places = self._teacher.places(building)
        if building not in self._place_sets:
            contents = [place_contents(e.views, scorer.tokenizer.ids) for e in places if e.views]
            self._place_sets[building] = place_set(places, contents, device)
        heights = torch.tensor([self._world.start(task).pose.position[2] for task in batch])
        encoded = scorer.encode(self._place_sets[building])
        logits = scorer([task.instruction for task in batch], encoded, heights.to(device))
        metres = torch.tensor([list(self._teacher.metres(task)) for task in batch], device=device)
        is_goal = [[e.place in goals for e in places] for goals in map(self._teacher.goals, batch)]
        logits = logits - scorer.sizes.nearer * metres.clamp(max=_FARTHEST)
        return logits, torch.tensor(is_goal, device=device)
