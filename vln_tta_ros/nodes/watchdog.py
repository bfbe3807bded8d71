"""The watchdog node. Nav2 keeps a goal when its client dies, so this cancels the pilot's."""

import logging
import threading
from dataclasses import fields
from functools import partial

from action_msgs.msg import GoalInfo, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.core import options
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.common import parameters, topics
from vln_tta_ros.nodes.common.diagnostics import Health, publish_diagnostics
from vln_tta_ros.nodes.common.process import every, run_node
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.stopping.brake import active_goals, status_topic
from vln_tta_ros.nodes.stopping.moving_actions import find_moving_actions
from vln_tta_ros.nodes.stopping.service import serve_stop
from vln_tta_ros.nodes.stopping.standstill import OdometrySource
from vln_tta_ros.nodes.stopping.stopper import Stopper
from vln_tta_ros.pilot.settings import WatchdogSettings

_CHECK_SECONDS = 0.05
_SEARCH_SECONDS = 2.0
_LAST_CANCEL_SECONDS = 2.0  # for Nav2 to take a cancel before this process ends
_log = logging.getLogger(__name__)


class Watchdog(Node):
    """Cancels the pilot's Nav2 goals when its heartbeat stops, and serves `stop` beside it.

    It recognises the pilot's goals by their ids, so it needs no state, and leaves others alone.
    """

    _timeout: float

    def __init__(self) -> None:
        super().__init__("watchdog")
        self._active: dict[str, dict[str, GoalInfo]] = {}
        # Counted, and not timed, so that a stall of this process is not blamed on the pilot.
        self._silent_checks: dict[str, int] = {}
        self._cancelled = 0
        self._is_paused = False
        self._stopper = Stopper(self)
        self._timer = every(self, _CHECK_SECONDS, self._check)

    def work(self, stopping: threading.Event) -> None:
        """Watch until `stopping` is set, and then until the pilot's last goal has ended."""
        values = parameters.declare(self, options.describe(WatchdogSettings), read_only=True)
        self._timeout = options.build(WatchdogSettings, values).heartbeat_timeout
        given = parameters.overrides(self)
        names = [each.name for each in fields(OdometrySource) if each.name in given]
        self._stopper.odometry = OdometrySource(**{name: str(given[name]) for name in names})
        self.executor.create_task(self._start)
        stopping.wait()
        # The same signal may have ended the pilot before it could cancel.
        seconds = self._timeout + _LAST_CANCEL_SECONDS
        Waiter(self.get_clock()).until(lambda: not self._silent_checks, seconds, steady=True)

    def _start(self) -> None:
        for action in (topics.NAVIGATE, topics.SPIN):
            self._watch(self.resolve_topic_name(action))
        self._search()
        every(self, _SEARCH_SECONDS, self._search)
        serve_stop(self, self._stopper, lambda: self._is_paused)
        topics.STATUS.subscribe(self, self._on_pilot_status)
        topics.PILOT_HEARTBEAT.subscribe(self, self._on_heartbeat)
        publish_diagnostics(self, lambda: Health("Watching.", {"cancels": self._cancelled}))

    def _search(self) -> None:
        for action in find_moving_actions(self):
            self._watch(action)

    def _watch(self, action: str) -> None:
        if action not in self._active:
            self._active[action] = {}
            self._stopper.brake.client(action)  # now, so that it is connected when it is needed
            status_topic(action).subscribe(self, partial(self._on_status, action))

    def _on_status(self, action: str, message: GoalStatusArray) -> None:
        goals = {bytes(each.goal_id.uuid): each for each in active_goals(message)}
        self._active[action] = {
            goal_id.hex(): goal
            for goal_id, goal in goals.items()
            if goal_id.startswith(topics.GOAL_MARK)
        }
        self._silent_checks = {
            name: self._silent_checks.get(name, 0) for own in self._active.values() for name in own
        }
        if self._silent_checks and self._timer.is_canceled():
            self._timer.reset()

    def _on_pilot_status(self, status: PilotStatus) -> None:
        self._is_paused = status.state == PilotStatus.PAUSED

    def _on_heartbeat(self, message: String) -> None:
        if message.data in self._silent_checks:
            self._silent_checks[message.data] = 0

    def _check(self) -> None:
        if not self._silent_checks:
            self._timer.cancel()  # it would be most of an idle robot's load
        for action, goals in self._active.items():
            for name, goal in goals.items():
                self._silent_checks[name] += 1
                if self._silent_checks[name] * _CHECK_SECONDS > self._timeout:
                    self._silent_checks[name] = 0
                    self._cancel(action, goal)

    def _cancel(self, action: str, goal: GoalInfo) -> None:
        # With a stamp, the request would cancel all earlier goals too.
        request = CancelGoal.Request(goal_info=GoalInfo(goal_id=goal.goal_id))
        self._stopper.brake.client(action).call_async(request)
        self._cancelled += 1
        _log.warning("The pilot is silent, so its goal for %s is cancelled.", action)


def main() -> int:
    """Run the watchdog, and return its exit status."""
    return run_node(Watchdog)


if __name__ == "__main__":
    raise SystemExit(main())
