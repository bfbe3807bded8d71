"""The base of the cameras whose calibrated pictures each show a part of the view."""

from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera.stitching import Shot
from vln_tta_ros.pilot.cameras.base import Camera, is_body_frame
from vln_tta_ros.pilot.motion import Motion


class PinholeCamera(Camera):
    """One or more pinhole cameras, whose pictures TF places in the panorama."""

    needs_camera_info = True

    def shots(self, motion: Motion, arrival: Transform) -> list[Shot]:
        """Take a picture with each camera, and give its optical frame's pose from `arrival`."""
        shots = []
        for picture, mask in zip(self.pictures(motion), self.masks, strict=True):
            assert picture.lens is not None, "a pinhole camera comes with its CameraInfo"
            pose = self.pose_of(picture, self.settings.odom_frame)
            if is_body_frame(pose):
                pose = pose @ transforms.OPTICAL
            shots.append((picture.pixels, mask, picture.lens, transforms.inverse(arrival) @ pose))
        return shots
