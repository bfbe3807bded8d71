import math

import numpy as np
import pytest

from sim_bridge.robot.offline import OfflineRobot
from sim_bridge.robot.rig import RobotSpec
from support.robot import PilotHarness
from vln_tta_ros.core.transforms import TransformTree, planar, yaw_of


class TurningWhilePicturesTravel(OfflineRobot):
    """Driven by a person, so it has turned by the time that a picture arrives."""

    def pictures(self, after):
        taken = super().pictures(after)
        self.base.spin(1.0)
        self.wait(lambda: False, 1.0)
        return taken


@pytest.mark.parametrize("camera", ["equirectangular", "dual_fisheye", "ring"])
def test_a_picture_is_placed_by_the_pose_at_its_stamp(tmp_path, camera):
    spec = RobotSpec(camera, pose_noise=0)
    still = PilotHarness(tmp_path, spec).look().panorama
    turning = PilotHarness(tmp_path, spec, robot=TurningWhilePicturesTravel).look().panorama
    assert np.abs(still.astype(int) - turning).mean() < 1


def test_transforms_are_interpolated_between_their_stamps():
    tree = TransformTree()
    for stamp, pose in ((10.0, planar(0, 0, 3.0)), (11.0, planar(2, 0, -3.0))):
        tree.set("odom", "base", pose, stamp, stamp)
    halfway = tree.between("odom", "base", 10.5)
    assert (halfway[0, 3], abs(yaw_of(halfway))) == pytest.approx((1, math.pi))
    assert [tree.between("odom", "base", when)[0, 3] for when in (None, 12.0, 1.0)] == [2, 2, 2]
    tree.set("odom", "base", planar(5, 0, 0), 1.0, 1.0)  # a simulator has started again
    assert tree.between("odom", "base", 10.5)[0, 3] == 5
