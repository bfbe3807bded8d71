"""Goals for Nav2's actions, or for another stack's topic."""

import math
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Progress

_REJECTED = -1  # a rejected goal has no GoalStatus
_ENDINGS = {
    _REJECTED: Progress.REJECTED,
    GoalStatus.STATUS_SUCCEEDED: Progress.SUCCEEDED,
    GoalStatus.STATUS_CANCELED: Progress.CANCELLED,
}
_ANSWER_SECONDS = 10


class ActionGoal:
    """A goal of a Nav2 action. Its requests run on the executor: see `process.on_executor`."""

    def __init__(
        self,
        node: Node,
        client: ActionClient,
        request: Any,
        notify: Callable[[], None],
        may_send: Callable[[], bool],
    ) -> None:
        """`may_send` is asked at the last moment, on the thread that hears of other goals."""
        self.id = topics.GOAL_MARK + os.urandom(16 - len(topics.GOAL_MARK))
        self.progress, self.wanted = Progress.RUNNING, True
        self.recoveries = 0
        self.ended_at = math.inf
        """On the steady clock."""
        self._executor, self._notify, self._may_send = node.executor, notify, may_send
        self._handle: Any = None
        self._sent = time.monotonic()
        self._executor.create_task(self._run, client, request)

    @property
    def is_unanswered(self) -> bool:
        """Whether no reply has come in time. A server drops replies to an undiscovered client."""
        is_pending = self._handle is None and self.progress is Progress.RUNNING
        return is_pending and time.monotonic() - self._sent > _ANSWER_SECONDS

    def cancel(self) -> None:
        if self.wanted and self.progress is Progress.RUNNING:
            self.wanted = False
            self._executor.create_task(self._send_cancel)

    async def _run(self, client: ActionClient, request: Any) -> None:
        status = GoalStatus.STATUS_CANCELED
        if self.wanted and self._may_send():
            uuid = UUID(uuid=np.frombuffer(self.id, np.uint8).copy())
            handle = await client.send_goal_async(request, self._on_feedback, uuid)
            status = _REJECTED
            if handle.accepted:
                self._handle, result = handle, handle.get_result_async()
                if not self.wanted:  # it was cancelled before Nav2 accepted it
                    self._send_cancel()
                status = (await result).status
        progress = _ENDINGS.get(status, Progress.FAILED)
        own_cancel = progress is Progress.CANCELLED and not self.wanted
        self.ended_at = time.monotonic()
        self.progress = Progress.FAILED if own_cancel else progress
        self._notify()

    def _on_feedback(self, message: Any) -> None:
        self.recoveries = getattr(message.feedback, "number_of_recoveries", 0)

    def _send_cancel(self) -> None:
        if self._handle is not None:
            self._handle.cancel_goal_async()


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
        self._target, self._send, self._pose, self._tolerance = target, send, pose, tolerance
        self._progress = Progress.RUNNING
        send(target)

    @property
    def progress(self) -> Progress:
        if self._progress is Progress.RUNNING:
            error = transforms.inverse(self._pose()) @ self._target
            turn = wrap(transforms.yaw_of(error))
            if max(math.hypot(*error[:2, 3]), abs(turn)) <= self._tolerance:
                self._progress = Progress.SUCCEEDED
        return self._progress

    def cancel(self) -> None:
        if self._progress is Progress.RUNNING:
            self._progress = Progress.FAILED
            self._send(self._pose())


def pose_message(pose: Transform, header: Any) -> PoseStamped:
    message = PoseStamped(header=header)
    at, turn = message.pose.position, message.pose.orientation
    at.x, at.y, at.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = transforms.quaternion_of(pose)
    return message
