"""`floors/` in a data root: each floor's map and viewpoints, and the routes that can be driven."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.storage import files

RADIUS = 0.15
"""Of the robot for which a route counts as drivable, in metres."""
FLOORS_FILE, ROUTES_FILE = "floors.json", "routes.json"
_ROOM_WITHIN = 0.5
_NEAREST = 8
_REMEDY = "Run 'vln-tta data derive --dataset floors'."


class BuildingFloor:
    """One floor's map, and the benchmark's viewpoints on it."""

    def __init__(self, scan: str, number: int, path: Path, positions: Mapping[str, Points]) -> None:
        self.scan, self.number, self.path, self.positions = scan, number, path, positions
        self.name = f"{scan}-floor{number}"
        self._names, self._points = list(positions), np.array(list(positions.values()))

    @cached_property
    def space(self) -> FreeSpace:
        return FreeSpace(read_map(self.path), RADIUS)

    def spot(self, viewpoint: str) -> Points:
        """Return the point nearest to a viewpoint that has room for the robot."""
        found = None
        if viewpoint in self.positions:
            found = self.space.nearest_room(self.positions[viewpoint], _ROOM_WITHIN)
        if found is None:
            raise InputError(f"{self.path}: has no room at viewpoint {viewpoint}. {_REMEDY}")
        return found

    def viewpoint_at(self, point: Points) -> str:
        """Return the nearest viewpoint in sight, or the nearest of all if none is."""
        near = np.argsort(np.linalg.norm(self._points - point, axis=1), kind="stable")[:_NEAREST]
        return self._names[int(near[self.space.can_see(point, self._spots[near]).argmax()])]

    @cached_property
    def _spots(self) -> Points:
        return np.array([self.spot(name) for name in self._names])


def read_floors(folder: Path, scan: str, graph: Graph) -> dict[int, BuildingFloor]:
    """Return a building's floors by number."""
    path = folder / scan / FLOORS_FILE
    try:
        return {
            int(each["floor"]): BuildingFloor(
                scan,
                int(each["floor"]),
                path.parent / each["map"],
                {name: np.array(graph.positions[name][:2]) for name in each["viewpoints"]},
            )
            for each in files.read_json(path)["floors"]
        }
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or of another graph ({error!r}). {_REMEDY}") from error


def read_drivable_routes(folder: Path, dataset: str, split: str) -> dict[str, int]:
    """Return the floor of each route that can be driven, by its path_id."""
    path = folder / ROUTES_FILE
    stored = files.read_json(path)
    try:
        splits = {(name.lower(), each): own[each] for name, own in stored.items() for each in own}
        if (dataset, split) not in splits:
            known = ", ".join(" ".join(each) for each in splits)
            raise InputError(f"{path}: has no routes of {dataset} {split}. Choose from: {known}.")
        return {name: int(route["floor"]) for name, route in splits[dataset, split].items()}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged ({error!r}). {_REMEDY}") from error
