"""Carrying out a stop: drop the instruction, cancel all goals, and wait for a standstill."""

import time
from collections.abc import Callable
from typing import NamedTuple

from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.stopping.answer import STANDSTILL_SECONDS, StopAnswer
from vln_tta_ros.nodes.stopping.brake import Brake
from vln_tta_ros.nodes.stopping.standstill import OdometrySource, Standstill

_TICK_SECONDS = 0.05
_SETTLE_SECONDS = 0.5  # for the servers' lists of goals to come
_STOPPED = StopAnswer(True, "The robot stands still, and its instruction is dropped.")


class _Caller(NamedTuple):
    done: Callable[[StopAnswer], None]
    earliest: float
    latest: float


class Stopper:
    """Stops the robot from this node alone, whichever others run. Use it only from callbacks.

    Attributes:
        brake: What cancels the goals.
        odometry: Where the next stop looks for the odometry.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self.brake = Brake(node)
        self.odometry = OdometrySource()
        self._cancel = topics.CANCEL.publisher(node)
        self._told = 0
        self._standstill: Standstill | None = None
        self._callers: list[_Caller] = []
        self._timer = every(node, _TICK_SECONDS, self._tick)
        self._timer.cancel()

    def stop(self, done: Callable[[StopAnswer], None], min_seconds: float = 0.0) -> None:
        """Cancel at once, and call `done` when the robot stands still or that has failed.

        It goes on cancelling on newly discovered servers for at least `min_seconds`.
        """
        self._tell_navigator()
        self.brake.apply()
        now = time.monotonic()
        earliest = now + max(min_seconds, _SETTLE_SECONDS)
        latest = max(now + STANDSTILL_SECONDS, earliest + _SETTLE_SECONDS)
        self._callers.append(_Caller(done, earliest, latest))
        if self._standstill is None:
            self._standstill = Standstill(self._node, self.odometry)
            self._timer.reset()

    def end(self) -> None:
        """End the stop that is under way. Those who still wait get no answer."""
        self._callers = []
        self._timer.cancel()
        self.brake.release()
        if self._standstill is not None:
            self._standstill.close()
            self._standstill = None

    def _tell_navigator(self) -> None:
        self._told = self._cancel.get_subscription_count()
        self._cancel.publish(String(data=topics.STOPPED_BY_OPERATOR))

    def _tick(self) -> None:
        if self._standstill is None:
            return
        if self._cancel.get_subscription_count() > self._told:
            self._tell_navigator()
        self.brake.hold()
        answer = self._answer(self._standstill)
        now = time.monotonic()
        due = [
            each
            for each in self._callers
            if now >= (each.earliest if answer.success else each.latest)
        ]
        self._callers = [each for each in self._callers if each not in due]
        if not self._callers:
            self.end()
        for caller in due:
            caller.done(answer)

    def _answer(self, standstill: Standstill) -> StopAnswer:
        unfinished = self.brake.unfinished()
        if not standstill.is_heard:
            doubt = "No odometry comes, so the robot may still be moving."
        elif not standstill.is_reached:
            doubt = "The robot is still moving."
        elif unfinished:
            doubt = f"The robot still has a goal on {', '.join(unfinished)}."
        else:
            return _STOPPED
        return StopAnswer(False, f"{doubt} Use its emergency stop.")
