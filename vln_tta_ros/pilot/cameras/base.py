"""What every kind of camera has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera.stitching import Mask, Panorama
from vln_tta_ros.pilot.frames import transform_at
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.robot import Picture, Robot
from vln_tta_ros.pilot.settings import PilotSettings

_STEEPEST_UP = math.radians(45)
_STEEPEST_DOWN = math.radians(70)


class Camera(ABC):
    """A kind of camera, which makes a panorama from the robot's pictures."""

    needs_camera_info: ClassVar[bool] = False
    """Whether each picture must come with its calibration."""
    allows_many_topics: ClassVar[bool] = False
    """Whether `camera_topic` may name several cameras."""
    turns_robot: ClassVar[bool] = False
    """Whether it sees all round only if the robot turns on the spot."""

    def __init__(self, robot: Robot, settings: PilotSettings, masks: Sequence[Mask]) -> None:
        """`masks` has one for each topic, which is false on the robot's body."""
        self.robot = robot
        self.settings = settings
        self.masks = masks

    @abstractmethod
    def look(self, motion: Motion, arrival: Transform, width: int, may_turn: bool) -> Panorama:
        """Return a level panorama, at most `width` wide, centred on the heading of `arrival`."""

    @classmethod
    def stitch_if_recognised(cls, pixels: Pixels, settings: PilotSettings) -> Panorama | None:
        """Return the panorama of a saved picture that is plainly this kind's raw frame, or None."""
        return None

    def pictures(self, motion: Motion) -> list[Picture]:
        """Return a picture from each topic, taken after the robot has come to rest."""
        return self.robot.pictures(motion.still_since + self.settings.settle)

    def pose_of(self, picture: Picture, frame: str) -> Transform:
        """Return the pose of a picture's own frame in another frame, when it was taken."""
        seconds = self.settings.sensor_timeout
        return transform_at(self.robot, frame, picture.frame, picture.stamp, seconds)


def is_body_frame(camera: Transform) -> bool:
    """Return whether a camera's z axis is its up, and not its line of sight.

    No camera for navigation looks steeply up or straight down.
    """
    return not -math.sin(_STEEPEST_DOWN) <= camera[2, 2] <= math.sin(_STEEPEST_UP)
