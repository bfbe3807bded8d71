"""A robot that runs Nav2, as the pilot's `Robot`."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from ament_index_python import get_package_share_directory
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, PoseStamped
from nav2_msgs import action as nav2_actions
from nav2_msgs.action import NavigateToPose, Spin
from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.core import transforms
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import GoalClient
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.goals import ActionGoal, TopicGoal, pose_message
from vln_tta_ros.nodes.pilot.other_goals import ERRANDS, MOVES, OtherGoals
from vln_tta_ros.nodes.pilot.sensors import Sensors
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.robot import Goal, Progress
from vln_tta_ros.pilot.settings import PilotSettings

_HEARTBEAT_SECONDS = 0.05
_CLOCK_SECONDS = 5
_ANSWER_SECONDS = 10
_OWN_MOVES_SECONDS = 1.0  # for the status of Nav2's own moves to follow the end of our goal
_GOAL_QUEUE = 10
_NO_RECOVERIES = "no_recoveries"
_DOCK_ROBOT: Any = getattr(nav2_actions, "DockRobot", None)  # Humble has none


class Nav2Robot(Sensors):
    """Adds motion through Nav2 to the sensors. `check` raises `Cancelled` to end any wait."""

    def __init__(
        self, node: Node, settings: PilotSettings, waiter: Waiter, check: Callable[[], None]
    ) -> None:
        super().__init__(node, settings, self.wait, waiter.notify)
        self._waiter, self._check = waiter, check
        kinds = {topics.NAVIGATE: NavigateToPose, topics.SPIN: Spin, topics.DOCK: _DOCK_ROBOT}
        self.actions = {
            name: GoalClient(node, kind, name, "Nav2", _ANSWER_SECONDS)
            for name, kind in kinds.items()
            if kind is not None
        }
        self._docking: ActionGoal | None = None
        self.heartbeat = topics.PILOT_HEARTBEAT.publisher(node)
        name = settings.goal_topic
        self.goal_topic = node.create_publisher(PoseStamped, name, 10) if name else None
        self._others = OtherGoals(node, waiter.notify)
        self._goal: ActionGoal | None = None
        self._drive: ActionGoal | TopicGoal | None = None
        self._beat_at = 0.0
        self._behavior_tree = _behavior_tree_file(settings.behavior_tree)
        self._taken_over_on = ""
        self._own_poses: deque[Pose] = deque(maxlen=_GOAL_QUEUE)
        if name:
            self._subscriptions.append(
                node.create_subscription(PoseStamped, name, self._on_topic_goal, _GOAL_QUEUE)
            )

    @property
    def moving(self) -> bool:
        return self._goal is not None and self._goal.progress is Progress.RUNNING

    @property
    def is_driving(self) -> bool:
        """Whether a goal to a waypoint is under way, rather than a turn on the spot."""
        return self._drive is not None and self._drive.progress is Progress.RUNNING

    @property
    def recoveries(self) -> int:
        """How often Nav2 has begun a recovery during the newest goal."""
        return self._goal.recoveries if self._goal else 0

    def forget_takeover(self) -> None:
        """Begin an episode, which only the goals of others from now on concern."""
        self._taken_over_on = self._others.new_errand = ""

    def check_takeover(self) -> None:
        """Raise `Cancelled` if someone else has given the robot a goal."""
        if name := self._takeover():
            raise Cancelled(
                f"Someone else has given the robot a goal on '{name}', so it is theirs. "
                "Ask again when that goal has ended.",
                Code.TAKEN_OVER,
            )

    def await_clock(self) -> None:
        """Wait for simulated time to start, because an episode's limits count from now."""
        if not self._waiter.until(self.now, _CLOCK_SECONDS, steady=True):
            raise RunError("Nothing has come on /clock. Publish it, or turn use_sim_time off.")

    def await_rest(self) -> None:
        """Wait for the previous goal to end. One that a restarted Nav2 lost fails only once."""
        if not self.wait(lambda: not self.moving, self._settings.goal_timeout):
            self._goal = None
            raise RunError("An earlier goal does not end. Check Nav2, and then ask again.")

    def hears_all(self) -> bool:
        frames = self.transforms.has(self._settings.map_frame, self._settings.base_frame)
        return frames and all(
            each.message for each in (*self.cameras, *self.infos, *self.lasers, *self.clouds)
        )

    def close(self) -> None:
        super().close()
        self._others.close()
        for client in self.actions.values():
            client.destroy()
        for publisher in filter(None, (self.heartbeat, self.goal_topic)):
            self._node.destroy_publisher(publisher)

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        def ready_unless_cancelled() -> object:
            self._check()
            self._drop_lost_goal()
            self._beat()
            if is_ready := ready():
                self._check()  # a goal may just have ended because of a takeover
            return is_ready

        return self._waiter.until(ready_unless_cancelled, seconds)

    def drive(self, pose: Transform) -> Goal:
        if self.goal_topic is not None:
            self._drive = self._send_on_topic(pose)
        else:
            goal = NavigateToPose.Goal(pose=self._stamped(pose), behavior_tree=self._behavior_tree)
            self._drive = self._send(topics.NAVIGATE, goal)
        return self._drive

    def spin(self, angle: float) -> Goal:
        if self.goal_topic is not None:
            return self._send_on_topic(self._pose() @ transforms.planar(0, 0, angle))
        allowance = Duration(sec=math.ceil(self._settings.goal_timeout))
        return self._send(topics.SPIN, Spin.Goal(target_yaw=angle, time_allowance=allowance))

    def check_nav2(self) -> None:
        if self.goal_topic is None and not self.actions[topics.NAVIGATE].server_is_ready():
            raise self._not_served(topics.NAVIGATE)

    def _not_served(self, action: str) -> RunError:
        name = self._node.resolve_topic_name(action)
        return RunError(f"Nothing serves the action {name}. Start Nav2, or remap it.")

    def can_dock(self) -> bool:
        return bool(_DOCK_ROBOT and self.actions[topics.DOCK].server_is_ready())

    def dock(self) -> Goal:
        goal = _DOCK_ROBOT.Goal(dock_id=self._settings.dock_id)
        self._drive = self._docking = self._send(topics.DOCK, goal)
        return self._docking

    def _send_on_topic(self, pose: Transform) -> TopicGoal:
        return TopicGoal(pose, self._publish_goal, self._pose, self._settings.goal_tolerance)

    def _send(self, action: str, request: Any) -> ActionGoal:
        client = self.actions[action]
        if not self.wait(client.server_is_ready, self._settings.sensor_timeout):
            raise self._not_served(action)
        self.wait(lambda: not self._others.active(MOVES), math.inf)  # or until it is a takeover
        self._goal = ActionGoal(
            client, request, self._waiter.notify, lambda: not self._others.new_errand
        )
        return self._goal

    def _takeover(self) -> str:
        """Return the action or the topic on which the robot was taken over, or ''."""
        # With goal_topic, Nav2 may turn our own poses into goals without our mark.
        if not self._taken_over_on and self.goal_topic is None:
            drive = self._goal if self._goal is self._drive else None
            has_own_moves = drive and time.monotonic() < drive.ended_at + _OWN_MOVES_SECONDS
            errands: tuple[str, ...] = ERRANDS
            if (
                has_own_moves and drive is self._docking
            ):  # Nav2 then drives there with a goal of its own
                errands = tuple(each for each in ERRANDS if each != topics.NAVIGATE)
                if self._others.new_errand == topics.NAVIGATE:
                    self._others.new_errand = ""
            found = self._others.new_errand or self._others.active(errands)
            self._taken_over_on = found or ("" if has_own_moves else self._others.active(MOVES))
        return self._taken_over_on

    def _on_topic_goal(self, message: PoseStamped) -> None:
        if message.pose not in list(self._own_poses):
            self._taken_over_on = self._settings.goal_topic
            self._waiter.notify()

    def _drop_lost_goal(self) -> None:
        """Give up on a goal whose end Nav2 will never report. Its client has cancelled it."""
        goal = self._goal
        if goal is not None and goal.lost:
            self._goal = None
            if goal.wanted:
                raise RunError(goal.lost)

    def _beat(self) -> None:
        # From the loop that watches the goal, so a pilot that hangs goes silent too.
        goal, now = self._goal, time.monotonic()
        if goal and goal.wanted and self.moving and now - self._beat_at >= _HEARTBEAT_SECONDS:
            self._beat_at = now
            self.heartbeat.publish(String(data=goal.id.hex()))

    def _pose(self) -> Transform:
        return transforms.level(map_pose(self.transforms, self._settings))

    def _stamped(self, pose: Transform) -> PoseStamped:
        stamp = self._node.get_clock().now().nanoseconds
        return pose_message(pose, MESSAGES.header(stamp, self._settings.map_frame))

    def _publish_goal(self, pose: Transform) -> None:
        assert self.goal_topic is not None
        if not self._taken_over_on:  # even our cancel would replace their goal
            self._own_poses.append((message := self._stamped(pose)).pose)
            self.goal_topic.publish(message)


def _behavior_tree_file(name: str) -> str:
    if name == _NO_RECOVERIES:
        return f"{get_package_share_directory('vln_tta_ros')}/config/{name}.xml"
    return os.path.expanduser(name)
