"""Goals for Nav2's actions, or for another stack's topic."""

import math
import os
import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from rclpy.task import Future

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
PROBE_SECONDS = 0.5
"""How often `ActionGoal.probe` is to be called."""
_SILENT_PROBES = 10  # counted, and not timed, so that a stall of the pilot is not blamed on Nav2

Judge = Callable[["ActionGoal", Progress, Any], Progress]
"""Says how a goal has really ended, from how its server says it has and from its result."""


class ActionGoal:
    """A goal of a Nav2 action. Its times are on the steady clock.

    Attributes:
        action: The action's name.
        may_stage: Whether the server may send Nav2 a goal of its own, as the docking server does.
        progress: A goal that is `lost` stays RUNNING, because the robot may be moving.
        error_code: Nav2's number for why it failed, or 0.
        planned_metres: The longest remaining distance that Nav2 has reported.
        state: The docking server's, from its feedback.
        wanted: False once the pilot has cancelled it.
        recoveries: How often Nav2 has begun a recovery.
        recovered_at: When it began the last one.
        heard_at: When the last feedback came.
        ended_at: When it ended, or was lost.
        lost: Why Nav2 will never say how it ended, or ''.
    """

    _sent: SentGoal

    def __init__(
        self,
        action: str,
        client: GoalClient,
        on_end: Callable[["ActionGoal"], None],
        may_stage: bool = False,
        judge: Judge | None = None,
    ) -> None:
        self.action = action
        self.may_stage = may_stage
        self.progress = Progress.RUNNING
        self.error_code = 0
        self.planned_metres = 0.0
        self.state = 0
        self.wanted = True
        self.recoveries = 0
        self.recovered_at = -math.inf
        self.heard_at = -math.inf
        self.ended_at = math.inf
        self.lost = ""
        self._client = client
        self._on_end = on_end
        self._judge = judge
        self._servers = client.server_ids()
        self._silent_probes = 0

    @property
    def id(self) -> bytes:
        """The id of the goal that was sent."""
        return self._sent.id

    def send(self, request: Any, may_send: Callable[[], bool]) -> None:
        """Send the goal. `may_send` is asked on the thread that hears of other goals."""
        self._sent = self._client.send(
            request,
            self._on_feedback,
            self._on_change,
            may_send=lambda: self.wanted and may_send(),
            id_prefix=topics.GOAL_MARK,
        )

    def cancel(self) -> None:
        """Cancel the goal, even if it is accepted only later. An ended goal is left alone."""
        if self.wanted and self.progress is Progress.RUNNING:
            self.wanted = False
            self._sent.cancel()

    def probe(self) -> None:
        """Find out whether the server lives, and still has the goal. Call it on the executor.

        A killed server stays in the ROS graph for 20 s or more, so the graph tells too late.
        """
        if self.ended_at < math.inf or not self._sent.is_accepted:
            return
        self._silent_probes += 1
        if self._silent_probes > _SILENT_PROBES:
            seconds = _SILENT_PROBES * PROBE_SECONDS
            self._give_up(f"Nav2 has been silent for {seconds:g} s, so it has probably died.")
        elif self._servers and self._client.server_ids() - self._servers:
            # Only a server that does not know the goal answers this before the goal's end.
            self._ask_for_result(self.id, self._on_reply_of_new_server)
        elif self._silent_probes > 1:
            self._ask_for_result(os.urandom(actions.GOAL_ID_BYTES), self._on_sign_of_life)

    def _ask_for_result(self, goal_id: bytes, on_reply: Callable[[Future], None]) -> None:
        self._client.handle_of(goal_id).get_result_async().add_done_callback(on_reply)

    def _on_sign_of_life(self, reply: Future) -> None:
        self._silent_probes = 0

    def _on_reply_of_new_server(self, reply: Future) -> None:
        if reply.result().status == GoalStatus.STATUS_UNKNOWN:
            self._give_up("Nav2 has restarted, and has lost the goal.")

    def _give_up(self, reason: str) -> None:
        if self.ended_at == math.inf:
            self._client.abandon(self.id)
            self._lose(f"{reason} Its own log says why. Ask again once it is active.")

    def _lose(self, reason: str) -> None:
        self.ended_at = time.monotonic()
        self.lost = reason
        self._on_end(self)

    def _on_change(self, sent: SentGoal) -> None:
        if not sent.is_done or self.lost:
            return
        if sent.status == actions.LOST:
            self._lose(sent.error)
            return
        result = None if sent.error else sent.result()
        self.error_code = getattr(result, "error_code", 0)  # Humble's results have none
        progress = _ENDINGS.get(sent.status, Progress.FAILED)
        if progress is Progress.CANCELLED and not self.wanted:
            progress = Progress.FAILED
        if self._judge is not None:
            progress = self._judge(self, progress, result)
        self.ended_at = time.monotonic()
        self.progress = progress  # last, as another thread is watching it
        self._on_end(self)

    def _on_feedback(self, message: Any) -> None:
        feedback = message.feedback
        now = time.monotonic()
        recoveries = getattr(feedback, "number_of_recoveries", 0)
        if recoveries > self.recoveries:
            self.recovered_at = now
        self.recoveries = recoveries
        self.state = getattr(feedback, "state", 0)
        metres = getattr(feedback, "distance_remaining", 0.0)
        if math.isfinite(metres):
            self.planned_metres = max(self.planned_metres, metres)
        self.heard_at = now
        self._silent_probes = 0


class TopicGoal:
    """A goal sent as a pose on a topic.

    Nothing answers it, so arrival is read from the robot's pose. A goal at the present pose cancels
    it.
    """

    error_code = 0
    recoveries = 0
    planned_metres = 0.0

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
