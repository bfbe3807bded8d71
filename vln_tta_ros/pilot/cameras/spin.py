"""One pinhole camera on a robot that turns to look round."""

import math

from vln_tta_ros.core.transforms import Transform, yaw_of
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.stitching import Panorama
from vln_tta_ros.pilot.cameras.pinhole import PinholeCamera
from vln_tta_ros.pilot.motion import Motion

_OVERLAP = 0.15
_MIN_FIELD = math.radians(15)


class SpinCamera(PinholeCamera):
    """One pinhole camera. The robot turns on the spot, and stops for each picture."""

    turns_robot = True

    def look(self, motion: Motion, arrival: Transform, width: int, may_turn: bool) -> Panorama:
        """Stitch the pictures of a whole turn, or only the present one unless `may_turn`."""
        shots = self.shots(motion, arrival)
        if may_turn:
            field = max(stitching.horizontal_field(shots[0]), _MIN_FIELD)
            count = math.ceil(math.tau / ((1 - _OVERLAP) * field))
            first_yaw = yaw_of(motion.pose())
            for step in range(1, count):
                if not motion.face(first_yaw + step * math.tau / count):
                    break  # what is missing is reported as unseen
                shots += self.shots(motion, arrival)
        return stitching.stitch(shots, width)
