"""The simulated robot on topics: sensors, TF, a clock, and Nav2."""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, LaserScan
from tf2_msgs.msg import TFMessage

from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.camera import CameraDriver, depth_message
from sim_bridge.nodes.costmap import CostmapPublisher, grid_message
from sim_bridge.nodes.docking import DOCKS, DockServer
from sim_bridge.nodes.nav2 import Nav2Actions
from sim_bridge.robot.rig import BEAMS, LASER_RANGE, RobotSpec
from sim_bridge.robot.trial import Trial, assignments
from sim_bridge.scenes.world_files import load_world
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
_TICKS_FOR_A_WHOLE_VIEW = 12  # a textured one takes a CPU a fifth of a second
_log = logging.getLogger(__name__)


class RobotOnTopics:
    """Publishes a simulated robot, and serves Nav2's actions, at `speed` times real time.

    All names are relative, the clock's too.
    """

    def __init__(
        self, stack: ExitStack, node: Node, trial: Trial, spec: RobotSpec, speed: float
    ) -> None:
        """Its cameras run until the `stack` closes."""
        self._node = node
        self._base = trial.base
        self._rig = trial.rig
        self.lock = threading.Lock()
        """Hold it to touch the robot from another thread."""
        self.silent: set[str] = set()
        """Of camera, laser, odometry and localisation: those that have broken down."""
        self._ticks = 0
        self._on_the_way = deque[tuple[int, Callable[[], None]]]()
        publisher, sensor = node.create_publisher, qos_profile_sensor_data
        self._clock, self._tf = publisher(Clock, "clock", 1), publisher(TFMessage, "tf", 100)
        self._odometry = publisher(Odometry, "odom", sensor)
        self._laser = publisher(LaserScan, "scan", sensor)
        self._spec = spec
        images = (*spec.camera_topics, *spec.depth_topics)
        self._camera = stack.enter_context(CameraDriver(node, images))
        self._infos = [
            publisher(CameraInfo, name.replace("image_raw", "camera_info"), 1)
            for name in spec.camera_topics
        ]
        is_slow = self._rig.world and spec.camera in ("equirectangular", "dual_fisheye", "ring")
        self._ticks_for = _TICKS_FOR | ({"camera": _TICKS_FOR_A_WHOLE_VIEW} if is_slow else {})
        self._static = topics.Topic("tf_static", TFMessage, 1, latched=True).publisher(node)
        mounts = [self._link("base_link", *each) for each in self._rig.mounts().items()]
        self._static.publish(TFMessage(transforms=mounts))
        feedback_per_tick = max(round(_FEEDBACK_HERTZ * _TICK / speed), 1)
        self.nav2 = Nav2Actions(node, self._base, self.lock, feedback_per_tick)
        self.dock: DockServer | None = None
        self._costmap = CostmapPublisher(node)
        grids = {"map": self._rig.floor_map(), "keepout_filter_mask": self._rig.keep_out()}
        for name, grid in grids.items():
            if grid is not None:
                latched = topics.Topic(name, OccupancyGrid, 1, latched=True).publisher(node)
                latched.publish(grid_message(grid, self._header("map")))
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
                if name not in silent and self._ticks % self._ticks_for[name] == 0:
                    measure()
            while self._on_the_way and self._on_the_way[0][0] <= self._ticks:
                _, publish = self._on_the_way.popleft()
                publish()
            self.nav2.report()
            if self.dock is not None:
                self.dock.report()

    def _publish_late(self, publish: Callable[..., None], *arguments: object) -> None:
        due = self._ticks + round(self._rig.latency / _TICK)
        self._on_the_way.append((due, partial(publish, *arguments)))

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
        self._publish_late(self._laser.publish, message)

    def _take_pictures(self) -> None:
        publish = partial(self._publish_late, self._camera.publish)
        for number, (pixels, frame, lens, _, depth) in enumerate(self._rig.pictures()):
            header = self._header(frame)
            if lens is not None:
                size = {"width": lens.width, "height": lens.height}
                info = CameraInfo(header=header, k=lens.matrix.ravel(), **size)
                self._infos[number].publish(info)
            if depth is not None:
                publish(self._spec.depth_topics[number], depth_message(depth, header))
            publish(self._spec.camera_topics[number], MESSAGES.image(pixels, header))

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
    world: str = options.option("", "A textured world's folder, or furnished. Empty is none.")
    map_file: str = options.option(
        "", "A Nav2 map to drive on and publish. It then sees only grey."
    )


class SimRobot(Node):
    """The ROS node of a simulated Nav2 robot, in a generated house, a world or a map."""

    def __init__(self) -> None:
        super().__init__("sim_robot", cli_args=["--ros-args", "-r", "clock:=/clock"])

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare(self, options.describe(SimRobotSettings), read_only=True)
        settings = options.build(SimRobotSettings, values)
        has_map = bool(settings.has_map or settings.map_file or settings.world)
        trial = Trial(replace(settings, has_map=has_map))
        if settings.world:
            trial.put_in_world(load_world(settings.world, settings.seed))
            _log.info("From here, try: vln-tta tour")
        elif settings.map_file:
            trial.put_on_map(read_map(Path(settings.map_file).expanduser()))
            _log.info("From here, try: vln-tta tour")
        else:
            dataset, houses = generate_split("demo", settings.seed)
            trial.put(first := assignments(dataset, houses.values())[0])
            _log.info('From here, try: vln-tta say "%s"', first.task.instruction.text)
        with ExitStack() as stack:
            robot = RobotOnTopics(stack, self, trial, settings, settings.speed)
            if settings.dock in DOCKS:
                robot.add_dock(settings.dock)
            stopping.wait()


def main() -> int:
    return run_node(SimRobot)
