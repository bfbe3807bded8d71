"""The data of a simulated fleet: each building's training routes and evaluation routes."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.loading import find_features, load_dataset, load_objects
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.views import open_features
from sim_bridge.house import splits
from sim_bridge.house.layout import generate_house
from sim_bridge.simulator.world import CachedWorld, ViewSource
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.policies.config import LABELS, PolicyConfig
from vln_tta_ros.storage import files

_ASKED_IN_A_HOUSE = 20
_HELD_OUT_EVERY = 10


@dataclass(frozen=True)
class TaskSet:
    """Some tasks, with their answers and the world in which they run."""

    dataset: Dataset
    world: CachedWorld


@dataclass(frozen=True)
class FleetDataset:
    """A fleet's training tasks, its evaluation tasks, and the checksums of its inputs."""

    taught: TaskSet
    asked: TaskSet
    """Other routes in the same buildings."""
    unseen: TaskSet | None
    """Other buildings, for the shared backbone."""
    inputs: Mapping[str, str]


class _MixedViewSource:
    """Every second building has a captioner or encoder of its own."""

    def __init__(self, even: ViewSource, odd: ViewSource, buildings: Sequence[str]) -> None:
        self._view_source = {name: (even, odd)[n % 2] for n, name in enumerate(sorted(buildings))}

    def look(self, building: str, place: str, heading: float) -> ViewFeatures | Pixels:
        return self._view_source[building].look(building, place, heading)


class Division(NamedTuple):
    """Which of a split's routes train, and which evaluate. By default, val_seen evaluates."""

    taught: int = 0
    """Drives from half of each building's routes. The other half evaluates."""
    hold_out: bool = False
    clients: int = 0
    """The number of buildings, in the file's order. 0 means all."""


def build_fleet_dataset(
    selection: Selection, config: PolicyConfig, other_features: Path | None, division: Division
) -> FleetDataset:
    taught, hold_out, clients = division
    if taught and hold_out:
        raise InputError("--taught and --hold-out both divide the split. Leave out one.")
    if selection.split != "train" and not (taught or hold_out):
        raise InputError(f"The split {selection.split} has no val_seen. Add --taught N.")
    if other_features and selection.dataset == "house":
        raise InputError("The generated houses have no feature files. Leave out --other-features.")
    inputs: dict[str, str] = {}

    def task_set(split: str, buildings: str = "", most: int = 0) -> TaskSet:
        part = replace(selection, split=split, buildings=buildings)
        dataset = load_dataset(part, config)
        if not dataset.references:
            raise InputError(f"The split {split} has no routes to teach. Choose another.")
        tasks = part.chosen(dataset)
        names = sorted(list(dict.fromkeys(task.building for task in tasks))[: most or None])
        dataset = replace(dataset, tasks=[task for task in tasks if task.building in names])
        sources, view_source = dict(dataset.sources), []
        paths = [] if part.dataset == "house" else [find_features(part, config.view_encoder)]
        for role, path in zip(
            ("features", "other_features"), [*paths, other_features], strict=False
        ):
            if path:
                found = open_features(path, names, config.view_encoder, config.feature_width)
                sources[role] = found.sources
                view_source.append(found)
        objects = load_objects(part, dataset, config) if config.object_input else None
        if objects and config.object_input != LABELS:
            sources["objects"] = objects.sources
        inputs.update({f"{split}/{role}": files.checksum(each) for role, each in sources.items()})
        views = (
            _MixedViewSource(view_source[0], view_source[-1], names)
            if paths
            else _camera(names, config)
        )
        return TaskSet(dataset, CachedWorld(dataset.graphs, views, objects))

    data = task_set(selection.split, selection.buildings, clients)
    if taught:
        demonstrations, asked_tasks = _share_out(data.dataset, taught, selection.seed)
        asked = TaskSet(replace(data.dataset, tasks=asked_tasks), data.world)
        return FleetDataset(
            TaskSet(replace(data.dataset, tasks=demonstrations), data.world), asked, None, inputs
        )
    if hold_out:
        kept, held = (replace(data.dataset, tasks=each) for each in _hold_out(data.dataset))
        return FleetDataset(TaskSet(kept, data.world), TaskSet(held, data.world), None, inputs)
    names = {task.building for task in data.dataset.tasks}
    if selection.dataset == "house":
        houses = map(generate_house, sorted(names))
        seen = splits.generate_tasks(houses, _ASKED_IN_A_HOUSE, "-seen")
    else:
        seen = load_dataset(replace(selection, split="val_seen"), config)
        inputs.update({f"val_seen/{role}": each for role, each in seen.checksums().items()})
    seen = replace(seen, tasks=[task for task in seen.tasks if task.building in names])
    if not seen.tasks:
        raise InputError("val_seen has no route in these buildings. Add others, or --taught N.")
    return FleetDataset(data, TaskSet(seen, data.world), task_set("val_unseen"), inputs)


def _camera(names: Sequence[str], config: PolicyConfig) -> ViewSource:
    houses = {name: generate_house(name) for name in names}
    return splits.EncodedCamera(splits.HouseCamera(houses), config.view_encoder)


def _hold_out(dataset: Dataset) -> tuple[list[Task], list[Task]]:
    """Return the tasks that train, and those of each building's every tenth route or game."""

    def group(task: Task) -> tuple[str, ...]:
        game = dataset.references[task.id].game
        return (task.building, game) if game else dataset.route(task)

    groups = list(dict.fromkeys(map(group, dataset.tasks)))
    random.Random(0).shuffle(groups)
    groups.sort(key=lambda each: each[0])
    held = set(groups[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY])
    kept = [task for task in dataset.tasks if group(task) not in held]
    buildings = {task.building for task in kept}
    asked = [task for task in dataset.tasks if group(task) in held and task.building in buildings]
    if not asked:
        raise InputError("There are too few routes to hold a tenth out. Add buildings.")
    return kept, asked


def _share_out(dataset: Dataset, taught: int, seed: int) -> tuple[list[Task], list[Task]]:
    """Divide the routes. Half of each building's evaluate, however many of the rest train."""
    routes: dict[str, dict[tuple[str, ...], list[Task]]] = defaultdict(lambda: defaultdict(list))
    for task in dataset.tasks:
        routes[task.building][dataset.route(task)].append(task)
    demonstrations, asked_tasks = [], []
    for building, by_route in sorted(routes.items()):
        order = list(by_route.values())
        random.Random(f"{seed}/{building}").shuffle(order)
        half = len(order) // 2
        asked_tasks += [task for tasks in order[half:] for task in tasks]
        # Every route once, before any is taught again in other words.
        ranked = [(rank, task) for tasks in order[:half] for rank, task in enumerate(tasks)]
        if len(ranked) < taught:
            raise InputError(
                f"Half of the routes of {building} have {len(ranked)} instructions. "
                "Lower --taught, or choose other --buildings."
            )
        demonstrations += [task for _, task in sorted(ranked, key=lambda pair: pair[0])[:taught]]
    return demonstrations, asked_tasks
