"""The two bodies of a benchmark: a point on the graph, or the simulated robot on the floor."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.evaluation import metrics
from sim_bridge.floors.drivable import DrivableTasks
from sim_bridge.floors.robot_body import FloorRobot
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.simulator.body import EpisodeLog, SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.memory.roadmap.free_space import length_of


class GraphBodies:
    """Gives each task a body on the graph, and scores its episode."""

    def __init__(self, dataset: Dataset, world: GraphWorld, spl: str) -> None:
        self._dataset, self._world, self._spl = dataset, world, spl

    def start(self, task: Task, state_dir: str) -> SimBody:
        return SimBody(self._world, task)

    def area(self, task: Task) -> Hashable:
        """Return a key that is the same for all starts that one tour reaches."""
        graph = self._dataset.graphs[task.building]
        reachable = (p for p in graph.positions if graph.distance(task.start, p) < math.inf)
        return task.building, next(reachable)

    def metres(self, log: EpisodeLog) -> float:
        return self._dataset.graphs[log.task.building].length([at[0] for at in log.trajectory])

    def score(self, log: EpisodeLog) -> dict[str, float]:
        graph = self._dataset.graphs[log.task.building]
        reference = self._dataset.references[log.task.id]
        return metrics.score_attempt(graph, log.attempt, reference, self._spl)


class RobotBodies:
    """Puts the simulated robot at each task's start, and scores its drive."""

    def __init__(self, drivable: DrivableTasks, world: GraphWorld, spec: RobotSpec) -> None:
        self._drivable, self._world, self._spec = drivable, world, spec
        self._robots: dict[str, FloorRobot] = {}

    def start(self, task: Task, state_dir: str) -> FloorRobot:
        floor = self._drivable.floor_of(task)
        if floor.name not in self._robots:
            values = {"state_dir": state_dir}
            self._robots[floor.name] = FloorRobot(floor, self._world, self._spec, values)
        self._robots[floor.name].put(task)
        return self._robots[floor.name]

    def area(self, task: Task) -> Hashable:
        floor = self._drivable.floor_of(task)
        return floor.name, int(floor.space.region_at(floor.spot(task.start)))

    def metres(self, log: EpisodeLog) -> float:
        return length_of(np.array(log.track))

    def score(self, log: EpisodeLog) -> dict[str, float]:
        return self._drivable.score(log.task, log.positions)

    def by_floor(self, tasks: Sequence[Task]) -> list[Task]:
        """Return the tasks with those of a floor together, as a robot cannot climb stairs."""
        floors = list(dict.fromkeys(map(self._drivable.floor_of, tasks)))
        return sorted(tasks, key=lambda task: floors.index(self._drivable.floor_of(task)))
