"""The base of study and hindsight: the auxiliary branch imitates routes of the place memory."""

import itertools
import math
import random
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.memory_method import MemoryContext, MemoryMethod
from vln_tta_ros.adaptation.method import MethodState
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.options import option
from vln_tta_ros.core.roadmap import Path
from vln_tta_ros.memory.route_search import trace_route
from vln_tta_ros.memory.student_forcing import student_loss
from vln_tta_ros.policies.policy import Trace, as_table
from vln_tta_ros.training.demonstrations import UNLABELLED

_LEAST_HOPS, _MOST_HOPS, _MOST_METRES = 4, 6, 15.0
_ROUTES_FROM_A_START = 4
_TRAINING_WEIGHTS = "student/"


@dataclass(frozen=True)
class RouteImitationSettings:
    """The settings of a round of imitation."""

    learning_rate: float = option(3e-3, "Adam's learning rate.", minimum=0)
    routes: int = option(64, "Routes that the speaker describes in a round.", minimum=1)
    steps: int = option(3, "Updates in a round.", minimum=1)
    batch_size: int = option(32, "Routes in an update.", minimum=1)
    pool_size: int = option(1024, "Described routes of this building that are kept.", minimum=1)
    averaging: float = option(0.88, "Decay of the running mean, in a round.", minimum=0, maximum=1)
    student: float = option(
        0.4, "Share of updates that follow the branch's own samples.", minimum=0, maximum=1
    )
    slips: float = option(0.25, "Share of routes with a wrong move.", minimum=0, maximum=1)
    temperature: float = option(1.0, "Of the speaker's samples.", minimum=0.01)


class DescribedRoute(NamedTuple):
    """A path of the place memory, the heading at its start, and an instruction for it."""

    path: Path
    heading: float
    text: str


