"""The base of the cameras whose calibrated pictures each show a part of the view."""

from collections.abc import Sequence

from vln_tta_ros.core import transforms
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera.framing import key_frame_of
from vln_tta_ros.perception.camera.stitching import Mask, Shot
from vln_tta_ros.pilot.cameras.base import Camera, is_body_frame
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.robot import Picture


class PinholeCamera(Camera):
    """One or more pinhole cameras, whose pictures TF places in the panorama."""

    needs_camera_info = True

    def shots(self, motion: Motion, arrival: Transform) -> list[Shot]:
        """Take a picture with each camera, and give its optical frame's pose from `arrival`."""
        shots = []
        for picture, mask in zip(self.pictures(motion), self.masks, strict=True):
            pose = transforms.inverse(arrival) @ self.pose_of(picture, self.settings.odom_frame)
            shots.append(shot_of(picture, mask, pose))
        return shots

    def key_frames(self, pictures: Sequence[Picture], building: str) -> list[KeyFrame]:
        """Make a key frame of each picture."""
        frames = []
        for picture, mask in zip(pictures, self.masks, strict=True):
            pose = map_pose(self.robot.transforms, self.settings, picture.stamp, picture.frame)
            stamp = picture.stamp or self.robot.now()
            frames.append(
                key_frame_of(shot_of(picture, mask, pose), picture.depth, building, stamp)
            )
        return frames


def shot_of(picture: Picture, mask: Mask, pose: Transform) -> Shot:
    """Return the shot of a picture, whose own frame has this pose. That may be a body frame."""
    assert picture.lens is not None, "a pinhole camera comes with its CameraInfo"
    optical = pose @ transforms.OPTICAL if is_body_frame(pose) else pose
    return picture.pixels, mask, picture.lens, optical
