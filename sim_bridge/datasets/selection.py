"""Which episodes a benchmark runs, in what order, and where their files are."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sim_bridge.datasets.registry import DATASETS
from sim_bridge.shifts.names import parse_shifts
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option, refuse_unknown

if TYPE_CHECKING:  # which would make --help wait for SciPy
    from sim_bridge.datasets.dataset import Dataset
    from vln_tta_ros.core.protocols import Task

ORDERS = ("authors", "file", "shuffle", "by-building")
BODIES = ("graph", "robot")
SPL_LENGTHS = ("shortest", "annotated")
SUCCESS_RULES = ("distance", "region")


@dataclass(frozen=True)
class Selection:
    """The data set, split, filters, order and input files of a benchmark run."""

    dataset: str = option("r2r", "A benchmark, or the generated houses.", choices=DATASETS)
    split: str = option("val_unseen", "The split of the data set.")
    data: str = option("", "The data root.")
    annotations: str = option("", "An annotation file, in place of the data root's.")
    connectivity: str = option("", "A folder of graphs, in place of the data root's.")
    features: str = option("", "View features, in place of the data root's.")
    panoramas: str = option("", "A folder of panoramas or skyboxes, to send in place of features.")
    objects: str = option("", "REVERIE's object features, in place of the data root's.")
    boxes: str = option("", "REVERIE's boxes, a file or a folder, in place of the data root's.")
    language: str = option("", "RxR's languages, such as en or en-US,hi. Empty means all.")
    spl: str = option("shortest", "The length that SPL calls optimal.", choices=SPL_LENGTHS)
    success: str = option("distance", "region is HAMT's rule for CVDN.", choices=SUCCESS_RULES)
    order: str = option("authors", "The order of the episodes.", choices=ORDERS)
    buildings: str = option("", "Only these buildings, with commas between. Empty means all.")
    once_per_route: bool = option(False, "Keep only the first instruction of each route.")
    heading_error: int = option(0, "Turn the camera by this many degrees, in steps of 30.")
    shift: str = option("", "Shifts of the views or the wording, as in swap:70+typos:30.")
    limit: int = option(0, "Run only this many episodes. 0 means all.", minimum=0)
    seed: int = option(0, "Seeds the order, the shift and the demo's house.", minimum=0)

    def __post_init__(self) -> None:
        if self.heading_error % 30:
            raise InputError(f"'heading_error' is {self.heading_error}. Give a multiple of 30.")
        parse_shifts(self.shift)

    def find(self, name: str, search: Callable[[Path], Path]) -> Path:
        """The input of that name: as it was given, or as `search` finds it in the data root."""
        given = getattr(self, name)
        return Path(given).expanduser() if given else search(self.root(name))

    def root(self, needed_for: str) -> Path:
        """Return the data root, or say that this input cannot be found without one."""
        if not self.data:
            flag = f" or --{needed_for}" if hasattr(self, needed_for) else ""
            raise InputError(
                f"The {needed_for} cannot be found without a data root. Add --data DIR{flag}, "
                "or set VLN_TTA_DATA. 'vln-tta data fetch' fills a data root."
            )
        return Path(self.data).expanduser()

    def chosen(self, dataset: Dataset) -> list[Task]:
        """Return the tasks that pass the filters, in the order of their file."""
        tasks = list(dataset.tasks)
        buildings = [name.strip() for name in self.buildings.split(",") if name.strip()]
        if buildings:
            refuse_unknown("building of this split", buildings, {each.building for each in tasks})
            tasks = [task for task in tasks if task.building in buildings]
        if not self.once_per_route:
            return tasks
        if not dataset.references:
            raise InputError("This split has no routes. Leave out --once-per-route.")
        first = {dataset.route(task): task for task in reversed(tasks)}
        return [task for task in tasks if first[dataset.route(task)] is task]

    def stream(self, tasks: Sequence[Task]) -> list[Task]:
        """Put tasks in the order in which they run, and cut them to the limit."""
        ordered = list(tasks)
        if self.order != "file":
            # HAMT's and DUET's evaluation programs always seed their shuffle with 0.
            random.Random(0 if self.order == "authors" else self.seed).shuffle(ordered)
        if self.order == "by-building":
            buildings = sorted({task.building for task in ordered})
            random.Random(self.seed).shuffle(buildings)
            ordered.sort(key=lambda task: buildings.index(task.building))
        return ordered[: self.limit or None]


@dataclass(frozen=True)
class RunMode:
    """The body of a benchmark run in one process, and whether it tours first."""

    body: str = option("graph", "The graph, or the simulated robot on the floor.", choices=BODIES)
    tour: bool = option(False, "Tour each building, and study it, before its first episode.")
    no_map: bool = option(False, "The robot has no map, and finds its places with the laser.")

    def __post_init__(self) -> None:
        if self.no_map and self.body != "robot":
            raise InputError("Only the robot has a map. Add --body robot, or leave out --no-map.")


@dataclass(frozen=True)
class BridgeSettings(Selection):
    """The parameters of the sim bridge node."""

    out: str = option("runs/sim", "The folder for the results.")
