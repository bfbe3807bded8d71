"""A robot that runs Nav2, as the pilot's `Robot`."""

import math
import time
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose, Spin
from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.goals import ActionGoal, TopicGoal, pose_message
from vln_tta_ros.nodes.pilot.sensors import Sensors
from vln_tta_ros.runtime.pilot.robot import Goal, Progress
from vln_tta_ros.runtime.pilot.settings import PilotSettings

_HEARTBEAT_SECONDS = 0.05
_CLOCK_SECONDS = 5


class Nav2Robot(Sensors):
    """Adds motion through Nav2 to the sensors. `check` raises `Cancelled` to end any wait."""

    def __init__(
        self, node: Node, settings: PilotSettings, waiter: Waiter, check: Callable[[], None]
    ) -> None:
        super().__init__(node, settings, self.wait, waiter.notify)
        self._waiter, self._check = waiter, check
        self.actions = {
            topics.NAVIGATE: ActionClient(node, NavigateToPose, topics.NAVIGATE),
            topics.SPIN: ActionClient(node, Spin, topics.SPIN),
        }
        self.heartbeat = topics.PILOT_HEARTBEAT.publisher(node)
        name = settings.goal_topic
        self.goal_topic = node.create_publisher(PoseStamped, name, 10) if name else None
        self._goal: ActionGoal | None = None
        self._beat_at = 0.0

    @property
    def moving(self) -> bool:
        return self._goal is not None and self._goal.progress is Progress.RUNNING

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
        return frames and all(each.message for each in (*self.cameras, *self.infos, *self.lasers))

    def close(self) -> None:
        super().close()
        for client in self.actions.values():
            client.destroy()
        for publisher in filter(None, (self.heartbeat, self.goal_topic)):
            self._node.destroy_publisher(publisher)

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        def ready_unless_cancelled() -> object:
            self._check()
            self._drop_unanswered_goal()
            self._beat()
            return ready()

        return self._waiter.until(ready_unless_cancelled, seconds)

    def drive(self, pose: Transform) -> Goal:
        if self.goal_topic is not None:
            tolerance = self._settings.goal_tolerance
            return TopicGoal(pose, self._publish_goal, self._pose, tolerance)
        return self._send(topics.NAVIGATE, NavigateToPose.Goal(pose=self._stamped(pose)))

    def spin(self, angle: float) -> Goal:
        if self.goal_topic is not None:
            return self.drive(self._pose() @ transforms.planar(0, 0, angle))
        allowance = Duration(sec=math.ceil(self._settings.goal_timeout))
        return self._send(topics.SPIN, Spin.Goal(target_yaw=angle, time_allowance=allowance))

    def _send(self, action: str, request: Any) -> Goal:
        client = self.actions[action]
        if not self.wait(client.server_is_ready, self._settings.sensor_timeout):
            name = self._node.resolve_topic_name(action)
            raise RunError(f"Nothing serves the action {name}. Start Nav2, or remap it.")
        self._goal = ActionGoal(self._node, client, request, self._waiter.notify)
        return self._goal

    def _drop_unanswered_goal(self) -> None:
        """Give up on a goal without a reply. If it runs after all, the watchdog cancels it."""
        if (goal := self._goal) and goal.is_unanswered:
            self._goal = None
            if goal.wanted:
                goal.cancel()
                raise RunError("Nav2 has not answered a goal. Check it, and then ask again.")

    def _beat(self) -> None:
        # From the loop that watches the goal, so a pilot that hangs goes silent too.
        goal, now = self._goal, time.monotonic()
        if goal and goal.wanted and self.moving and now - self._beat_at >= _HEARTBEAT_SECONDS:
            self._beat_at = now
            self.heartbeat.publish(String(data=goal.id.hex()))

    def _pose(self) -> Transform:
        frames = self._settings.map_frame, self._settings.base_frame
        return transforms.level(self.transforms.between(*frames))

    def _stamped(self, pose: Transform) -> PoseStamped:
        stamp = self._node.get_clock().now().nanoseconds
        return pose_message(pose, MESSAGES.header(stamp, self._settings.map_frame))

    def _publish_goal(self, pose: Transform) -> None:
        assert self.goal_topic is not None
        self.goal_topic.publish(self._stamped(pose))
