"""More training tasks: routes of the training buildings, which a speaker describes."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from sim_bridge.datasets.dataset import Reference
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task, World
from vln_tta_ros.policies.speaker.model import Speaker

_HOPS, _METRES = range(4, 7), (5.0, 20.0)  # as R2R's routes were sampled
_BATCH, _TEMPERATURE = 128, 0.8
_MOST_TRIES = 20


def describe_routes(
    speaker: Speaker,
    world: World,
    graphs: Mapping[str, Graph],
    like: Sequence[Task],
    count: int,
    seed: int,
) -> list[tuple[Task, Reference]]:
    """Return up to `count` new tasks, spread over the buildings as those of `like` are."""
    rng, found = random.Random(seed), []
    torch.manual_seed(seed)
    for number in range(count):
        building = rng.choice(like).building
        if path := _sample_route(graphs[building], rng):
            task = Task(
                f"described {number}", building, path[0], rng.uniform(0, math.tau), Instruction("")
            )
            found.append((task, Reference(path)))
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


def _sample_route(graph: Graph, rng: random.Random) -> list[str]:
    places = list(graph.positions)
    for _ in range(_MOST_TRIES):
        start = rng.choice(places)
        metres = graph.distances([start], places)[0].tolist()
        ends = [p for p, m in zip(places, metres, strict=True) if _METRES[0] <= m <= _METRES[1]]
        if ends and len(path := graph.route(start, rng.choice(ends))) - 1 in _HOPS:
            return path
    return []
