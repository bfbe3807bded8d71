import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim_bridge.robot.offline import OfflineRobot
from sim_bridge.robot.rig import RobotSpec
from support.robot import PilotHarness
from support.walled_robot import WalledRobot, degrees_off
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.core.transforms import rigid
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.pilot.motion import Motion
from vln_tta_ros.pilot.panorama_capture import PanoramaCapture
from vln_tta_ros.pilot.settings import PilotSettings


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


class LateOdometry(OfflineRobot):
    """Its odometry arrives `delay` seconds after its stamp, and it turns as a picture is taken."""

    delay = 0.6

    def __init__(self, base, rig):
        super().__init__(base, rig)
        self._on_the_way = []

    def _publish_pose(self):
        now = self.now()
        self.transforms.set("map", "odom", self.base.odom_to_map, now, now)
        self._on_the_way.append((now, self.base.odometry.copy()))
        while self._on_the_way and self._on_the_way[0][0] <= now - self.delay:
            stamp, pose = self._on_the_way.pop(0)
            self.transforms.set("odom", "base_link", pose, now, stamp)

    def pictures(self, after):
        self.base.spin(2.0)
        for _ in range(4):
            self.base.step(0.2)
            self._publish_pose()
        return super().pictures(after)


class OdometryEndsBeforeThePicture(OfflineRobot):
    def pictures(self, after):
        self.silent.add("odometry")
        self.wait(lambda: False, 0.5)
        return super().pictures(after)


@pytest.mark.parametrize("camera", ["equirectangular", "ring"])
def test_a_picture_waits_for_the_pose_at_its_stamp(tmp_path, camera):
    class PromptOdometry(LateOdometry):
        delay = 0.0

    spec = RobotSpec(camera, pose_noise=0)
    panoramas = []
    for kind in (PromptOdometry, LateOdometry):
        harness = PilotHarness(tmp_path, spec, robot=kind)
        settings = options.build(PilotSettings, spec.pilot_settings())
        motion = Motion(harness.robot, settings)
        panoramas.append(PanoramaCapture(harness.robot, settings).look(motion, motion.pose()))
    prompt, late = panoramas
    assert np.abs(prompt.pixels.astype(int) - late.pixels).mean() < 1


@pytest.mark.parametrize("camera", ["equirectangular", "ring"])
def test_a_picture_is_not_stored_with_an_older_pose(tmp_path, camera):
    harness = PilotHarness(tmp_path, RobotSpec(camera), robot=OdometryEndsBeforeThePicture)
    with pytest.raises(SensorError, match=r"'odom' to 'base_link' is needed .* after its newest"):
        harness.look()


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
