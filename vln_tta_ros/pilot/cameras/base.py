"""What every kind of camera has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from vln_tta_ros.core.key_frame import ALL_ROUND, USUAL_HEIGHT, KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform, planar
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
    glances: ClassVar[bool] = False
    """Whether a look takes only what lies ahead, where the navigator needs no panorama."""

    def __init__(self, robot: Robot, settings: PilotSettings, masks: Sequence[Mask]) -> None:
        """`masks` has one for each topic, which is false on the robot's body."""
        self.robot = robot
        self.settings = settings
        self.masks = masks
        self._last_frame = ""

    @abstractmethod
    def look(self, motion: Motion, arrival: Transform, width: int, may_turn: bool) -> Panorama:
        """Return a level panorama, at most `width` wide, centred on the heading of `arrival`."""

    @classmethod
    def stitch_if_recognised(cls, pixels: Pixels, settings: PilotSettings) -> Panorama | None:
        """Return the panorama of a saved picture that is plainly this kind's raw frame, or None."""
        return None

    def pictures(self, motion: Motion) -> list[Picture]:
        """Return a picture from each topic, taken after the robot has come to rest."""
        pictures = self.robot.pictures(motion.still_since + self.settings.settle)
        self._last_frame = pictures[0].frame
        return pictures

    def key_frames(self, pictures: Sequence[Picture], building: str) -> list[KeyFrame]:
        """Place one picture from each topic on the map, without waiting for a transform.

        A kind that gives none is remembered only from its looks.
        """
        return []

    def panorama_frame(
        self, pixels: Pixels, pose: Transform, building: str, picture_frame: str = ""
    ) -> KeyFrame:
        """Return the key frame of a panorama that is centred on a level pose of the robot."""
        frames = self.settings.base_frame, picture_frame or self._last_frame
        tree = self.robot.transforms
        x, y, z = tree.between(*frames)[:3, 3] if tree.has(*frames) else (0.0, 0.0, 0.0)
        eye = planar(x, y, 0.0, z if z > 0 else USUAL_HEIGHT)
        return KeyFrame(building, pose @ eye, ALL_ROUND, pixels, self.robot.now())

    def pose_of(self, picture: Picture, frame: str) -> Transform:
        """Return the pose of a picture's own frame in another frame, when it was taken."""
        seconds = self.settings.sensor_timeout
        return transform_at(self.robot, frame, picture.frame, picture.stamp, seconds)


def is_body_frame(camera: Transform) -> bool:
    """Return whether a camera's z axis is its up, and not its line of sight.

    No camera for navigation looks steeply up or straight down.
    """
    return not -math.sin(_STEEPEST_DOWN) <= camera[2, 2] <= math.sin(_STEEPEST_UP)
