"""Requests for places in toured buildings, with their right answers."""

from collections.abc import Collection, Mapping, Sequence

from sim_bridge.simulator.graph import Graph
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COLUMNS
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.protocols import Task


class GoalExamples:
    """A `GoalTeacher`, with the tasks that it trains on and those that it holds out."""

    def __init__(self, world: GraphWorld, graphs: Mapping[str, Graph]) -> None:
        self.world, self._graphs = world, graphs
        self.training: list[Task] = []
        self.held_out: list[Task] = []
        self._goals: dict[str, Collection[str]] = {}
        self._places: dict[str, list[Observation]] = {}

    def make(self, building: str, start: str, text: str, goals: Collection[str]) -> Task:
        task = Task(f"goal {len(self._goals)}", building, start, 0.0, Instruction(text))
        self._goals[task.id] = goals
        return task

    def places(self, building: str) -> Sequence[Observation]:
        if building not in self._places:
            graph = self._graphs[building]
            names = (each for each in graph.positions if each not in graph.spots)
            self._places[building] = [self.world.observe(building, n, VIEW_COLUMNS) for n in names]
        return self._places[building]

    def goals(self, task: Task) -> Collection[str]:
        return self._goals[task.id]

    def metres(self, task: Task) -> Sequence[float]:
        names = [each.place for each in self.places(task.building)]
        return list(self._graphs[task.building].distances([task.start], names)[0].tolist())
