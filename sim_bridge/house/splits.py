"""Generated houses as a data set, and as a view source for the graph simulator."""

import math
import random
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.house import render
from sim_bridge.house.instructions import describe_route
from sim_bridge.house.layout import House, generate_house
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import unknown_name
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.perception.camera.panorama import turn
from vln_tta_ros.perception.encoders.plugins import load_encoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions

BLANK_SPLIT = "val_unseen_blank"
# The stem of the houses' names, which are their seeds; how many houses; tasks in each.
_SPLITS = {
    "train": ("train", 160, 60),
    "val_unseen": ("unseen", 20, 20),
    BLANK_SPLIT: ("unseen", 20, 20),
    "demo": ("demo", 1, 12),
}
_MOST_DOORS = 3
_CACHED_PANORAMAS = 64


def generate_split(split: str, seed: int = 0) -> tuple[Dataset, dict[str, House]]:
    """Generate a split. The seed picks the demo's house; the other splits are fixed."""
    if split not in _SPLITS:
        raise unknown_name("split of the generated houses", split, _SPLITS)
    stem, count, tasks_each = _SPLITS[split]
    first = seed if split == "demo" else 0
    names = [f"{stem}-{first + number}" for number in range(count)]
    houses = {name: generate_house(name) for name in names}
    return generate_tasks(houses.values(), tasks_each), houses


def generate_tasks(houses: Iterable[House], count: int, series: str = "") -> Dataset:
    """Generate `count` tasks in each house. Another series has other routes and ids."""
    graphs, tasks, references = {}, [], {}
    for house in houses:
        name, graphs[house.name] = house.name + series, house.graph()
        rng = random.Random(f"{name}/tasks")
        for number in range(count):
            path = _random_route(house, graphs[house.name], rng)
            instruction = Instruction(describe_route(house, path, rng))
            heading = rng.uniform(0, math.tau)
            tasks.append(Task(f"{name}_{number}", house.name, path[0], heading, instruction))
            references[tasks[-1].id] = Reference(path)
    return Dataset(tasks, graphs, references)


def _random_route(house: House, graph: Graph, rng: random.Random) -> list[str]:
    starts = [name for name, place in house.places.items() if place.room]
    goals = [name for name, place in house.places.items() if place.furniture]
    while True:
        path = graph.route(rng.choice(starts), rng.choice(goals))
        if 1 <= sum(house.places[name].room is None for name in path) <= _MOST_DOORS:
            return path


class HouseCamera:
    """Renders panoramas, as a 360-degree camera would. If `blank`, they are plain grey."""

    def __init__(self, houses: Mapping[str, House], blank: bool = False) -> None:
        self.houses, self._blank = houses, blank
        self._rendered = lru_cache(_CACHED_PANORAMAS)(self._render)

    def look(self, building: str, place: str, heading: float) -> Pixels:
        return turn(self._rendered(building, place), heading)

    def _render(self, building: str, place: str) -> Pixels:
        if self._blank:
            return np.full((render.HEIGHT, render.WIDTH, 3), 128, np.uint8)
        house = self.houses[building]
        return render.render(house, house.places[place].position)


class EncodedCamera:
    """A camera's panoramas as view features, computed once for each place."""

    def __init__(self, camera: HouseCamera, encoder: str) -> None:
        self._camera, self._encoder = camera, load_encoder(encoder, EncoderOptions())
        self._features: dict[tuple[str, str], ViewFeatures] = {}

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        if (building, place) not in self._features:
            panorama = self._camera.look(building, place, 0.0)
            self._features[building, place] = self._encoder.encode(panorama, 0.0)
        return self._features[building, place]
