"""Training a speaker by likelihood, with a contrastive loss against wrong routes."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.options import option
from vln_tta_ros.core.protocols import Task, Teacher, World
from vln_tta_ros.policies.speaker.model import Speaker
from vln_tta_ros.training.trainer import Schedule, Trainer

_NATS_IN_A_TEXT = 30  # keeps the loss near 1, where gradients are clipped
_VALIDATION_NEGATIVES, _VALIDATION_BATCH = 7, 16


@dataclass(frozen=True)
class SpeakerTrainerSettings(Schedule):
    """The `speaking` settings of a training config."""

    rivals: int = option(1, "Wrong routes for each instruction.", minimum=0)
    contrast: float = option(10.0, "Weight of telling the right route from them.", minimum=0)


class SpeakerTrainer(Trainer[Speaker]):
    """Trains a speaker on the teacher's routes."""

    def __init__(
        self,
        speaker: Speaker,
        world: World,
        teacher: Teacher,
        tasks: Sequence[Task],
        settings: SpeakerTrainerSettings,
        seed: int,
    ) -> None:
        super().__init__(speaker, world, tasks, settings, seed)
        self._teacher, self._settings = teacher, settings
        self.wrong_route: Callable[[Task, random.Random], Sequence[str]] | None = None
        """Gives the places of a wrong route. Without it, one branches off the right route."""

    def loss(self, world: World, batch: Sequence[Task], rng: random.Random) -> Tensor:
        scores = self._score(self.network, world, batch, self._settings.rivals, rng)
        contrast = self._settings.contrast * (scores / 2).log_softmax(1)[:, 0]
        return -(scores[:, 0] + contrast).mean() / _NATS_IN_A_TEXT

    @torch.no_grad()
    def validate(self, tasks: Sequence[Task]) -> dict[str, float]:
        """Return how often the right route beats seven others, and the mean loss in nats."""
        rng = random.Random(0)
        batches = (
            tasks[at : at + _VALIDATION_BATCH] for at in range(0, len(tasks), _VALIDATION_BATCH)
        )
        scores = torch.cat(
            [
                self._score(self.averaged, self._world, b, _VALIDATION_NEGATIVES, rng)
                for b in batches
            ]
        )
        picked = float((scores.argmax(1) == 0).float().mean())
        return {"picked": 100 * picked, "nats": -float(scores[:, 0].mean())}

    def _score(
        self,
        speaker: Speaker,
        world: World,
        batch: Sequence[Task],
        rivals: int,
        rng: random.Random,
    ) -> Tensor:
        """Return log-likelihoods of [tasks, routes], with the right route first."""
        routes = []
        for task in batch:
            route = [world.start(task)]
            while (action := self._teacher.action(task, route[-1].place)) != STOP:
                route.append(world.move(route[-1], action))
            routes += [route, *(self._rival(world, task, route, rng) for _ in range(rivals))]
        return speaker.log_likelihoods([task.instruction for task in batch], routes)

    def _rival(
        self, world: World, task: Task, right: list[Observation], rng: random.Random
    ) -> list[Observation]:
        if self.wrong_route is None:
            return _negative_route(world, right, rng)
        route = right[:1]
        for place in self.wrong_route(task, rng)[1:]:
            route.append(world.move(route[-1], place))
        return route


def _negative_route(
    world: World, right: list[Observation], rng: random.Random
) -> list[Observation]:
    """A route that branches off, goes too far or stops short, and makes no detour."""
    route = right[: rng.randint(1, len(right))]
    length = max(len(right) + rng.randint(-2, 1), len(route) + (len(route) == len(right)))
    for _ in range(length - len(route)):
        behind = {each.place for seen in route[:-1] for each in seen.candidates}
        behind.update(seen.place for seen in (*route, *right))
        start = right[0].pose.position
        gone = math.dist(start, route[-1].pose.position)
        onward = [each for each in route[-1].candidates if each.place not in behind]
        onward = [each for each in onward if math.dist(start, each.position) > gone] or onward
        if not onward:
            break
        route = [*route, world.move(route[-1], rng.choice(onward).place)]
    return route[: max(len(route) - 2, 1)] if route == right else route
