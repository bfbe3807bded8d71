"""Capturing a panorama with any of the supported cameras."""

import math
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.transforms import Transform, yaw_of
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.camera.stitching import Mask, Panorama, Shot
from vln_tta_ros.pilot.frames import transform_at
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.robot import Picture, Robot
from vln_tta_ros.pilot.settings import PilotSettings, names

_OVERLAP = 0.15
_NARROWEST, _LEVEL = math.radians(15), math.radians(1)
_STEEPEST_UP, _STEEPEST_DOWN = math.radians(45), math.radians(70)


class PanoramaCapture:
    """Takes pictures, turning the robot if the camera needs it, and stitches a panorama."""

    def __init__(self, robot: Robot, settings: PilotSettings) -> None:
        self._robot, self._settings = robot, settings
        whole = [np.ones((1, 1), bool)] * len(settings.camera_topics)
        self._masks = [
            _read_mask(Path(name).expanduser()) for name in names(settings.mask)
        ] or whole

    def look(self, motion: Motion, arrival: Transform, may_turn: bool = True) -> Panorama:
        """Return a panorama centred on the heading of `arrival`, even if the robot has turned."""
        width = self._settings.panorama_width // 2 * 2
        if not self._settings.is_pinhole:
            return self._from_360_camera(motion, arrival, width)
        shots = self._shots(motion, arrival)
        if self._settings.camera == "spin" and may_turn:
            field = max(stitching.horizontal_field(shots[0]), _NARROWEST)
            count, yaw = math.ceil(math.tau / ((1 - _OVERLAP) * field)), yaw_of(motion.pose())
            for step in range(1, count):
                if not motion.face(yaw + step * math.tau / count):
                    break  # what is missing is reported as unseen
                shots += self._shots(motion, arrival)
        return stitching.stitch(shots, width)

    def _from_360_camera(self, motion: Motion, arrival: Transform, width: int) -> Panorama:
        settings, [picture], [mask] = self._settings, self._pictures(motion), self._masks
        yaw = math.radians(settings.camera_yaw)
        yaw += yaw_of(motion.pose(picture.stamp)) - yaw_of(arrival)

        def turned(yaw: float) -> Panorama:
            if settings.camera == "equirectangular":
                return stitching.from_equirectangular(picture.pixels, mask, yaw, width)
            field = math.radians(settings.fisheye_field)
            return stitching.from_dual_fisheye(picture.pixels, mask, yaw, field, width)

        tilt = self._tilt(picture)
        if tilt[2, 2] > math.cos(_LEVEL):
            return turned(yaw)
        return turned(0).rotated(transforms.planar(0, 0, yaw) @ tilt)

    def _tilt(self, picture: Picture) -> Transform:
        """Return a 360 camera's roll and pitch on the robot. It is level if TF does not tell."""
        tree, frames = self._robot.transforms, (self._settings.base_frame, picture.frame)
        if not tree.has(*frames):
            return np.eye(4)
        mount = transform_at(self._robot, *frames, picture.stamp, self._settings.sensor_timeout)
        if not _is_body_frame(mount):
            if "optical" not in picture.frame:
                return np.eye(4)
            mount = mount @ transforms.OPTICAL.T
        return transforms.planar(0, 0, -yaw_of(mount)) @ mount

    def _pictures(self, motion: Motion) -> list[Picture]:
        return self._robot.pictures(motion.still_since + self._settings.settle)

    def _shots(self, motion: Motion, arrival: Transform) -> list[Shot]:
        shots = []
        for picture, mask in zip(self._pictures(motion), self._masks, strict=True):
            pixels, frame, lens, stamp = picture
            assert lens is not None, "a pinhole camera comes with its CameraInfo"
            camera = transform_at(
                self._robot, self._settings.odom_frame, frame, stamp, self._settings.sensor_timeout
            )
            if _is_body_frame(camera):
                camera = camera @ transforms.OPTICAL
            shots.append((pixels, mask, lens, transforms.inverse(arrival) @ camera))
        return shots


def _is_body_frame(camera: Transform) -> bool:
    """Return whether a camera's z axis is its up, and not its line of sight.

    No camera for navigation looks steeply up or straight down.
    """
    return not -math.sin(_STEEPEST_DOWN) <= camera[2, 2] <= math.sin(_STEEPEST_UP)


def _read_mask(path: Path) -> Mask:
    try:
        return np.asarray(decode_compressed(path.read_bytes()).max(2) > 127)
    except (OSError, InputError) as error:
        raise InputError(
            f"{path}: the mask cannot be read. Give a PNG that is black on the robot's body."
        ) from error
