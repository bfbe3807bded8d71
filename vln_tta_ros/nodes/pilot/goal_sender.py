"""Sending the pilot's goals to action servers, one at a time, and watching over the last."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import GoalClient
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.goals import PROBE_SECONDS, ActionGoal, Judge
from vln_tta_ros.nodes.pilot.takeover import Takeover
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.pilot.settings import PilotSettings

_HEARTBEAT_SECONDS = 0.05
_ANSWER_SECONDS = 10


class GoalSender:
    """Holds the action clients and the newest goal. `check` raises `Cancelled` to end any wait."""

    def __init__(
        self,
        node: Node,
        settings: PilotSettings,
        waiter: Waiter,
        takeover: Takeover,
        check: Callable[[], None],
    ) -> None:
        self._node = node
        self._settings = settings
        self._waiter = waiter
        self._takeover = takeover
        self._check = check
        self.heartbeat = topics.PILOT_HEARTBEAT.publisher(node)
        self.goal: ActionGoal | None = None
        self.is_goal_awaited = False
        """Whether the goal is of this episode, which must then end if the goal is lost."""
        self._clients: dict[tuple[str, Any], GoalClient] = {}
        self._beat_at = 0.0
        self._timer = every(node, PROBE_SECONDS, self._probe)

    @property
    def is_running(self) -> bool:
        """Whether the newest goal may still move the robot."""
        goal = self.goal
        return goal is not None and goal.progress is Progress.RUNNING

    def client(self, action: str, kind: Any) -> GoalClient:
        """Return the client of an action, which is made when it is first asked for."""
        key = (action, kind)
        if key not in self._clients:
            self._clients[key] = GoalClient(self._node, kind, action, "Nav2", _ANSWER_SECONDS)
        return self._clients[key]

    def send(
        self,
        action: str,
        kind: Any,
        request: Any,
        may_stage: bool = False,
        judge: Judge | None = None,
    ) -> ActionGoal:
        """Send a goal once Nav2 is free for it. See `ActionGoal` for the last two arguments."""
        client = self.client(action, kind)
        if not self.wait_steadily(client.server_is_ready, self._settings.sensor_timeout):
            raise self.not_served(action)
        self.wait(self._takeover.is_nav2_free, self._settings.goal_timeout)
        goal = ActionGoal(action, client, self._on_end, may_stage, judge)
        self._takeover.note_own(goal)
        goal.send(request, may_send=lambda: not self._takeover.reason)
        self.goal = goal
        self.is_goal_awaited = True
        return goal

    def drop_goal(self) -> None:
        """Stop waiting for a goal that does not end."""
        if self.goal is not None:
            self.goal.ended_at = time.monotonic()
        self.goal = None

    def not_served(self, action: str) -> RunError:
        """Return the error for an action that has no server."""
        name = self._node.resolve_topic_name(action)
        return RunError(f"Nothing serves the action {name}. Start Nav2, or remap it.")

    def wait(self, ready: Callable[[], object], seconds: float, steady: bool = False) -> bool:
        """Wait until `ready`, or return False on timeout. The goal is watched meanwhile."""

        def ready_unless_cancelled() -> object:
            self._check()
            self._drop_lost_goal()
            self._beat()
            is_ready = ready()
            if is_ready:
                self._check()  # a goal may just have ended because of a takeover
            return is_ready

        return self._waiter.until(ready_unless_cancelled, seconds, steady)

    def wait_steadily(self, ready: Callable[[], object], seconds: float = math.inf) -> bool:
        """Wait for the network, which simulated time does not speed up."""
        return bool(ready()) or self.wait(ready, seconds, steady=True)

    def close(self) -> None:
        """Destroy the clients and the heartbeat."""
        self._node.destroy_timer(self._timer)
        for client in self._clients.values():
            client.destroy()
        self._node.destroy_publisher(self.heartbeat)

    def _probe(self) -> None:
        goal = self.goal
        if goal is not None:
            goal.probe()
        self._takeover.stop_stray_move()

    def _on_end(self, goal: ActionGoal) -> None:
        if goal.lost and not self._takeover.reason:
            self._takeover.cancel_moves()
        self._waiter.notify()

    def _drop_lost_goal(self) -> None:
        """Give up on a goal whose end Nav2 will never report. Its client has cancelled it."""
        goal = self.goal
        if goal is not None and goal.lost:
            self.goal = None
            if self.is_goal_awaited:
                raise RunError(goal.lost)

    def _beat(self) -> None:
        # From the loop that watches the goal, so a pilot that hangs goes silent too.
        goal = self.goal
        now = time.monotonic()
        if goal and goal.wanted and self.is_running and now - self._beat_at >= _HEARTBEAT_SECONDS:
            self._beat_at = now
            self.heartbeat.publish(String(data=goal.id.hex()))
