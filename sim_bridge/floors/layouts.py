"""A floor as the pilot offers it, in the form of a graph: on a roadmap, or on laser places.

Training walks these graphs, as that is far quicker than driving the simulated robot.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sim_bridge.floors.floor_set import RADIUS, BuildingFloor
from sim_bridge.robot.map_floor import MapFloor
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.roadmap import Point, Roadmap
from vln_tta_ros.memory.roadmap.builder import build_roadmap
from vln_tta_ros.memory.roadmap.entry import enter_roadmap
from vln_tta_ros.perception.lidar.footprint import Footprint
from vln_tta_ros.perception.lidar.ranges import Surroundings
from vln_tta_ros.pilot.places import FoundPlaces
from vln_tta_ros.pilot.settings import PilotSettings

_BEAMS = np.arange(360) * math.tau / 360


class Layout(NamedTuple):
    """A floor's places as a graph, and how they relate to the benchmark's viewpoints."""

    graph: Graph
    starts: Mapping[str, str]
    """For each viewpoint, the place or the spot of a robot that stands there."""
    goals: Mapping[str, str]
    """For each viewpoint, the nearest place."""
    viewpoints: Mapping[str, str]
    """For each place, the viewpoint whose views a robot is given there."""


def roadmap_layout(floor: BuildingFloor, spacing: float) -> Layout:
    return _layout(floor, build_roadmap(floor.space, spacing=spacing))


def laser_layout(floor: BuildingFloor) -> Layout:
    """Return the places that the pilot finds with its laser, once it has visited them all."""
    found = FoundPlaces(PilotSettings(robot_radius=RADIUS), Footprint(RADIUS, ""), None)
    laser, visited = MapFloor(floor.space), set()

    def scan(at: Sequence[float]) -> Surroundings:
        return Surroundings(np.array(at), _BEAMS, laser.cast(np.array(at), _BEAMS))

    for viewpoint in floor.positions:
        waiting = [(found.locate(scan(floor.spot(viewpoint).tolist())), "")]
        while waiting:
            here, came_from = waiting.pop()
            if (place := found.places.get(here)) and here not in visited:
                visited.add(here)
                onward = found.neighbours(here, came_from, scan((place.x, place.y)), None)
                waiting += [(there, here) for there in onward]
    places = {name: (each.x, each.y) for name, each in found.places.items()}
    ways = [(name, other) for name, each in found.places.items() for other in each.neighbours]
    return _layout(floor, Roadmap(places, ways))


def _layout(floor: BuildingFloor, roadmap: Roadmap) -> Layout:
    points: dict[str, Point] = dict(roadmap.places)
    neighbours: dict[str, Sequence[str]] = dict(roadmap.neighbours)
    starts, goals = {}, {}
    for viewpoint in floor.positions:
        x, y = floor.spot(viewpoint).tolist()
        place, onward = enter_roadmap(roadmap, floor.space, np.array([x, y]))
        if onward:
            points.setdefault(place, (x, y))
            neighbours[place], starts[viewpoint] = onward, place
            goals[viewpoint] = place if place in roadmap.places else onward[0]
    positions = {name: (x, y, 0.0) for name, (x, y) in points.items()}
    graph = Graph(positions, neighbours, spots=points.keys() - roadmap.places.keys())
    seen = {name: floor.viewpoint_at(np.array(point)) for name, point in points.items()}
    return Layout(graph, starts, goals, seen)
