import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim_bridge.robot.offline import OfflineRobot
from sim_bridge.robot.rig import RobotSpec
from support.robot import PilotHarness
from support.walled_robot import WalledRobot, degrees_off
from vln_tta_ros.core.transforms import TransformTree, planar, rigid, yaw_of
from vln_tta_ros.perception.camera.stitching import Lens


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


def tilted(roll, pitch):
    return rigid((0, 0, 1.4), Rotation.from_euler("xy", [roll, pitch], degrees=True).as_quat())


@pytest.mark.parametrize(
    ("roll", "pitch", "frame"),
    [
        (90, 0, "optical"),
        (-90, 10, "optical"),
        (30, 0, "optical"),
        (180, 0, "optical"),
        (0, 0, "camera_link"),
        (10, 12, "camera_link"),
        (180, 0, "camera_link"),
    ],
)
@pytest.mark.parametrize("camera", ["spin", "equirectangular"])
def test_any_mount_gives_a_whole_and_level_horizon(tmp_path, camera, roll, pitch, frame):
    robot = WalledRobot()
    robot.mount(tilted(roll, pitch))
    robot.frame = frame
    if camera == "spin":
        robot.lens = Lens(160, 90, np.array([[90, 0, 79.5], [0, 90, 44.5], [0, 0, 1]]))
        x, y = np.meshgrid(np.arange(160) - 79.5, np.arange(90) - 44.5)
        rays = np.dstack([x, y, np.full(x.shape, 90)])
        robot.rays = rays / np.linalg.norm(rays, axis=2, keepdims=True)
    assert degrees_off(robot.observe(tmp_path, camera=camera).panorama).max() < 2
