"""Goal examples from the generated houses: their rooms and their furniture."""

import math
import random

from sim_bridge.house import render
from sim_bridge.house.goals import HouseGoal, house_goals
from sim_bridge.house.layout import House
from sim_bridge.house.splits import generate_split
from sim_bridge.robot.floor import RADIUS, Floor
from sim_bridge.simulator.graph import Graph
from sim_bridge.simulator.world import CachedWorld
from sim_bridge.training.goals.examples import GoalExamples
from sim_bridge.training.training_data import TrainingData
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.memory.roadmap.builder import build_roadmap
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.perception.encoders.plugins import load_encoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions

_FORMS = (
    "go to the {}",
    "the {}",
    "{}",
    "please drive to the {}",
    "find the {}",
    "take me to the {}",
)
_ON_A_ROADMAP = 3  # every third house, as its places take longer to draw
_HEIGHTS = (0.5, 1.5)
_ABOUT_AS_NEAR = 0.6


class _Views:
    """Renders and encodes the view from any place of a house's graph or roadmap."""

    def __init__(self, houses: dict[str, House], graphs: dict[str, Graph], encoder: str) -> None:
        self._houses, self._graphs = houses, graphs
        self._encoder = load_encoder(encoder, EncoderOptions())
        self._encoded: dict[tuple[str, str], ViewFeatures] = {}

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        if (building, place) not in self._encoded:
            picture = render.render(self._houses[building], self._graphs[building].positions[place])
            self._encoded[building, place] = self._encoder.encode(picture, 0.0)
        return self._encoded[building, place]


def house_examples(data: TrainingData, seed: int) -> GoalExamples:
    houses, rng = generate_split("train")[1], random.Random(seed)
    graphs = {
        name: house.graph() if number % _ON_A_ROADMAP else _roadmap(house, rng.uniform(*_HEIGHTS))
        for number, (name, house) in enumerate(houses.items())
    }
    examples = GoalExamples(CachedWorld(graphs, _Views(houses, graphs, data.encoder)), graphs)
    for name, graph in graphs.items():
        tasks = examples.held_out if name in data.held_out_buildings else examples.training
        for goal in house_goals(houses[name]):
            for form in rng.sample(_FORMS, 2):
                start, right = rng.choice(list(graph.positions)), _best_places(goal, graph)
                tasks += (
                    [examples.make(name, start, form.format(goal.words), right)] if right else []
                )
    return examples


def _roadmap(house: House, camera_height: float) -> Graph:
    roadmap = build_roadmap(FreeSpace(Floor(house).map, RADIUS))
    positions = {name: (*at, camera_height) for name, at in roadmap.places.items()}
    return Graph(positions, roadmap.neighbours)


def _best_places(goal: HouseGoal, graph: Graph) -> set[str]:
    """Return the places nearest to each spot that the goal may mean."""
    best: set[str] = set()
    for room, spot in goal.spots:
        inside = {n: math.dist(at[:2], spot) for n, at in graph.positions.items() if room.holds(at)}
        least = min(inside.values(), default=0.0)
        best.update(name for name, metres in inside.items() if metres <= least + _ABOUT_AS_NEAR)
    return best
