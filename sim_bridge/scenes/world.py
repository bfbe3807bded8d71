"""A textured world: its scene, its maps, and the requests that it is scored on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sim_bridge.scenes.scene import Part, Scene
from vln_tta_ros.core.geometry import Position, wrap
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.perception.lidar.grid import Grid

PlanarPose = tuple[float, float, float]
"""x, y and yaw."""
Box = tuple[Position, Position]
"""The lowest corner and the highest."""

_NEAR_METRES = 1.5
_AT_METRES = 0.7
_FACING = math.radians(45)


@dataclass(frozen=True)
class Request:
    """A text to send to the robot, with the ground truth that only the scorer reads."""

    text: str
    kind: str = ""
    """object, room or absent; empty if there is no ground truth."""
    boxes: Sequence[Box] = ()
    polygons: Sequence[Sequence[Point]] = ()
    practice: str = ""
    """The same request in other words, for the errands before the scored ones."""

    def is_found_at(self, pose: PlanarPose) -> bool:
        """Return whether a robot stands in the room, or near the thing and facing it."""
        return self._has_in_room(pose[:2]) or any(_faces(pose, box) for box in self.boxes)

    def lies_at(self, point: Point) -> bool:
        """Return whether a spot of the map is in the room, or at the thing."""
        gaps = (math.dist(point, np.clip(point, low[:2], high[:2])) for low, high in self.boxes)
        return self._has_in_room(point) or min(gaps, default=math.inf) <= _AT_METRES

    def _has_in_room(self, point: Point) -> bool:
        outlines = (np.array(each, np.float32) for each in self.polygons)
        return any(cv2.pointPolygonTest(each, point, False) >= 0 for each in outlines)


@dataclass(frozen=True, eq=False)
class World:
    """All that the simulated robot needs to run in one building."""

    name: str
    parts: Sequence[Part]
    map: Grid
    keep_out: Grid | None
    start: PlanarPose
    requests: Sequence[Request] = ()

    @cached_property
    def scene(self) -> Scene:
        """The renderer of its parts."""
        return Scene(self.parts)


def _faces(pose: PlanarPose, box: Box) -> bool:
    """Return whether a box is near, with its middle or its nearest point ahead."""
    position = np.array(pose[:2])
    low, high = np.array(box)[:, :2]
    to_nearest = position.clip(low, high) - position
    distance = math.hypot(*to_nearest)
    if distance == 0:  # on a rug, or under a lamp
        return True
    turns = (wrap(math.atan2(y, x) - pose[2]) for x, y in (to_nearest, (low + high) / 2 - position))
    return distance <= _NEAR_METRES and min(map(abs, turns)) <= _FACING
