"""Recall's time for an instruction, in buildings of growing size."""

import math
import random
import statistics
import tempfile
import time
from collections.abc import Mapping

from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.bench.grid import RandomViewSource, grid
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Decision, Outcome, Waypoint
from vln_tta_ros.core.episode import EndReason, Episode, Instruction, Step
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.runtime.adaptive_model import AdaptiveModel
from vln_tta_ros.runtime.settings import SharedSettings

_INSTRUCTIONS = 30
_TEXT = "Walk out of the bedroom and turn left. Go through the kitchen, and stop by the sofa."


def time_recall(settings: Mapping[str, object], places: int) -> float:
    """Return recall's median milliseconds, on a square grid of visited places."""
    graph, rng = grid(round(math.sqrt(places))), random.Random(0)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as state:
        values = {**settings, "adapt": "recall", "state_dir": state}
        model = AdaptiveModel(options.build(SharedSettings, values), values)
        policy, instruction = model.branches.frozen, Instruction(_TEXT)
        world = GraphWorld({"grid": graph}, RandomViewSource(policy))
        seen = [world.start(Task("", "grid", name, 0.0, instruction)) for name in graph.positions]
        stop = Waypoint(Decision(STOP), "", seen[0].pose, "", (), (), False, 0)
        steps = tuple(Step(each, stop, STOP, Outcome.ARRIVED, "") for each in seen)
        tour = Episode("tour", instruction, steps, EndReason.STOPPED)
        assert model.memory is not None
        model.memory.remember(tour)
        times = []
        for start in rng.choices(seen, k=_INSTRUCTIONS):
            began = time.perf_counter()
            model.method_chain.propose(instruction, policy.planner(instruction).observe(start))
            times.append(time.perf_counter() - began)
            model.method_chain.end_episode(tour)
    return 1000 * statistics.median(times)
