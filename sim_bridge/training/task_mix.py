"""Training for a robot: each task runs on the benchmark's graph, a roadmap or laser places."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.evaluation.metrics import SUCCESS_RADIUS
from sim_bridge.floors.floor_set import BuildingFloor, read_floors
from sim_bridge.floors.layouts import Layout, laser_layout, roadmap_layout
from sim_bridge.simulator.world import CachedWorld, ViewSource
from sim_bridge.training.camera_words import CameraWords
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.memory.roadmap.builder import SPACING
from vln_tta_ros.training.recipe import MixSettings

_LASER = 0.0  # in place of a roadmap's spacing
_SPACINGS = (SPACING, 1.55, 1.85, 2.0, _LASER)
_CAMERA = " by camera"
_DETOUR, _DETOUR_METRES = 1.4, 1.5  # a longer way on the floor is not the one described
_SPARE_STEPS = 6
_RIVAL_METRES = 4.0  # farther from the goal makes a wrong route e times less likely to be drawn


class TaskMix:
    """Moves tasks onto floors, and draws each epoch's tasks. Its data set grows as it does so."""

    def __init__(
        self, settings: MixSettings, dataset: Dataset, view_source: ViewSource, floors: Path
    ) -> None:
        self._settings, self._view_source = settings, view_source
        self._graphs, self._references = dict(dataset.graphs), dict(dataset.references)
        self.dataset = replace(dataset, graphs=self._graphs, references=self._references)
        self.world = CachedWorld(self._graphs, self)
        self._floors = cache(lambda scan: read_floors(floors, scan, dataset.graphs[scan]))
        self._layouts: dict[str, tuple[str, Layout]] = {}
        self._camera_words = CameraWords()
        self._described: list[Task] = []

    def look(self, building: str, place: str, heading: float) -> ViewFeatures | Pixels:
        scan = name = building.removesuffix(_CAMERA)
        if name in self._layouts:
            scan, layout = self._layouts[name]
            place = layout.viewpoints[place]
        views = self._view_source.look(scan, place, heading)
        if name != building and isinstance(views, ViewFeatures):
            return self._camera_words.rewrite(views)
        return views

    def add_described(self, described: Iterable[tuple[Task, Reference]]) -> None:
        for task, reference in described:
            self._described.append(task)
            self._references[task.id] = reference

    def draw(self, tasks: Sequence[Task], rng: random.Random, described: bool = True) -> list[Task]:
        """Return an epoch: each of these tasks and some described ones, each in a random form."""
        settings, drawn = self._settings, []
        count = min(settings.described_in_epoch, len(self._described)) if described else 0
        for task in (*tasks, *rng.sample(self._described, count)):
            if self.picks_a_floor(rng):
                task = self.on_floor(task, rng.choice(_SPACINGS)) or task
            steps = len(self._references[task.id].path) + _SPARE_STEPS
            task = replace(task, instruction=replace(task.instruction, max_steps=steps))
            drawn.append(self.by_camera(task) if rng.random() < settings.camera_share else task)
        return drawn

    def picks_a_floor(self, rng: random.Random) -> bool:
        """Draw whether a task is one of those that are meant for a floor."""
        return rng.random() < self._settings.floor_share

    def is_on_one_floor(self, building: str, path: Sequence[str]) -> bool:
        return self._floor_of(building, path) is not None

    def on_floor(self, task: Task, spacing: float = SPACING) -> Task | None:
        """Return the task on a roadmap of its floor, or None if it cannot be driven there."""
        path = self._references[task.id].path
        floor = self._floor_of(task.building, path)
        if floor is None:
            return None
        name, layout = self._layout(floor, spacing)
        start, goal = layout.starts.get(path[0]), layout.goals.get(path[-1])
        most = _DETOUR * self._graphs[task.building].length(path) + _DETOUR_METRES
        if not start or not goal or not 0 < layout.graph.distance(start, goal) <= most:
            return None
        moved = replace(task, id=f"{task.id} on {name}", building=name, start=start)
        self._references[moved.id] = Reference(layout.graph.route(start, goal))
        return moved

    def goal_on_floor(
        self, building: str, start: str, text: str, goals: frozenset[str]
    ) -> tuple[str, str, str, frozenset[str]] | None:
        """Return the same request on the roadmap of its start's floor, if a goal is there."""
        for floor in self._floors(building).values():
            if start in floor.positions:
                name, layout = self._layout(floor, SPACING)
                seen = layout.viewpoints.items()
                right = frozenset(
                    p for p, at in seen if at in goals and p not in layout.graph.spots
                )
                if right and start in layout.starts:
                    return name, layout.starts[start], text, right
        return None

    def by_camera(self, task: Task) -> Task:
        """Return the task with its views in the words of the camera's encoder."""
        self._graphs[task.building + _CAMERA] = self._graphs[task.building]
        return replace(task, building=task.building + _CAMERA)

    def wrong_route(self, task: Task, rng: random.Random) -> list[str]:
        """Return a shortest route that fails the task, as recall would weigh it. Most end near."""
        graph, goal = self._graphs[task.building], self._references[task.id].path[-1]
        places = list(graph.positions)
        from_start, from_goal = graph.distances([task.start, goal], places)
        unlike = from_goal + np.abs(from_start - graph.distance(task.start, goal))
        fails = (from_goal >= SUCCESS_RADIUS) & (from_start > 0) & (unlike < math.inf)
        if not fails.any():
            return [task.start]
        weights = np.where(
            fails, np.exp((unlike[fails].min() - unlike).clip(max=0) / _RIVAL_METRES), 0
        )
        return graph.route(task.start, rng.choices(places, weights.tolist())[0])

    def _floor_of(self, building: str, path: Sequence[str]) -> BuildingFloor | None:
        floors = self._floors(building).values()
        return next((each for each in floors if each.positions.keys() >= set(path)), None)

    def _layout(self, floor: BuildingFloor, spacing: float) -> tuple[str, Layout]:
        name = f"{floor.name} {spacing or 'laser'}"
        if name not in self._layouts:
            layout = laser_layout(floor) if spacing == _LASER else roadmap_layout(floor, spacing)
            self._layouts[name], self._graphs[name] = (floor.scan, layout), layout.graph
        return name, self._layouts[name][1]
