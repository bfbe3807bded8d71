"""The simulated robot on topics: sensors, TF, a clock, and Nav2."""

import logging
import math
import threading
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from tf2_msgs.msg import TFMessage

from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.costmap import CostmapPublisher, grid_message
from sim_bridge.nodes.docking import DOCKS, DockServer
from sim_bridge.nodes.nav2 import Nav2Actions
from sim_bridge.robot.rig import BEAMS, LASER_RANGE, RobotSpec
from sim_bridge.robot.trial import Trial, assignments
from vln_tta_ros.core import options
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.process import every, run_node
from vln_tta_ros.nodes.pilot.goals import pose_message

_TICK = 0.1
_FEEDBACK_HERTZ = 100
_TICKS_FOR = {"laser": 2, "camera": 5, "costmap": 10}
_log = logging.getLogger(__name__)


class RobotOnTopics:
    """Publishes a simulated robot, and serves Nav2's actions, at `speed` times real time.

    All names are relative, the clock's too.
    """

    def __init__(self, node: Node, trial: Trial, spec: RobotSpec, speed: float) -> None:
        self._node = node
        self._base = trial.base
        self._rig = trial.rig
        self.lock = threading.Lock()
        """Hold it to touch the robot from another thread."""
        self.silent: set[str] = set()
        """Of camera, laser, odometry and localisation: those that have broken down."""
        self._ticks = 0
        self._on_the_way = deque[tuple[int, Any, Any]]()
        publisher, sensor = node.create_publisher, qos_profile_sensor_data
        self._clock, self._tf = publisher(Clock, "clock", 1), publisher(TFMessage, "tf", 100)
        self._odometry = publisher(Odometry, "odom", sensor)
        self._laser = publisher(LaserScan, "scan", sensor)
        self._cameras = [
            (
                publisher(Image, name, 1),
                publisher(CameraInfo, name.replace("image_raw", "camera_info"), 1),
            )
            for name in spec.camera_topics
        ]
        self._static = topics.Topic("tf_static", TFMessage, 1, latched=True).publisher(node)
        mounts = [self._link("base_link", *each) for each in self._rig.mounts().items()]
        self._static.publish(TFMessage(transforms=mounts))
        feedback_per_tick = max(round(_FEEDBACK_HERTZ * _TICK / speed), 1)
        self.nav2 = Nav2Actions(node, self._base, self.lock, feedback_per_tick)
        self.dock: DockServer | None = None
        self._costmap = CostmapPublisher(node)
        if (grid := self._rig.floor_map()) is not None:
            self._map = topics.Topic("map", OccupancyGrid, 1, latched=True).publisher(node)
            self._map.publish(grid_message(grid, self._header("map")))
        every(node, _TICK / speed, self._tick)

    def add_dock(self, kind: str = "nav2") -> None:
        """Put a dock near the robot, and serve its actions. `kind` is one of `DOCKS`."""
        with self.lock:
            self._rig.charger.install()
            if self.dock is None:
                self.dock = DOCKS[kind](self._node, self._base, self._rig.charger, self.lock)

    def _tick(self) -> None:
        with self.lock:
            self.nav2.cancel_goals()
            self._base.step(_TICK)
            self._ticks += 1
            self._clock.publish(Clock(clock=self._header().stamp))
            silent = self.silent | self._rig.charger.sleeping_sensors()
            if "odometry" not in silent:
                self._publish_pose(is_localised="localisation" not in silent)
            for name, measure in (
                ("laser", self._measure_scan),
                ("camera", self._take_pictures),
                ("costmap", self._publish_costmap),
            ):
                if name not in silent and self._ticks % _TICKS_FOR[name] == 0:
                    measure()
            while self._on_the_way and self._on_the_way[0][0] <= self._ticks:
                _, publisher, message = self._on_the_way.popleft()
                publisher.publish(message)
            self.nav2.report()
            if self.dock is not None:
                self.dock.report()

    def _publish_late(self, publisher: Any, message: Any) -> None:
        self._on_the_way.append(
            (self._ticks + round(self._rig.latency / _TICK), publisher, message)
        )

    def _publish_costmap(self) -> None:
        self._costmap.publish(self._rig.costmap(), self._header("map"))

    def _publish_pose(self, is_localised: bool) -> None:
        base = self._base
        links = [self._link("odom", "base_link", base.odometry)]
        if is_localised:
            links.append(self._link("map", "odom", base.odom_to_map))
            links[-1].header.stamp.sec += 1  # AMCL dates its transform ahead
        self._tf.publish(TFMessage(transforms=links))
        odometry = Odometry(header=self._header("odom"), child_frame_id="base_link")
        odometry.pose.pose = pose_message(base.odometry, odometry.header).pose
        self._odometry.publish(odometry)

    def _measure_scan(self) -> None:
        scan = self._rig.scan()
        message = LaserScan(header=self._header(scan.frame), range_min=0.05, range_max=LASER_RANGE)
        message.angle_min, message.angle_max = BEAMS[[0, -1]].tolist()
        message.angle_increment = math.tau / len(BEAMS)
        message.ranges.frombytes(scan.ranges.astype(np.float32).tobytes())
        self._publish_late(self._laser, message)

    def _take_pictures(self) -> None:
        for (pixels, frame, lens, _), (images, infos) in zip(
            self._rig.pictures(), self._cameras, strict=True
        ):
            header = self._header(frame)
            if lens is not None:
                size = {"width": lens.width, "height": lens.height}
                infos.publish(CameraInfo(header=header, k=lens.matrix.ravel(), **size))
            self._publish_late(images, MESSAGES.image(pixels, header))

    def _header(self, frame: str = "") -> Any:
        return MESSAGES.header(round(self._base.time * 1e9), frame)

    def _link(self, parent: str, child: str, transform: Transform) -> TransformStamped:
        link = TransformStamped(header=self._header(parent), child_frame_id=child)
        at = link.transform.translation
        at.x, at.y, at.z = transform[:3, 3].tolist()
        link.transform.rotation = pose_message(transform, link.header).pose.orientation
        return link


@dataclass(frozen=True)
class SimRobotSettings(RobotSpec):
    """The parameters of the simulated robot's node."""

    speed: float = options.option(1.0, "Simulated seconds in a real one.", minimum=0.01)
    dock: str = options.option("none", "A dock beside the start.", choices=("none", *DOCKS))
    map_file: str = options.option(
        "", "A Nav2 map to drive on and publish. It then sees only grey."
    )


class SimRobot(Node):
    """The ROS node of a simulated Nav2 robot, in the demo's house or on a map."""

    def __init__(self) -> None:
        super().__init__("sim_robot", cli_args=["--ros-args", "-r", "clock:=/clock"])

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare(self, options.describe(SimRobotSettings), read_only=True)
        settings = options.build(SimRobotSettings, values)
        trial = Trial(replace(settings, has_map=settings.has_map or bool(settings.map_file)))
        if settings.map_file:
            trial.put_on_map(read_map(Path(settings.map_file).expanduser()))
            _log.info("From here, try: vln-tta tour")
        else:
            dataset, houses = generate_split("demo", settings.seed)
            trial.put(first := assignments(dataset, houses.values())[0])
            _log.info('From here, try: vln-tta say "%s"', first.task.instruction.text)
        robot = RobotOnTopics(self, trial, settings, settings.speed)
        if settings.dock in DOCKS:
            robot.add_dock(settings.dock)
        stopping.wait()


def main() -> int:
    return run_node(SimRobot)
