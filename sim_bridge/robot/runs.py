"""Benchmarks of the simulated robot in one process, on simulated time."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from sim_bridge.evaluation import metrics
from sim_bridge.evaluation.comparison import gains
from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.evaluation.quick_run import quick_run
from sim_bridge.house.layout import generate_house
from sim_bridge.house.splits import HouseCamera, generate_split, generate_tasks
from sim_bridge.progress import progress_bar
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Assignment, Trial, assignments
from sim_bridge.simulator.world import GraphWorld

_BLOCKS = 5


def run_offline(
    spec: RobotSpec, settings: Mapping[str, object], stretches: Sequence[Sequence[Assignment]]
) -> Trial:
    """Run stretches of episodes. Between them the nodes restart, and the odometry is zeroed.

    A robot with a map tours each house first.
    """
    trial = Trial(spec)
    robot = OfflineRobot(trial.base, trial.rig)
    with _state(settings) as values, progress_bar(sum(map(len, stretches)), "episode") as bar:
        for stretch in stretches:
            trial.base.odometry = np.eye(4)
            with Lockstep(values) as both:
                for building, own in groupby(stretch, lambda each: each.task.building):
                    pilot = {"state_dir": values["state_dir"], "building": building}
                    body = PilotBody(robot, spec.pilot_settings() | pilot)
                    for number, assignment in enumerate(own):
                        if spec.has_map and not number:
                            trial.put(assignment)
                            trial.note_tour(both.tour(body).visited)
                        trial.put(assignment)
                        trial.run(assignment, partial(both.attempt, body=body))
                        bar.update()
    return trial


def run_unseen(spec: RobotSpec, settings: Mapping[str, object], episodes: int) -> dict[str, float]:
    """Run episodes spread over the unseen houses, on the robot and on the graph."""
    dataset, houses = generate_split("val_unseen")
    every = assignments(dataset, houses.values())
    count = min(episodes, len(every))
    stream = [every[number * len(every) // count] for number in range(count)]
    scores = run_offline(spec, settings, [stream]).scores()
    world, tasks = GraphWorld(dataset.graphs, HouseCamera(houses)), [e.task for e in stream]
    on_graph = metrics.score_attempts(dataset, quick_run(settings, world, tasks))["sr"]
    return scores | {
        "graph_sr": on_graph,
        "share_of_graph": 100 * scores["sr"] / max(on_graph, 1e-9),
    }


def run_stay(spec: RobotSpec, settings: Mapping[str, object], episodes: int) -> dict[str, object]:
    """Run five stretches in one house, move its furniture halfway, and compare with frozen."""
    name, half = f"stay-{spec.seed}", episodes // 2
    stream = []
    for furnishing, count in (("", half), ("moved", episodes - half)):
        house = generate_house(name, furnishing)
        stream += assignments(generate_tasks([house], count, furnishing), [house])
    edges = [episodes * block // _BLOCKS for block in range(_BLOCKS + 1)]
    stretches = [stream[start:end] for start, end in pairwise(edges)]
    adapted, frozen = (
        run_offline(spec, values, stretches).stream()
        for values in (settings, {**settings, "adapt": "none"})
    )
    blocks = []
    for span in map(range, edges, edges[1:]):
        own, base = (
            gains.mean_scores([{n: each for n, each in run.items() if each.stay in span}])
            for run in (adapted, frozen)
        )
        block: dict[str, object] = {"episodes": f"{span[0] + 1}-{span[-1] + 1}"}
        for key in ("sr", "spl"):
            gain = gains.gain([(adapted, frozen)], key, span)
            block |= {key: own[key], f"frozen_{key}": base[key], f"{key}_gain": str(gain)}
        blocks.append(block)
    return {"blocks": blocks}


@contextmanager
def _state(settings: Mapping[str, object]) -> Iterator[dict[str, object]]:
    if settings["state_dir"]:
        yield dict(settings)
    else:
        with tempfile.TemporaryDirectory(prefix="vln-tta-") as folder:
            yield {**settings, "state_dir": folder}
