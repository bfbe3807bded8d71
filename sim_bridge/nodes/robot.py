"""The simulated robot on topics: sensors, TF, a clock, and Nav2's two actions."""

import logging
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav2_msgs.action import NavigateToPose, Spin
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from tf2_msgs.msg import TFMessage

from sim_bridge.house.splits import generate_split
from sim_bridge.robot.base import NavGoal
from sim_bridge.robot.rig import BEAMS, LASER_RANGE, RobotSpec
from sim_bridge.robot.trial import Trial, assignments
from vln_tta_ros.core import options, transforms
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.process import every, run_node
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.runtime.pilot.robot import Progress

_TICK = 0.1
_TICKS_FOR = {"laser": 2, "camera": 5}
_log = logging.getLogger(__name__)


class RobotOnTopics:
    """Publishes a simulated robot, and serves Nav2's actions, at `speed` times real time.

    All names are relative, the clock's too.
    """

    def __init__(self, node: Node, trial: Trial, spec: RobotSpec, speed: float) -> None:
        self._node, self._base, self._rig = node, trial.base, trial.rig
        self.lock = threading.Lock()
        """Hold it to touch the robot from another thread."""
        self.silent: set[str] = set()
        """Of camera, laser and odometry: those that have broken down."""
        self.on_cancel: Callable[[], object] = lambda: None
        self._ticks, self._goals = 0, list[tuple[Any, NavGoal, Future]]()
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
        self.servers = [
            ActionServer(node, kind, name, partial(self._serve, kind), cancel_callback=self._cancel)
            for kind, name in ((NavigateToPose, topics.NAVIGATE), (Spin, topics.SPIN))
        ]
        every(node, _TICK / speed, self._tick)

    async def _serve(self, kind: Any, goal: Any) -> Any:
        with self.lock:
            if kind is Spin:
                nav_goal = self._base.spin(goal.request.target_yaw)
            else:
                at, turn = goal.request.pose.pose.position, goal.request.pose.pose.orientation
                quaternion = turn.x, turn.y, turn.z, turn.w
                nav_goal = self._base.drive(transforms.rigid((at.x, at.y, 0), quaternion))
        self._goals.append((goal, nav_goal, ended := Future(executor=self._node.executor)))
        await ended
        if goal.is_cancel_requested:
            goal.canceled()
        elif nav_goal.progress is Progress.SUCCEEDED:
            goal.succeed()
        else:
            goal.abort()
        return kind.Result()

    def _cancel(self, goal: Any) -> CancelResponse:
        self.on_cancel()
        return CancelResponse.ACCEPT

    def _tick(self) -> None:
        with self.lock:
            for goal, nav_goal, _ in self._goals:
                if goal.is_cancel_requested:
                    nav_goal.cancel()
            self._base.step(_TICK)
            self._ticks += 1
            self._clock.publish(Clock(clock=self._header().stamp))
            if "odometry" not in self.silent:
                self._publish_pose()
            for name, publish in (
                ("laser", self._publish_scan),
                ("camera", self._publish_pictures),
            ):
                if name not in self.silent and self._ticks % _TICKS_FOR[name] == 0:
                    publish()
            for _, nav_goal, ended in self._goals:
                if nav_goal.progress is not Progress.RUNNING:
                    ended.set_result(True)
            self._goals = [each for each in self._goals if not each[2].done()]

    def _publish_pose(self) -> None:
        base = self._base
        links = ("map", "odom", base.odom_to_map), ("odom", "base_link", base.odometry)
        self._tf.publish(TFMessage(transforms=[self._link(*each) for each in links]))
        odometry = Odometry(header=self._header("odom"), child_frame_id="base_link")
        odometry.pose.pose = pose_message(base.odometry, odometry.header).pose
        self._odometry.publish(odometry)

    def _publish_scan(self) -> None:
        scan = self._rig.scan()
        message = LaserScan(header=self._header(scan.frame), range_min=0.05, range_max=LASER_RANGE)
        message.angle_min, message.angle_max = BEAMS[[0, -1]].tolist()
        message.angle_increment = math.tau / len(BEAMS)
        ranges = np.where(np.isnan(scan.ranges), np.inf, scan.ranges)
        message.ranges.frombytes(ranges.astype(np.float32).tobytes())
        self._laser.publish(message)

    def _publish_pictures(self) -> None:
        for (pixels, frame, lens, _), (images, infos) in zip(
            self._rig.pictures(), self._cameras, strict=True
        ):
            header = self._header(frame)
            if lens is not None:
                size = {"width": lens.width, "height": lens.height}
                infos.publish(CameraInfo(header=header, k=lens.matrix.ravel(), **size))
            images.publish(MESSAGES.image(pixels, header))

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


class SimRobot(Node):
    """The ROS node of a simulated Nav2 robot in the demo's house."""

    def __init__(self) -> None:
        super().__init__("sim_robot", cli_args=["--ros-args", "-r", "clock:=/clock"])

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare(self, options.describe(SimRobotSettings), read_only=True)
        settings = options.build(SimRobotSettings, values)
        dataset, houses = generate_split("demo", settings.seed)
        first, trial = assignments(dataset, houses.values())[0], Trial(settings)
        trial.put(first)
        RobotOnTopics(self, trial, settings, settings.speed)
        _log.info('From here, try: vln-tta say "%s"', first.task.instruction.text)
        stopping.wait()


def main() -> int:
    return run_node(SimRobot)
