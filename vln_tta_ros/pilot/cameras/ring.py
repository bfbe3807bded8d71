"""A ring of pinhole cameras."""

from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.stitching import Panorama
from vln_tta_ros.pilot.cameras.pinhole import PinholeCamera
from vln_tta_ros.pilot.motion import Motion


class RingCamera(PinholeCamera):
    """Any number of pinhole cameras, which look in different directions."""

    allows_many_topics = True

    def look(self, motion: Motion, arrival: Transform, width: int, may_turn: bool) -> Panorama:
        """Stitch one picture from each camera."""
        return stitching.stitch(self.shots(motion, arrival), width)
