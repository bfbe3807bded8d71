"""Checks of what the pilot needs of a running robot. Nothing here moves it."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.navigator.checks import Check, CheckWarning
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.discovery import DISCOVERY_SECONDS
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.nav2_robot import Nav2Robot
from vln_tta_ros.nodes.pilot.sensors import CLOCK_SLACK
from vln_tta_ros.pilot.cameras.registry import camera_kind
from vln_tta_ros.pilot.motion import Motion, describe_clock_offset
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.sensor_messages import stamp_of
from vln_tta_ros.pilot.settings import PilotSettings

_LARGE_FRAME = 1_000_000
_HICCUP_SECONDS = 3


class Doctor:
    """Subscribes to a running robot as the pilot would, and provides the checks of `doctor`."""

    def __init__(self, node: Node, settings: PilotSettings, sim_time: bool, seconds: float) -> None:
        node.set_parameters([Parameter("use_sim_time", value=sim_time)])
        self._node, self._settings, self._sim_time = node, settings, sim_time
        self._waiter, self._deadline = Waiter(node.get_clock()), float("inf")
        self._robot = robot = Nav2Robot(node, settings, self._waiter, self._check_deadline)
        self._needed = [*robot.cameras, *robot.infos, *robot.lasers, *robot.clouds]
        self._actions = [topics.NAVIGATE]
        if camera_kind(settings.camera).turns_robot:
            self._actions.append(topics.SPIN)

        # The checks also report what is absent, such as a watchdog, a pilot or a clock.
        discovered_at = time.monotonic() + DISCOVERY_SECONDS

        def has_it_all() -> bool:
            served = all(robot.actions[name].server_is_ready() for name in self._actions)
            return served and robot.hears_all() and time.monotonic() > discovered_at

        self._waiter.until(has_it_all, seconds, steady=True)
        self._check_seconds = seconds + 2 * settings.sensor_timeout

    def checks(self) -> Iterator[tuple[str, Check]]:
        for sensor in self._needed:
            yield sensor.topic, partial(self._topic, sensor)
        for sensor in self._robot.costmaps:
            yield sensor.topic, partial(self._costmap, sensor)
        yield "clocks", self._clocks
        for name, check in (("frames", self._frames), ("camera", self._camera)):
            yield name, partial(self._in_time, check)
        yield "waypoints", partial(self._in_time, self._waypoints)
        yield "motion", self._motion

    def _in_time(self, check: Callable[[], str]) -> str:
        self._deadline = time.monotonic() + self._check_seconds
        return check()

    def _check_deadline(self) -> None:
        if time.monotonic() > self._deadline:
            raise RunError("The clock stands still. Start the simulator, or turn off use_sim_time.")

    def _topic(self, sensor: LatestMessage) -> str:
        if sensor.subscribed_as is None:
            wanted = " or ".join(sensor.kinds)
            if publishers := sensor.publishers():
                raise RunError(f"It carries {publishers[0].topic_type}. Name a topic of {wanted}.")
            known = self._node.get_topic_names_and_types()
            others = ", ".join(n for kind in sensor.kinds for n, kinds in known if kind in kinds)
            remedy = f"These have that type: {others}." if others else "Start its driver."
            raise RunError(f"Nothing publishes {wanted} there. {remedy}")
        kind, reliable, _ = sensor.subscribed_as
        loses = "Best effort loses large frames. Publish reliably, or use a compressed topic."
        if (message := sensor.message) is None:
            raise RunError(f"It has a publisher, but nothing comes. {'' if reliable else loses}")
        if not reliable and isinstance(message, Image) and len(message.data) > _LARGE_FRAME:
            raise CheckWarning(loses)
        return f"{kind}, {'reliable' if reliable else 'best effort'}"

    def _costmap(self, sensor: LatestMessage) -> str:
        self._waiter.until(lambda: sensor.message or not sensor.publishers(), 2, steady=True)
        if self._robot.costmap() is None:
            raise CheckWarning(
                "There is no costmap, so only the laser checks waypoints. See costmap_topic."
            )
        return "It vetoes the laser's waypoints."

    def _clocks(self) -> str:
        if not self._sim_time and self._node.count_publishers("/clock"):
            raise RunError("Something publishes /clock. Set use_sim_time to true, for all nodes.")
        if self._sim_time and not self._robot.now():
            raise RunError("use_sim_time is true, but nothing comes on /clock. Set it to false.")
        # One late message is a hiccup. Only a lag that lasts is another clock.
        agrees = self._waiter.until(lambda: not self._clock_offset(), _HICCUP_SECONDS, steady=True)
        if not agrees and (offset := self._clock_offset()):
            raise RunError(offset)
        return "The sensors' stamps agree with this clock."

    def _clock_offset(self) -> str:
        """Describe the first source whose newest stamp is far from this clock, or return ''."""
        heard = [each for each in self._robot.streams if each.message]
        lags = {each.topic: each.heard - stamp_of(each.message) for each in heard}
        tree, frames = (
            self._robot.transforms,
            (self._settings.odom_frame, self._settings.base_frame),
        )
        lags[f"the transform to '{frames[1]}'"] = tree.last_heard(*frames) - tree.newest_stamp(
            *frames
        )
        for source, lag in lags.items():
            if abs(lag) > CLOCK_SLACK:
                return describe_clock_offset(source, lag)
        return ""

    def _frames(self) -> str:
        motion, settings = Motion(self._robot, self._settings), self._settings
        # Only the timeout tells that a transform has stopped coming.
        frames, began = (settings.map_frame, settings.base_frame), self._robot.now()
        tree = self._robot.transforms
        self._robot.wait(lambda: tree.last_heard(*frames) > began, settings.sensor_timeout)
        x, y = (motion.to_map() @ motion.pose())[:2, 3]
        return f"'{settings.base_frame}' is at ({x:.2f}, {y:.2f}) in '{settings.map_frame}'."

    def _camera(self) -> str:
        motion = Motion(self._robot, self._settings)
        pose = motion.pose()
        panorama = Pilot(self._robot, self._settings).capture.look(motion, pose, may_turn=False)
        seen = 36 - len(panorama.unseen_views(-transforms.yaw_of(pose)))
        return f"Without turning, it sees {seen} of the 36 views."

    def _waypoints(self) -> str:
        pilot = Pilot(self._robot, self._settings, may_turn=False)
        grids = [*self._robot.maps, *self._robot.costmaps]
        self._waiter.until(lambda: all(e.message or not e.publishers() for e in grids), 2, True)
        pilot.begin()
        if not (neighbours := pilot.neighbours()):
            raise CheckWarning(
                "Without turning, there is no waypoint. Check robot_radius, and the laser's frame."
            )
        source = f", of a roadmap of {len(pilot.roadmap.places)} places" if pilot.roadmap else ""
        return f"There are {len(neighbours)} candidate waypoints here{source}."

    def _motion(self) -> str:
        if self._robot.goal_topic is not None:
            if not self._robot.goal_topic.get_subscription_count():
                raise RunError(f"Nothing listens on {self._settings.goal_topic}. Start the stack.")
            raise CheckWarning(
                "A goal on a topic outlives a pilot that dies. Prefer Nav2's action."
            )
        for name in self._actions:
            if not self._robot.actions[name].server_is_ready():
                resolved = self._node.resolve_topic_name(name)
                raise RunError(
                    f"Nothing serves the action {resolved}. Start Nav2, and activate it."
                )
        inactive = self._robot.inactive_server()
        if inactive:
            raise RunError(
                f"Nav2 is not active: {inactive} would reject any goal. Activate it, and give "
                "its localisation an initial pose."
            )
        if not self._robot.heartbeat.get_subscription_count():
            raise CheckWarning("No watchdog runs yet. robot.launch.xml starts one.")
        return "Nav2 and the watchdog are there."
