"""Hindsight: the auxiliary branch imitates known routes that the speaker has described."""

import itertools
import math
import random
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.memory_method import MemoryContext, MemoryMethod
from vln_tta_ros.adaptation.method import CombinedLogits, MethodState
from vln_tta_ros.adaptation.methods.recall import RecallSettings
from vln_tta_ros.adaptation.optimiser import Optimiser
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.core.options import option
from vln_tta_ros.memory.place_graph import Path, trace_route
from vln_tta_ros.memory.route_search import RouteSearch
from vln_tta_ros.policies.policy import Trace, as_table
from vln_tta_ros.training.demonstrations import UNLABELLED

_HOPS = range(4, 7)
_ROUTES_FROM_A_START = 4
_TRAINING_WEIGHTS = "student/"
_RELABELLING = RecallSettings(routes=10)


@dataclass(frozen=True)
class HindsightSettings:
    """The settings `hindsight.*`."""

    learning_rate: float = option(1e-3, "Adam's learning rate.", minimum=0)
    every: int = option(4, "Episodes between rounds.", minimum=1)
    routes: int = option(64, "Routes that the speaker describes in a round.", minimum=1)
    steps: int = option(8, "Updates in a round.", minimum=1)
    batch_size: int = option(32, "Routes in an update.", minimum=1)
    pool_size: int = option(1024, "Described routes of this building that are kept.", minimum=1)
    heard: float = option(0.5, "Share of a batch with real instructions.", minimum=0, maximum=1)
    averaging: float = option(0.9, "Decay of the running mean, in a round.", minimum=0, maximum=1)
    slips: float = option(0.25, "Share of routes with a wrong move.", minimum=0, maximum=1)
    temperature: float = option(1.0, "Of the speaker's samples.", minimum=0.01)


class _Demonstration(NamedTuple):
    path: Path
    heading: float
    text: str