class RouteImitation(MemoryMethod):
    """Trains in rounds: the speaker describes routes, and the branch imitates a few batches."""

    name: ClassVar[str]
    uses_auxiliary = True
    settings: RouteImitationSettings
    _building: str
    _training_weights: dict[str, Tensor]
    _optimiser: Optimiser

    def __init__(
        self, branches: Branches, settings: Any, seed: int, context: MemoryContext
    ) -> None:
        super().__init__(branches, settings, seed, context)
        self._clear_state()

    def state(self) -> MethodState:
        tensors = self._optimiser.tensors() | {
            _TRAINING_WEIGHTS + n: t for n, t in self._training_weights.items()
        }
        return MethodState({"building": self._building, "pool": list(self._pool)}, tensors)

    def restore(self, state: MethodState) -> None:
        self._clear_state()
        self._building = state.values["building"]
        self._pool += stored_routes(state.values["pool"])
        moments = {
            key: each
            for key, each in state.tensors.items()
            if not key.startswith(_TRAINING_WEIGHTS)
        }
        self._training_weights = {
            k.removeprefix(_TRAINING_WEIGHTS): t
            for k, t in state.tensors.items()
            if k not in moments
        }
        self._optimiser.restore(moments)

    def reset(self) -> None:
        super().reset()
        self._clear_state()

    def _clear_state(self) -> None:
        self._building, self._training_weights = "", {}
        self._pool: deque[DescribedRoute] = deque(maxlen=self.settings.pool_size)
        self._optimiser = Optimiser(
            self.branches.adaptable, self.settings.learning_rate, f"{self.name}.learning_rate"
        )

    def _enter(self, building: str) -> None:
        """Make the next rounds be about this building."""
        if building != self._building:
            self._building = building
            self._pool.clear()

    def _run_round(self, key: object) -> bool:
        """Return whether the weights changed. `key` seeds it, so no random state is stored."""
        rng = random.Random(f"{self.seed}/{key}")
        device = self.branches.frozen.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(rng.getrandbits(63))
            self._describe_routes(rng)
            with self._training_weights_loaded():
                updates = [self._imitate(self._draw(rng), rng) for _ in range(self.settings.steps)]
        return any(updates)

    def _draw(self, rng: random.Random) -> list[DescribedRoute]:
        return rng.sample(self._pool, min(self.settings.batch_size, len(self._pool)))

    @contextmanager
    def _training_weights_loaded(self) -> Iterator[None]:
        """Swap in the weights that are trained, and afterwards fold them into the running mean.

        Updates at this learning rate are noisy, so the branch that acts is their running mean.
        """
        parameters = self.branches.adaptable
        mean = {name: each.detach().clone() for name, each in parameters.items()}
        self.branches.load(self._training_weights or mean, f"{self.name}'s student")
        try:
            yield
            self._training_weights = {
                name: each.detach().clone() for name, each in parameters.items()
            }
            for name, each in mean.items():
                each.lerp_(self._training_weights[name], 1 - self.settings.averaging)
        finally:
            self.branches.load(mean, f"{self.name}'s running mean")

    def _describe_routes(self, rng: random.Random) -> None:
        places, wanted = self.place_graph.places(self._building), self.settings.routes
        hops = min(_MOST_HOPS, self.branches.frozen.config.max_steps - 1)
        routes: list[DescribedRoute] = []
        for _ in range(wanted if places else 0):
            start = self.place_graph.memory.observation(self._building, rng.choice(places))
            near = self.place_graph.paths_within(start, _MOST_METRES, hops)
            paths = [path for path in near if len(path) > _LEAST_HOPS]
            count = min(_ROUTES_FROM_A_START, len(paths), wanted - len(routes))
            routes += (
                DescribedRoute(path, rng.uniform(0, math.tau), "")
                for path in rng.sample(paths, count)
            )
            if len(routes) == wanted:
                break
        if routes:
            texts = self.speaker.describe(list(map(self._route, routes)), self.settings.temperature)
            self._pool += (
                each._replace(text=text) for each, text in zip(routes, texts, strict=True)
            )

    def _imitate(self, drawn: Sequence[DescribedRoute], rng: random.Random) -> bool:
        policy = self.branches.auxiliary
        if not (drawn := [each for each in drawn if self._is_open(each.path)]):
            return False
        if rng.random() < self.settings.student:
            routes, texts = list(map(self._route, drawn)), [each.text for each in drawn]
            loss = student_loss(policy, self.place_graph, routes, texts)
        else:
            loss = self._teacher_loss(drawn, rng)
        self.note_loss(self._optimiser.descend(loss))
        return True

    def _teacher_loss(self, drawn: Sequence[DescribedRoute], rng: random.Random) -> Tensor:
        policy = self.branches.auxiliary
        traces: list[Trace] = []
        labels: list[int | None] = []
        for each in drawn:
            route, wrong_step = self._route(each), None
            if rng.random() < self.settings.slips:
                route, wrong_step = self._with_wrong_move(route, rng)
            traces.append(trace := trace_route(policy, Instruction(each.text), route))
            labels += trace.moves
            if wrong_step is not None:  # the label there is still the right move
                right = (*each.path, STOP)[wrong_step + 1]
                labels[wrong_step - len(route)] = trace.situations[wrong_step].actions.index(right)
        table = as_table(policy.retrace(traces))
        # A policy may mask the way back from a slip, and a masked label has an infinite loss.
        situations = (each for trace in traces for each in trace.situations)
        allowed = [
            label if label is not None and situation.allowed[label] else UNLABELLED
            for label, situation in zip(labels, situations, strict=True)
        ]
        target = torch.tensor(allowed, device=table.device)
        return functional.cross_entropy(table, target)

    def _with_wrong_move(
        self, route: list[Observation], rng: random.Random
    ) -> tuple[list[Observation], int | None]:
        """Insert one wrong move and a return, so that the branch keeps its ability to recover."""
        path, at = [each.place for each in route], rng.randrange(len(route))
        neighbours = [each.place for each in route[at].candidates if each.place not in path]
        if neighbours := [
            place for place in neighbours if self.place_graph.has_edge(route[at], place)
        ]:
            off_route = self.place_graph.move(route[at], rng.choice(neighbours))
            back = [
                n for n in range(at, len(path)) if self.place_graph.has_edge(off_route, path[n])
            ]
            if back:
                rest = self.place_graph.walk(off_route, (off_route.place, *path[back[-1] :]))
                return route[: at + 1] + rest, at
        return route, None

    def _is_open(self, path: Path) -> bool:
        """Return whether all edges of a path still exist. A later visit may have removed one."""
        memory = self.place_graph.memory
        return path[0] in memory.known(self._building) and all(
            self.place_graph.has_edge(memory.observation(self._building, here), there)
            for here, there in itertools.pairwise(path)
        )

    def _route(self, demonstration: DescribedRoute) -> list[Observation]:
        start = self.place_graph.start(self._building, demonstration.path[0], demonstration.heading)
        return self.place_graph.walk(start, demonstration.path)


def stored_routes(values: Sequence[Any]) -> Iterator[DescribedRoute]:
    """Read described routes back from a method's state."""
    return (DescribedRoute(tuple(path), *rest) for path, *rest in values)
