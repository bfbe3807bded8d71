"""The time of recall and of a search by words, in buildings of growing size."""

import math
import random
import statistics
import tempfile
import time
import timeit
from collections.abc import Mapping
from functools import partial

from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.bench.grid import RandomViewSource, grid
from vln_tta_ros.core import options
from vln_tta_ros.core.episode import EndReason, Episode, Instruction
from vln_tta_ros.core.matches import Location
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.language.parser import describe
from vln_tta_ros.navigator.finder import Finder
from vln_tta_ros.policies.config import policy_folder
from vln_tta_ros.policies.folder import load_goal_scorer

_INSTRUCTIONS = 30
_GOAL = "the lamp by the sofa in the living room"
_TEXT = "Walk out of the bedroom and turn left. Go through the kitchen, and stop by the sofa."


def time_recall(settings: Mapping[str, object], places: int) -> dict[str, float]:
    """Return the median milliseconds of recall and of `where`, on a grid of visited places."""
    graph, rng = grid(round(math.sqrt(places))), random.Random(0)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as state:
        values = {**settings, "adapt": "recall", "state_dir": state}
        model = AdaptiveModel(options.build(SharedSettings, values), values)
        policy, instruction = model.branches.frozen, Instruction(_TEXT)
        world = GraphWorld({"grid": graph}, RandomViewSource(policy))
        seen = [world.start(Task("", "grid", name, 0.0, instruction)) for name in graph.positions]
        ended = Episode("", instruction, (), EndReason.STOPPED)
        model.buildings["grid"].remember_on_tour(seen)
        times = []
        for start in rng.choices(seen, k=_INSTRUCTIONS):
            began = time.perf_counter()
            model.method_chain.propose(instruction, policy.planner(instruction).observe(start))
            times.append(time.perf_counter() - began)
            model.method_chain.end_episode(ended)
        figures = {"median_ms": 1000 * statistics.median(times)}
        if scorer := load_goal_scorer(policy_folder(str(values.get("policy", "")))):
            finder = Finder(model.state_folder, model.encoder, scorer)
            finder.prepare("grid")
            at = (
                Location("grid", *e.pose.position[:2], 0.0)
                for e in rng.choices(seen, k=_INSTRUCTIONS)
            )
            times = [
                timeit.timeit(partial(finder.where, describe(_GOAL), "grid", each), number=1)
                for each in at
            ]
            figures["where_ms"] = 1000 * statistics.median(times)
    return figures
