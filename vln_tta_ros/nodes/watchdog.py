"""The watchdog node. Nav2 keeps a goal when its client dies, so this cancels the pilot's."""

import logging
import threading
import time
from functools import partial

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from std_msgs.msg import String

from vln_tta_ros.core import options
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.diagnostics import Health, publish_diagnostics
from vln_tta_ros.nodes.common.process import every, run_node
from vln_tta_ros.pilot.settings import WatchdogSettings

_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
_CHECK_SECONDS = 0.05
_log = logging.getLogger(__name__)


class Watchdog(Node):
    """Cancels the pilot's Nav2 goals when its heartbeat stops.

    It recognises them by their ids, so it needs no state, and leaves other goals alone.
    """

    _timeout: float

    def __init__(self) -> None:
        super().__init__("watchdog")
        self._active: dict[str, dict[str, GoalInfo]] = {}
        self._last_heartbeat: dict[str, float] = {}
        self._cancelled = 0
        self._timer = every(self, _CHECK_SECONDS, self._check)
        self._cancels = {
            action: self.create_client(CancelGoal, f"{action}/_action/cancel_goal")
            for action in (topics.NAVIGATE, topics.SPIN, topics.DOCK)
        }

    def work(self, stopping: threading.Event) -> None:
        values = parameters.declare(self, options.describe(WatchdogSettings), read_only=True)
        self._timeout = options.build(WatchdogSettings, values).heartbeat_timeout
        for action in self._cancels:
            self.create_subscription(
                GoalStatusArray,
                f"{action}/_action/status",
                partial(self._on_status, action),
                qos_profile_action_status_default,
            )
        topics.PILOT_HEARTBEAT.subscribe(self, self._on_heartbeat)
        publish_diagnostics(self, lambda: Health("Watching.", {"cancels": self._cancelled}))
        stopping.wait()

    def _on_status(self, action: str, message: GoalStatusArray) -> None:
        goals = (each.goal_info for each in message.status_list if each.status in _ACTIVE)
        self._active[action] = {
            goal_id.hex(): goal
            for goal in goals
            if (goal_id := bytes(goal.goal_id.uuid)).startswith(topics.GOAL_MARK)
        }
        known, now = self._last_heartbeat, time.monotonic()
        self._last_heartbeat = {
            name: known.get(name, now) for own in self._active.values() for name in own
        }
        if self._last_heartbeat and self._timer.is_canceled():
            self._timer.reset()

    def _on_heartbeat(self, message: String) -> None:
        if message.data in self._last_heartbeat:
            self._last_heartbeat[message.data] = time.monotonic()

    def _check(self) -> None:
        if not self._last_heartbeat:
            self._timer.cancel()  # it would be most of an idle robot's load
        for action, goals in self._active.items():
            for name, goal in goals.items():
                if time.monotonic() - self._last_heartbeat[name] > self._timeout:
                    # With a stamp, the request would cancel all earlier goals too.
                    request = CancelGoal.Request(goal_info=GoalInfo(goal_id=goal.goal_id))
                    self._cancels[action].call_async(request)
                    self._last_heartbeat[name], self._cancelled = (
                        time.monotonic(),
                        self._cancelled + 1,
                    )
                    _log.warning("The pilot is silent, so its goal for %s is cancelled.", action)


def main() -> int:
    return run_node(Watchdog)


if __name__ == "__main__":
    raise SystemExit(main())
