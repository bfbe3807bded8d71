"""The base of the cameras that see all round in one picture."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform, yaw_of
from vln_tta_ros.perception.camera.stitching import Mask, Panorama
from vln_tta_ros.pilot.cameras.base import Camera, is_body_frame
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.robot import Picture

_MAX_LEVEL_TILT = math.radians(1)


class SphericalCamera(Camera):
    """A 360 camera. A subclass only says how its picture becomes a panorama."""

    @abstractmethod
    def stitch(self, pixels: Pixels, mask: Mask, yaw: float, width: int) -> Panorama:
        """Return the panorama of a level camera whose front looks along `yaw`."""

    def look(self, motion: Motion, arrival: Transform, width: int, may_turn: bool) -> Panorama:
        """Take one picture, and undo the robot's turn since its arrival and the mount's tilt."""
        [picture] = self.pictures(motion)
        turn = yaw_of(motion.pose(picture.stamp)) - yaw_of(arrival)
        if self.robot.transforms.has(self.settings.base_frame, picture.frame):
            self.pose_of(picture, self.settings.base_frame)  # waits for a mount that moves
        return self._levelled(picture, turn, width)

    def key_frames(self, pictures: Sequence[Picture], building: str) -> list[KeyFrame]:
        """Make one key frame, of the whole panorama."""
        [picture] = pictures
        pose = transforms.level(map_pose(self.robot.transforms, self.settings, picture.stamp))
        panorama = self._levelled(picture, 0.0, self.settings.even_panorama_width)
        return [self.panorama_frame(panorama.completed(), pose, building, picture.frame)]

    def _levelled(self, picture: Picture, turn: float, width: int) -> Panorama:
        [mask] = self.masks
        yaw = math.radians(self.settings.camera_yaw) + turn
        tilt = self._tilt(picture)
        if tilt[2, 2] > math.cos(_MAX_LEVEL_TILT):
            return self.stitch(picture.pixels, mask, yaw, width)
        tilted = self.stitch(picture.pixels, mask, 0.0, width)
        return tilted.rotated(transforms.planar(0, 0, yaw) @ tilt)

    def _tilt(self, picture: Picture) -> Transform:
        """Return the camera's roll and pitch on the robot. It is level if TF does not tell."""
        if not self.robot.transforms.has(self.settings.base_frame, picture.frame):
            return np.eye(4)
        mount = self.robot.transforms.between(
            self.settings.base_frame, picture.frame, picture.stamp
        )
        if not is_body_frame(mount):
            if "optical" not in picture.frame:
                return np.eye(4)
            mount = mount @ transforms.OPTICAL.T
        return transforms.planar(0, 0, -yaw_of(mount)) @ mount
