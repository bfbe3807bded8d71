"""More training tasks: routes of the training buildings, which a speaker describes."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch

from sim_bridge.datasets.dataset import Reference
from sim_bridge.simulator.graph import Graph
from sim_bridge.training.task_mix import TaskMix
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task, World
from vln_tta_ros.policies.speaker.model import Speaker

_HOPS, _METRES = range(4, 7), (5.0, 20.0)  # as R2R's routes were sampled
_BATCH, _TEMPERATURE = 128, 0.8
_MOST_TRIES = 20


def sample_routes(
    mix: TaskMix, like: Sequence[Task], count: int, seed: int
) -> list[tuple[Task, Reference]]:
    """Return up to `count` tasks without words, spread over the buildings as `like` are."""
    rng, found = random.Random(seed), []
    for number in range(count):
        building = rng.choice(like).building
        is_suitable = partial(mix.is_on_one_floor, building) if mix.picks_a_floor(rng) else bool
        if path := _sample_route(mix.dataset.graphs[building], is_suitable, rng):
            task = Task(
                f"described {number}", building, path[0], rng.uniform(0, math.tau), Instruction("")
            )
            found.append((task, Reference(path)))
    return found


def describe_routes(
    speaker: Speaker, world: World, found: Sequence[tuple[Task, Reference]], seed: int
) -> list[tuple[Task, Reference]]:
    """Return the same tasks, each with an instruction for its route."""
    torch.manual_seed(seed)
    described = []
    for batch in (found[at : at + _BATCH] for at in range(0, len(found), _BATCH)):
        routes = [[world.start(task)] for task, _ in batch]
        for route, (_, reference) in zip(routes, batch, strict=True):
            for place in reference.path[1:]:
                route.append(world.move(route[-1], place))
        texts = speaker.describe(routes, _TEMPERATURE)
        described += [
            (replace(task, instruction=Instruction(text)), reference)
            for (task, reference), text in zip(batch, texts, strict=True)
        ]
    return described


def _sample_route(
    graph: Graph, is_suitable: Callable[[Sequence[str]], bool], rng: random.Random
) -> list[str]:
    places = list(graph.positions)
    for _ in range(_MOST_TRIES):
        start = rng.choice(places)
        metres = graph.distances([start], places)[0].tolist()
        ends = [p for p, m in zip(places, metres, strict=True) if _METRES[0] <= m <= _METRES[1]]
        path = graph.route(start, rng.choice(ends)) if ends else []
        if len(path) - 1 in _HOPS and is_suitable(path):
            return path
    return []
