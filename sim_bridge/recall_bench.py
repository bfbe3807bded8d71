"""Recall's time for an instruction, in buildings of growing size."""

import math
import random
import statistics
import tempfile
import time
from collections.abc import Mapping

import numpy as np

from sim_bridge.graph import Graph
from sim_bridge.world import GraphWorld
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Decision, Outcome, Waypoint
from vln_tta_ros.core.episode import Ending, Episode, Instruction, Step
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import STOP, ViewFeatures
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.runtime.model import Model
from vln_tta_ros.runtime.settings import SharedSettings

_SPACING, _INSTRUCTIONS = 2.2, 30
_TEXT = "Walk out of the bedroom and turn left. Go through the kitchen, and stop by the sofa."


class _RandomScenery:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        chance, policy = random.Random(place), self._policy
        encoder, words = policy.config.view_encoder, policy.tokenizer.vocabulary[4:]
        if policy.feature_width:
            numbers = np.random.default_rng(chance.getrandbits(32))
            return ViewFeatures(encoder, numbers.random((VIEW_COUNT, policy.feature_width), "f"))
        captions = (" ".join(chance.choices(words, k=8)) for _ in range(VIEW_COUNT))
        return ViewFeatures(encoder, captions=tuple(captions))


def time_recall(settings: Mapping[str, object], places: int) -> float:
    """The median, in milliseconds, on a square grid of places that have all been visited."""
    graph, chance = _grid(round(math.sqrt(places))), random.Random(0)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as state:
        values = {**settings, "adapt": "recall", "state_dir": state}
        model = Model(options.build(SharedSettings, values), values)
        policy, instruction = model.branches.frozen, Instruction(_TEXT)
        world = GraphWorld({"grid": graph}, _RandomScenery(policy))
        seen = [world.start(Task("", "grid", name, 0.0, instruction)) for name in graph.positions]
        stop = Waypoint(Decision(STOP), "", seen[0].pose, "", (), (), False, 0)
        steps = tuple(Step(each, stop, STOP, Outcome.ARRIVED, "") for each in seen)
        tour = Episode("tour", instruction, steps, Ending.STOPPED)
        assert model.memory is not None
        model.memory.remember(tour)
        times = []
        for start in chance.choices(seen, k=_INSTRUCTIONS):
            began = time.perf_counter()
            model.stack.propose(instruction, policy.planner(instruction).observe(start))
            times.append(time.perf_counter() - began)
            model.stack.end_episode(tour)
    return 1000 * statistics.median(times)


def _grid(side: int) -> Graph:
    cells = {(x, y): f"{x},{y}" for x in range(side) for y in range(side)}
    positions = {name: (_SPACING * x, _SPACING * y, 1.4) for (x, y), name in cells.items()}
    neighbours = {
        name: [cells[c] for c in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if c in cells]
        for (x, y), name in cells.items()
    }
    return Graph(positions, neighbours)
