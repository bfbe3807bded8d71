"""Capturing a panorama with any of the supported cameras."""

from pathlib import Path

import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.camera.stitching import Mask, Panorama
from vln_tta_ros.pilot.cameras.registry import CAMERA_KINDS, camera_kind
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings, names


class PanoramaCapture:
    """Takes pictures with the kind of camera that the settings name, and stitches a panorama."""

    def __init__(self, robot: Robot, settings: PilotSettings) -> None:
        masks = [_read_mask(Path(name).expanduser()) for name in names(settings.mask)]
        if not masks:
            masks = [np.ones((1, 1), bool)] * len(settings.camera_topics)
        self.camera = camera_kind(settings.camera)(robot, settings, masks)
        self._width = settings.even_panorama_width

    def look(self, motion: Motion, arrival: Transform, may_turn: bool = True) -> Panorama:
        """Return a panorama centred on the heading of `arrival`, even if the robot has turned."""
        return self.camera.look(motion, arrival, self._width, may_turn)

    def glance(self, motion: Motion, building: str) -> list[KeyFrame]:
        """Return the key frames of what the camera faces now."""
        pictures = self.camera.pictures(motion)
        for picture in pictures:
            self.camera.pose_of(picture, self.camera.settings.odom_frame)  # waits for it
        return self.camera.key_frames(pictures, building)


def as_panorama(pixels: Pixels, settings: PilotSettings) -> Pixels:
    """Return a saved picture, stitched if a kind of camera recognises it as its raw frame."""
    for name in CAMERA_KINDS:
        panorama = camera_kind(name).stitch_if_recognised(pixels, settings)
        if panorama is not None:
            return panorama.completed()
    return pixels


def _read_mask(path: Path) -> Mask:
    try:
        return np.asarray(decode_compressed(path.read_bytes()).max(2) > 127)
    except (OSError, InputError) as error:
        raise InputError(
            f"{path}: the mask cannot be read. Give a PNG that is black on the robot's body."
        ) from error
