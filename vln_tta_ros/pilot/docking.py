"""Driving onto the dock, so that an operator can take over on the way."""

from vln_tta_ros.core import transforms
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.nav2_errors import FAILED_TO_STAGE
from vln_tta_ros.pilot.robot import Charger


def dock(charger: Charger, motion: Motion) -> bool:
    """Dock the robot. Return False if that fails, and `motion.failure` then says why.

    Nav2's docking server would drive to the front of the dock with a goal of its own, and send that
    again over an operator's. So the server is first given no time to drive, which makes it name the
    spot, and the pilot drives there itself.
    """
    if motion.dock(may_navigate=False):
        return True
    if motion.error_code != FAILED_TO_STAGE:
        return False
    in_map = charger.staging_pose()
    if in_map is not None:
        staging = transforms.inverse(motion.to_map()) @ in_map
        if not motion.drive(staging[:2, 3], transforms.yaw_of(staging)):
            return False
    return motion.dock(may_navigate=True)
