"""A split of a data set: tasks for the agent and, apart from them, the right answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sim_bridge.features.objects import Boxes
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.storage import files


@dataclass(frozen=True)
class Reference:
    """The ground truth of one task: its path, and what counts as success."""

    path: Sequence[str]
    goal_region: Sequence[str] = ()
    """CVDN: progress counts towards the nearest of these, and not the path's end."""
    turning_point: str = ""
    """R2R-Back: success also needs a visit here."""
    target: str = ""
    """REVERIE: the id of the object that was asked for."""
    target_places: frozenset[str] = frozenset()
    """REVERIE: success is to end where the target is visible."""
    planner_end: str = ""
    """CVDN: where the oracle's planner led, for OPSR."""
    ends_in_region: bool = False
    """CVDN by HAMT's rule: success is to end on a viewpoint of the goal region."""
    game: str = ""
    """CVDN: the game that the dialogue is from. A game has several episodes."""


@dataclass(frozen=True)
class Dataset:
    """One split: its tasks, its buildings' graphs, and the references."""

    tasks: Sequence[Task]
    graphs: Mapping[str, Graph]
    references: Mapping[str, Reference]
    """By task id. Empty for a test split."""
    sources: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    """The files that it was read from, by role."""
    boxes: Boxes | None = None
    """REVERIE's, if they were read to locate its targets."""

    def route(self, task: Task) -> tuple[str, ...]:
        """Return a key that is the same for all instructions of one route."""
        return task.building, *self.references[task.id].path

    def checksums(self) -> dict[str, str]:
        return {role: files.checksum(paths) for role, paths in self.sources.items()}


class ReferenceTeacher:
    """Follows the annotated path, and off that path heads for the goal."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def action(self, task: Task, place: str) -> str:
        reference = self._dataset.references[task.id]
        path = reference.path
        if place == path[-1] or place in reference.target_places:
            return STOP
        if place in path and not reference.goal_region:  # CVDN's players wander
            return path[path.index(place) + 1]
        return self._dataset.graphs[task.building].next_hop(place, path[-1])

    def target(self, task: Task) -> str:
        return self._dataset.references[task.id].target

    def distance(self, task: Task, place: str) -> float:
        reference = self._dataset.references[task.id]
        goals = sorted(reference.target_places) or reference.path[-1:]
        return float(self._dataset.graphs[task.building].distances([place], goals).min())
