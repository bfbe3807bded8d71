"""The pilot on the simulated robot in one process: time passes only while the pilot waits."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.rig import SensorRig
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import BodyRequest, BodyResponse
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.core.key_frame import Floor, KeyFrame
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.core.transforms import Transform, TransformTree
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import Cloud, Scan
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.robot import Goal, Picture, Progress
from vln_tta_ros.pilot.settings import PilotSettings


class OfflineRobot:
    """The pilot's `Robot` for the simulated robot, without ROS."""

    def __init__(self, base: MobileBase, rig: SensorRig, tick: float = 0.2) -> None:
        """`tick` is the simulator's step, in seconds."""
        self._tick = tick
        self.base = base
        self.rig = rig
        self.charger = rig.charger
        self.transforms = TransformTree()
        self.silent: set[str] = set()
        """Of camera, laser, odometry and localisation: those that have broken down."""
        self.on_tick: Callable[[], None] = lambda: None
        for frame, mount in rig.mounts().items():
            self.transforms.set("base_link", frame, mount)

    def now(self) -> float:
        return self.base.time

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        deadline = self.now() + seconds
        while True:
            self._publish_pose()
            if ready():
                return True
            if self.now() > deadline:
                return False
            self.on_tick()
            self.base.step(self._tick)

    def check_sensors(self, with_cameras: bool = True) -> None:
        """Raise `SensorError` if the camera or the laser is `silent`."""
        if with_cameras:
            self._check_sensor("camera")
        self._check_sensor("laser")

    def pictures(self, after: float) -> list[Picture]:
        self._wait_until(after)
        pictures = self.newest_pictures()
        self._wait_until(self.now() + self.rig.latency)
        return pictures

    def newest_pictures(self) -> list[Picture]:
        self._check_sensor("camera")
        return [each._replace(stamp=self.now()) for each in self.rig.pictures()]

    def ranges(self, after: float) -> Scan | Cloud | Grid:
        self._wait_until(after)
        self._check_sensor("laser")
        scan = replace(self.rig.scan(), stamp=self.now())
        self._wait_until(self.now() + self.rig.latency)
        return scan

    def cloud(self, after: float) -> Cloud:
        raise SensorError("The simulated robot has no depth camera. Leave cloud_topic empty.")

    def costmap(self) -> Grid | None:
        return self.rig.costmap()

    def floor_map(self) -> Grid | None:
        return self.rig.floor_map()

    def keep_out(self) -> Grid | None:
        return self.rig.keep_out()

    def drive(self, pose: Transform) -> Goal:
        return self.base.drive(pose)

    def spin(self, angle: float) -> Goal:
        return self.base.spin(angle)

    def inactive_server(self) -> str:
        return "" if self.base.is_active else "bt_navigator"

    def _publish_pose(self) -> None:
        now = self.now()
        if "localisation" not in self.silent | self.charger.sleeping_sensors():
            self.transforms.set("map", "odom", self.base.odom_to_map, now, now)
        if "odometry" not in self.silent:
            self.transforms.set("odom", "base_link", self.base.odometry, now, now)

    def _check_sensor(self, name: str) -> None:
        if name in self.silent | self.charger.sleeping_sensors():
            raise SensorError(f"Nothing comes from the simulated robot's {name}.")

    def _wait_until(self, time: float) -> None:
        self.wait(lambda: self.now() > time, time - self.now() + self._tick)


class PilotBody:
    """A `Body` that calls a pilot in the same process."""

    drives = True
    _request: BodyRequest

    def __init__(self, robot: OfflineRobot, values: Mapping[str, object]) -> None:
        self._robot = robot
        self.pilot = Pilot(robot, options.build(PilotSettings, values))

    def stream_to(self, remember: Callable[[KeyFrame], object]) -> None:
        """Hand over the key frames of every drive."""

        def on_tick() -> None:
            if self._robot.base.nav_goal.progress is Progress.RUNNING:
                for frame in self.pilot.key_frames():
                    remember(frame)

        self._robot.on_tick = on_tick

    def send(self, request: BodyRequest) -> None:
        self._request = request

    def receive(self) -> BodyResponse:
        return self.pilot.answer(self._request)

    def roadmap(self) -> Roadmap | None:
        return self.pilot.roadmap

    def floor(self) -> Floor | None:
        return self.pilot.floor

    def wait(self, seconds: float) -> None:
        self._robot.wait(lambda: False, seconds)

    def end(self, episode: Episode) -> None:
        self.pilot.end()