class Hindsight(MemoryMethod):
    """Trains the auxiliary branch on routes of the place memory.

    Their instructions are sampled from the speaker, or are real ones paired with the route that
    fits them best.
    """

    Settings = HindsightSettings
    uses_auxiliary = has_teacher = True
    settings: HindsightSettings
    _building: str
    _training_weights: dict[str, Tensor]
    _optimiser: Optimiser

    def __init__(
        self, branches: Branches, settings: Any, seed: int, context: MemoryContext
    ) -> None:
        super().__init__(branches, settings, seed, context)
        self._clear_state()

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> CombinedLogits:
        return CombinedLogits((frozen + auxiliary) / 2, True)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        self._episodes += 1
        if not episode.steps:
            return False
        self.place_graph.refresh()
        if (building := episode.steps[0].observation.building) != self._building:
            self._building = building
            self._pool.clear()
            self._relabelled.clear()
        if self.settings.heard:
            self._relabel(episode)
        if self._episodes % self.settings.every:
            return False
        # Seeded by the count alone, so that a restart needs no random state.
        rng = random.Random(f"{self.seed}/{self._episodes}")
        device = self.branches.frozen.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(rng.getrandbits(63))
            self._describe_routes(rng)
            with self._training_weights_loaded():
                updates = [self._imitate(rng) for _ in range(self.settings.steps)]
        return any(updates)

    def state(self) -> MethodState:
        values = {"episodes": self._episodes, "building": self._building, "pool": list(self._pool)}
        tensors = self._optimiser.tensors() | {
            _TRAINING_WEIGHTS + n: t for n, t in self._training_weights.items()
        }
        return MethodState(values | {"heard": list(self._relabelled)}, tensors)

    def restore(self, state: MethodState) -> None:
        self._clear_state()
        self._episodes, self._building = state.values["episodes"], state.values["building"]
        for demonstrations, name in ((self._pool, "pool"), (self._relabelled, "heard")):
            demonstrations += (
                _Demonstration(tuple(path), *rest) for path, *rest in state.values[name]
            )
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
        self._episodes, self._building, self._training_weights = 0, "", {}
        self._pool: deque[_Demonstration] = deque(maxlen=self.settings.pool_size)
        self._relabelled: deque[_Demonstration] = deque(maxlen=self.settings.pool_size)
        self._optimiser = Optimiser(
            self.branches.adaptable, self.settings.learning_rate, "hindsight.learning_rate"
        )

    @contextmanager
    def _training_weights_loaded(self) -> Iterator[None]:
        """Swap in the weights that are trained, and afterwards fold them into the running mean.

        Updates at this learning rate are noisy, so the branch that acts is their running mean.
        """
        parameters = self.branches.adaptable
        mean = {name: each.detach().clone() for name, each in parameters.items()}
        self.branches.load(self._training_weights or mean, "hindsight's student")
        try:
            yield
            self._training_weights = {
                name: each.detach().clone() for name, each in parameters.items()
            }
            for name, each in mean.items():
                each.lerp_(self._training_weights[name], 1 - self.settings.averaging)
        finally:
            self.branches.load(mean, "hindsight's running mean")

    @torch.no_grad()
    def _relabel(self, episode: Episode) -> None:
        """Pair the instruction with the known route that fits it best, as recall would now."""
        policy, start = self.branches.frozen, episode.steps[0].observation
        hops = min(_RELABELLING.most_hops, policy.config.max_steps - 1)
        if paths := self.place_graph.shortest_paths(start, hops):
            search = RouteSearch(policy, self.place_graph, episode.instruction, start)
            choices = search.best_routes(paths, _RELABELLING.routes)
            best = search.rerank(choices, self.speaker, _RELABELLING.speaker_weight)
            self._relabelled.append(
                _Demonstration(best.path, start.pose.heading, episode.instruction.text)
            )

    def _describe_routes(self, rng: random.Random) -> None:
        places = self.place_graph.places(self._building)
        limit = self.branches.frozen.config.max_steps
        demonstrations: list[_Demonstration] = []
        for _ in range(self.settings.routes if places else 0):
            start = self.place_graph.memory.observation(self._building, rng.choice(places))
            paths = self.place_graph.shortest_paths(start, min(_HOPS[-1], limit - 1))
            paths = [path for path in paths if len(path) - 1 in _HOPS]
            count = min(
                _ROUTES_FROM_A_START, len(paths), self.settings.routes - len(demonstrations)
            )
            demonstrations += (
                _Demonstration(path, rng.uniform(0, math.tau), "")
                for path in rng.sample(paths, count)
            )
            if len(demonstrations) == self.settings.routes:
                break
        if demonstrations:
            texts = self.speaker.describe(
                list(map(self._route, demonstrations)), self.settings.temperature
            )
            self._pool += (
                each._replace(text=text) for each, text in zip(demonstrations, texts, strict=True)
            )

    def _imitate(self, rng: random.Random) -> bool:
        size = self.settings.batch_size
        drawn = rng.sample(
            self._relabelled, min(round(self.settings.heard * size), len(self._relabelled))
        )
        drawn += rng.sample(self._pool, min(size - len(drawn), len(self._pool)))
        policy = self.branches.auxiliary
        traces: list[Trace] = []
        labels: list[int | None] = []
        for demonstration in drawn:
            if self._is_open(demonstration.path):
                route, wrong_step = self._route(demonstration), None
                if rng.random() < self.settings.slips:
                    route, wrong_step = self._with_wrong_move(route, rng)
                traces.append(trace_route(policy, Instruction(demonstration.text), route))
                labels += traces[-1].moves
                if wrong_step is not None:  # the label there is still the right move
                    right = (*demonstration.path, STOP)[wrong_step + 1]
                    labels[wrong_step - len(route)] = (
                        traces[-1].situations[wrong_step].actions.index(right)
                    )
        if not traces:
            return False
        try:
            table = as_table(policy.train().retrace(traces))
        finally:
            policy.eval()
        # A policy may mask the way back from a slip, and a masked label has an infinite loss.
        situations = (each for trace in traces for each in trace.situations)
        allowed = [
            label if label is not None and situation.allowed[label] else UNLABELLED
            for label, situation in zip(labels, situations, strict=True)
        ]
        target = torch.tensor(allowed, device=table.device)
        self._optimiser.descend(functional.cross_entropy(table, target))
        return True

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

    def _route(self, demonstration: _Demonstration) -> list[Observation]:
        start = self.place_graph.start(self._building, demonstration.path[0], demonstration.heading)
        return self.place_graph.walk(start, demonstration.path)
