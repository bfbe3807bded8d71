"""Goals for Nav2's actions, or for another stack's topic."""

import math
import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped

from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common import actions, topics
from vln_tta_ros.nodes.common.actions import GoalClient, SentGoal
from vln_tta_ros.pilot.robot import Progress

_ENDINGS = {
    actions.REJECTED: Progress.REJECTED,
    actions.WITHHELD: Progress.CANCELLED,
    GoalStatus.STATUS_SUCCEEDED: Progress.SUCCEEDED,
    GoalStatus.STATUS_CANCELED: Progress.CANCELLED,
}


class ActionGoal:
    """A goal of a Nav2 action.

    Attributes:
        progress: A goal that is `lost` stays RUNNING, because the robot may be moving.
        wanted: False once the pilot has cancelled it.
        recoveries: How often Nav2 has begun a recovery.
        ended_at: When it ended, on the steady clock.
        lost: Why Nav2 will never say how it ended, or ''.
    """

    def __init__(
        self,
        client: GoalClient,
        request: Any,
        notify: Callable[[], None],
        may_send: Callable[[], bool],
    ) -> None:
        """Send the goal. `may_send` is asked on the thread that hears of other goals."""
        self.progress = Progress.RUNNING
        self.wanted = True
        self.recoveries = 0
        self.ended_at = math.inf
        self.lost = ""
        self._notify = notify
        self._sent = client.send(
            request,
            self._on_feedback,
            self._on_change,
            may_send=lambda: self.wanted and may_send(),
            id_prefix=topics.GOAL_MARK,
        )
        self.id = self._sent.id

    def cancel(self) -> None:
        """Cancel the goal, even if it is accepted only later. An ended goal is left alone."""
        if self.wanted and self.progress is Progress.RUNNING:
            self.wanted = False
            self._sent.cancel()

    def _on_change(self, sent: SentGoal) -> None:
        if not sent.is_done:
            return
        if sent.status == actions.LOST:
            self.lost = sent.error
        else:
            progress = _ENDINGS.get(sent.status, Progress.FAILED)
            is_own_cancel = progress is Progress.CANCELLED and not self.wanted
            self.ended_at = time.monotonic()
            self.progress = Progress.FAILED if is_own_cancel else progress
        self._notify()

    def _on_feedback(self, message: Any) -> None:
        self.recoveries = getattr(message.feedback, "number_of_recoveries", 0)


class TopicGoal:
    """A goal sent as a pose on a topic.

    Nothing answers it, so arrival is read from the robot's pose. A goal at the present pose cancels
    it.
    """

    def __init__(
        self,
        target: Transform,
        send: Callable[[Transform], None],
        pose: Callable[[], Transform],
        tolerance: float,
    ) -> None:
        self._target = target
        self._send = send
        self._pose = pose
        self._tolerance = tolerance
        self._progress = Progress.RUNNING
        send(target)

    @property
    def progress(self) -> Progress:
        """SUCCEEDED once the robot has been within the tolerance of the target."""
        if self._progress is Progress.RUNNING:
            error = transforms.inverse(self._pose()) @ self._target
            turn = wrap(transforms.yaw_of(error))
            if max(math.hypot(*error[:2, 3]), abs(turn)) <= self._tolerance:
                self._progress = Progress.SUCCEEDED
        return self._progress

    def cancel(self) -> None:
        """Stop the robot, with a goal where it is."""
        if self._progress is Progress.RUNNING:
            self._progress = Progress.FAILED
            self._send(self._pose())


def pose_message(pose: Transform, header: Any) -> PoseStamped:
    """Return a transform as a stamped pose."""
    message = PoseStamped(header=header)
    at = message.pose.position
    turn = message.pose.orientation
    at.x, at.y, at.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = transforms.quaternion_of(pose)
    return message
