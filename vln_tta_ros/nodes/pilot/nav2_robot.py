"""A robot that runs Nav2, as the pilot's `Robot`."""

import math
import os
from collections import deque
from collections.abc import Callable

from ament_index_python import get_package_share_directory
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, PoseStamped
from nav2_msgs.action import NavigateToPose, Spin
from rclpy.node import Node

from vln_tta_ros.core import transforms
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot import nav2_states
from vln_tta_ros.nodes.pilot.charger import RosCharger
from vln_tta_ros.nodes.pilot.goal_sender import GoalSender
from vln_tta_ros.nodes.pilot.goals import TopicGoal, pose_message
from vln_tta_ros.nodes.pilot.sensors import Sensors
from vln_tta_ros.nodes.pilot.takeover import FOLLOW_PATH, Takeover
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.robot import Goal, Progress
from vln_tta_ros.pilot.settings import PilotSettings

_CLOCK_SECONDS = 5
_GOAL_QUEUE = 10
_NO_RECOVERIES = "no_recoveries"
_NEEDED_TO_DRIVE = [topics.NAVIGATE, "compute_path_to_pose", FOLLOW_PATH]


class Nav2Robot(Sensors):
    """Adds motion through Nav2 to the sensors. `check` raises `Cancelled` to end any wait."""

    def __init__(
        self, node: Node, settings: PilotSettings, waiter: Waiter, check: Callable[[], None]
    ) -> None:
        super().__init__(node, settings, self.wait, waiter.notify)
        self._waiter = waiter
        self._takeover = Takeover(node, settings, waiter.notify)
        self._sender = GoalSender(node, settings, waiter, self._takeover, check)
        self.actions = {
            topics.NAVIGATE: self._sender.client(topics.NAVIGATE, NavigateToPose),
            topics.SPIN: self._sender.client(topics.SPIN, Spin),
        }
        self.heartbeat = self._sender.heartbeat
        self.charger = RosCharger(node, settings, self.transforms, self._sender, waiter.notify)
        self._behavior_tree = _behavior_tree_file(settings.behavior_tree)
        self._topic_drive: TopicGoal | None = None
        self._own_poses: deque[Pose] = deque(maxlen=_GOAL_QUEUE)
        self.goal_topic = None
        if settings.goal_topic:
            name = settings.goal_topic
            self.goal_topic = node.create_publisher(PoseStamped, name, _GOAL_QUEUE)
            self._subscriptions.append(
                node.create_subscription(PoseStamped, name, self._on_topic_goal, _GOAL_QUEUE)
            )

    @property
    def moving(self) -> bool:
        """Whether a goal of an action is under way."""
        return self._sender.is_running

    @property
    def is_driving(self) -> bool:
        """Whether a goal is under way, other than a turn on the spot."""
        if self._topic_drive is not None and self._topic_drive.progress is Progress.RUNNING:
            return True
        goal = self._sender.goal
        return goal is not None and self.moving and goal.action != topics.SPIN

    @property
    def recoveries(self) -> int:
        """How often Nav2 has begun a recovery during the newest goal."""
        goal = self._sender.goal
        return goal.recoveries if goal else 0

    def forget_takeover(self) -> None:
        """Begin an episode, which only the goals of others from now on concern."""
        self._takeover.forget()
        self._sender.is_goal_awaited = False

    def check_takeover(self) -> None:
        """Raise `Cancelled` if someone else has given the robot a goal, or steers it."""
        reason = self._takeover.check()
        if reason:
            raise Cancelled(reason, Code.TAKEN_OVER)
        if action := self._takeover.doubtful_move:
            raise Cancelled(
                "Nav2 has aborted the goal but has driven on, so the pilot has stopped the robot. "
                f"If that was your goal on '{action}', send it again. Otherwise Nav2 is short "
                "of time: raise bt_navigator's default_server_timeout, and ask again.",
                Code.FAULT,
            )

    def await_clock(self) -> None:
        """Wait for simulated time to start, because an episode's limits count from now."""
        if not self._waiter.until(self.now, _CLOCK_SECONDS, steady=True):
            raise RunError("Nothing has come on /clock. Publish it, or turn use_sim_time off.")

    def await_rest(self) -> None:
        """Wait for the previous goal to end. One that Nav2 has forgotten fails only once."""
        if not self.wait(lambda: not self.moving, self._settings.goal_timeout):
            self._sender.drop_goal()
            if not self._takeover.reason:  # the controller may still follow that goal's path
                self._takeover.cancel_moves()
            raise RunError("An earlier goal does not end. Check Nav2, and then ask again.")

    def hears_all(self) -> bool:
        """Return whether the pose and every sensor have been heard."""
        has_pose = self.transforms.has(self._settings.map_frame, self._settings.base_frame)
        sensors = (*self.cameras, *self.infos, *self.lasers, *self.clouds)
        return has_pose and all(each.message for each in sensors)

    def close(self) -> None:
        """Destroy all that this has made on the node."""
        super().close()
        self.charger.close()
        self._sender.close()
        self._takeover.close()
        if self.goal_topic is not None:
            self._node.destroy_publisher(self.goal_topic)

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        """Wait until `ready`, or return False on timeout. Raise `Cancelled` if the episode is."""
        return self._sender.wait(ready, seconds)

    def drive(self, pose: Transform) -> Goal:
        """Start driving to a pose in the map frame."""
        if self.goal_topic is not None:
            self._topic_drive = self._send_on_topic(pose)
            return self._topic_drive
        request = NavigateToPose.Goal(pose=self._stamped(pose), behavior_tree=self._behavior_tree)
        return self._sender.send(topics.NAVIGATE, NavigateToPose, request)

    def spin(self, angle: float) -> Goal:
        """Start turning on the spot by this many radians, anticlockwise."""
        if self.goal_topic is not None:
            return self._send_on_topic(self._pose() @ transforms.planar(0, 0, angle))
        allowance = Duration(sec=math.ceil(self._settings.goal_timeout))
        request = Spin.Goal(target_yaw=angle, time_allowance=allowance)
        return self._sender.send(topics.SPIN, Spin, request)

    def check_nav2(self) -> None:
        """Raise `RunError` if nothing serves Nav2's action."""
        if self.goal_topic is None and not self.actions[topics.NAVIGATE].server_is_ready():
            raise self._sender.not_served(topics.NAVIGATE)

    def inactive_server(self) -> str:
        """Return a node that is not active, of those that the last goal or a drive needs; or ''."""
        if self.goal_topic is not None:
            return ""
        goal = self._sender.goal
        if goal is None or goal.action == topics.NAVIGATE:
            return nav2_states.inactive_server(self._node, _NEEDED_TO_DRIVE)
        return nav2_states.inactive_server(self._node, [goal.action])

    def _send_on_topic(self, pose: Transform) -> TopicGoal:
        return TopicGoal(pose, self._publish_goal, self._pose, self._settings.goal_tolerance)

    def _on_topic_goal(self, message: PoseStamped) -> None:
        if message.pose not in list(self._own_poses):
            self._takeover.note_rival(self._settings.goal_topic)

    def _pose(self) -> Transform:
        return transforms.level(map_pose(self.transforms, self._settings))

    def _stamped(self, pose: Transform) -> PoseStamped:
        stamp = self._node.get_clock().now().nanoseconds
        return pose_message(pose, MESSAGES.header(stamp, self._settings.map_frame))

    def _publish_goal(self, pose: Transform) -> None:
        assert self.goal_topic is not None
        if not self._takeover.has_rival_goal:  # even our cancel would replace their goal
            message = self._stamped(pose)
            self._own_poses.append(message.pose)
            self.goal_topic.publish(message)


def _behavior_tree_file(name: str) -> str:
    if name != _NO_RECOVERIES:
        return os.path.expanduser(name)
    # Humble's results have no code, and it refuses a tree that passes one on.
    suffix = "_with_codes" if hasattr(NavigateToPose.Result(), "error_code") else ""
    return f"{get_package_share_directory('vln_tta_ros')}/config/{name}{suffix}.xml"
