"""Capturing a panorama with any of the supported cameras."""

import math
from pathlib import Path

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.camera.stitching import Lens, Mask, Panorama
from vln_tta_ros.runtime.pilot.motion import Motion
from vln_tta_ros.runtime.pilot.robot import Picture, Robot
from vln_tta_ros.runtime.pilot.settings import PilotSettings, names

_OVERLAP = 0.15
_STEEPEST = math.radians(70)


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
        settings, width = self._settings, self._settings.panorama_width // 2 * 2
        if not settings.is_pinhole:
            [picture], yaw = self._pictures(motion), math.radians(settings.camera_yaw)
            yaw += transforms.yaw_of(motion.pose(picture.stamp)) - transforms.yaw_of(arrival)
            if settings.camera == "equirectangular":
                return stitching.from_equirectangular(picture.pixels, self._masks[0], yaw, width)
            field = math.radians(settings.fisheye_field)
            return stitching.from_dual_fisheye(picture.pixels, self._masks[0], yaw, field, width)
        shots = self._shots(motion, arrival)
        if settings.camera == "spin" and may_turn:
            count = math.ceil(math.tau / ((1 - _OVERLAP) * shots[0][2].field_of_view))
            for step in range(1, count):
                if not motion.face(transforms.yaw_of(arrival) + step * math.tau / count):
                    break  # what is missing is reported as unseen
                shots += self._shots(motion, arrival)
        return stitching.stitch(shots, width)

    def _pictures(self, motion: Motion) -> list[Picture]:
        return self._robot.pictures(motion.still_since + self._settings.settle)

    def _shots(
        self, motion: Motion, arrival: Transform
    ) -> list[tuple[Pixels, Mask, Lens, Transform]]:
        shots = []
        for picture, mask in zip(self._pictures(motion), self._masks, strict=True):
            pixels, frame, lens, stamp = picture
            assert lens is not None, "a pinhole camera comes with its CameraInfo"
            camera = self._robot.transforms.between(self._settings.odom_frame, frame, stamp)
            if abs(camera[2, 2]) > math.sin(_STEEPEST):
                raise InputError(
                    f"The z axis of '{frame}' is upright, so it is not an optical frame. Stamp the "
                    "pictures with the frame whose z looks ahead and whose y points down."
                )
            shots.append((pixels, mask, lens, transforms.inverse(arrival) @ camera))
        return shots


def _read_mask(path: Path) -> Mask:
    try:
        return np.asarray(decode_compressed(path.read_bytes()).max(2) > 127)
    except (OSError, InputError) as error:
        raise InputError(
            f"{path}: the mask cannot be read. Give a PNG that is black on the robot's body."
        ) from error
