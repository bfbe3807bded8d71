"""Episodes of the simulated robot, scored by where it truly went."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.evaluation.comparison.gains import Scored, Stream
from sim_bridge.evaluation.metrics import SUCCESS_RADIUS
from sim_bridge.house.layout import House
from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.floor import RADIUS, Floor
from sim_bridge.robot.map_floor import MapFloor
from sim_bridge.robot.rig import RobotSpec, SensorRig
from sim_bridge.scenes.world import PlanarPose, World
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of
from vln_tta_ros.perception.lidar.grid import Grid

_COUNTS = ("waypoints", "waypoints_in_walls", "collisions")


class Assignment(NamedTuple):
    """A task, with its house and its reference path."""

    task: Task
    house: House
    reference: Sequence[str]


class Drive(NamedTuple):
    """The true track and the scores of one episode."""

    assignment: Assignment
    track: Sequence[Points]
    scores: Mapping[str, float]


def assignments(dataset: Dataset, houses: Iterable[House]) -> list[Assignment]:
    named = {house.name: house for house in houses}
    return [Assignment(t, named[t.building], dataset.references[t.id].path) for t in dataset.tasks]


class Trial:
    """Places the simulated robot at each start, and scores its drives.

    The robot is told the instruction, and nothing of the goal.
    """

    def __init__(self, spec: RobotSpec) -> None:
        self.base = MobileBase(spec.pose_noise, spec.seed)
        self.rig = SensorRig(spec, self.base)
        self.drives: list[Drive] = []
        self.tours: list[dict[str, float]] = []
        self._floors: dict[int, tuple[House, Floor]] = {}

    def put(self, assignment: Assignment) -> None:
        task, house, _ = assignment
        if id(house) not in self._floors:
            self._floors[id(house)] = house, Floor(house)
        x, y, _ = house.places[task.start].position
        self.rig.house = house
        self.base.put(self._floors[id(house)][1], x, y, math.pi / 2 - task.heading)

    def put_on_map(self, grid: Grid) -> None:
        """Put the robot on a plain map, at the roomiest spot of its largest part."""
        space = FreeSpace(grid, RADIUS)
        if not space.fits.any():
            raise InputError(f"The map has no room for the robot, whose radius is {RADIUS} m.")
        largest = space.regions == np.bincount(space.regions[space.fits]).argmax()
        cell = np.unravel_index((space.clearances * largest).argmax(), largest.shape)
        x, y = space.points(np.array(cell)).tolist()
        self.base.put(MapFloor(space), x, y, 0.0)

    def put_in_world(self, world: World, pose: PlanarPose | None = None) -> None:
        """Put the robot in a textured world, at a pose or else at the world's start."""
        space = FreeSpace(world.map, RADIUS, world.keep_out)
        x, y, yaw = pose or world.start
        if space.nearest_room(np.array([x, y]), RADIUS) is None:
            raise InputError(f"'{world.name}' has no room for the robot at its start. Move that.")
        self.rig.world = world
        self.base.put(MapFloor(space, FreeSpace(world.map, RADIUS)), x, y, yaw)

    def run(self, assignment: Assignment, follow: Callable[[Instruction], object]) -> None:
        """Run and score one episode. The robot must have been `put` at its start."""
        (task, house, reference), base = assignment, self.base
        follow(task.instruction)
        goal = np.array(house.places[reference[-1]].position[:2])
        error, shortest = (base.floor.distance(base.track[end], goal) for end in (-1, 0))
        length = length_of(np.array(base.track))
        success = 100.0 if error < SUCCESS_RADIUS else 0.0
        scores = {
            "tl": length,
            "ne": error,
            "sr": success,
            "spl": success * shortest / max(length, shortest),
            "waypoints": len(base.goals),
            "waypoints_in_walls": sum(map(base.floor.in_wall, base.goals)),
            "collisions": base.collisions,
        }
        self.drives.append(Drive(assignment, list(base.track), scores))

    def note_tour(self, places: int) -> None:
        """Record the tour that the robot has driven since it was last `put`."""
        self.tours.append({"places": places, "metres": length_of(np.array(self.base.track))})

    def stream(self) -> Stream:
        return {
            task.id: Scored(tuple(reference), number, scores)
            for number, ((task, _, reference), _, scores) in enumerate(self.drives)
        }

    def scores(self) -> dict[str, float]:
        return {"episodes": len(self.drives)} | {
            name: (sum if name in _COUNTS else fmean)(each.scores[name] for each in self.drives)
            for name in self.drives[0].scores
        }
