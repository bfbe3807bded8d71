"""The tasks of a data set that a robot can drive, and the scores of its drives."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from sim_bridge.datasets import layout
from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.metrics import SUCCESS_RADIUS
from sim_bridge.floors.floor_set import (
    ROUTES_FILE,
    BuildingFloor,
    read_drivable_routes,
    read_floors,
)
from sim_bridge.robot.map_floor import MapFloor
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.memory.roadmap.free_space import length_of


class DrivableTasks:
    """Finds each task's floor. `dataset` has only the tasks whose route stays drivable on one."""

    def __init__(self, selection: Selection, dataset: Dataset) -> None:
        if selection.dataset not in ("r2r", "reverie") or not dataset.references:
            raise InputError(
                "The robot drives the routes of R2R and REVERIE that have goals. Choose such a "
                "split, or --body graph. In the generated house, 'demo --robot' drives it."
            )
        folder = layout.floors_folder(selection.root("floors"))
        numbers = read_drivable_routes(folder, selection.dataset, selection.split)
        floors_of = cache(lambda scan: read_floors(folder, scan, dataset.graphs[scan]))
        self._floors: dict[str, BuildingFloor] = {}
        for task in dataset.tasks:
            number = numbers.get(task.id.partition("_")[0])
            floor = None if number is None else floors_of(task.building).get(number)
            if floor and floor.positions.keys() >= set(dataset.references[task.id].path):
                self._floors[task.id] = floor
        if not self._floors:
            raise InputError(f"{folder / ROUTES_FILE}: has none of these routes. Check --split.")
        # A building's folder has its list of floors, their maps, and the maps' pictures.
        buildings = {folder / each.scan for each in self._floors.values()}
        maps = sorted(path for each in buildings for path in each.iterdir() if path.is_file())
        sources = {**dataset.sources, "floors": [folder / ROUTES_FILE, *maps]}
        tasks = [task for task in dataset.tasks if task.id in self._floors]
        self.dataset = replace(dataset, tasks=tasks, sources=sources)

    def floor_of(self, task: Task) -> BuildingFloor:
        if task.id not in self._floors:
            raise InputError(f"A robot cannot drive episode {task.id}. Leave out its result.")
        return self._floors[task.id]

    def score(self, task: Task, positions: Sequence[Sequence[float]]) -> dict[str, float]:
        """Score the points that the robot passed, with distances along the floor."""
        floor, track = self.floor_of(task), np.array(positions)
        ground = MapFloor(floor.space)
        path = self.dataset.references[task.id].path
        start, goal = floor.spot(path[0]), floor.spot(path[-1])
        error, shortest = ground.distance(track[-1], goal), ground.distance(start, goal)
        if math.isinf(error + shortest):
            raise InputError(
                f"{floor.path}: no way leads to the goal of episode {task.id} from its start or "
                "its end. Give the floors that the routes and the results are of."
            )
        length, success = length_of(track), 100.0 if error < SUCCESS_RADIUS else 0.0
        spl = success * shortest / max(length, shortest, 0.01)
        return {"tl": length, "ne": error, "sr": success, "spl": spl}
