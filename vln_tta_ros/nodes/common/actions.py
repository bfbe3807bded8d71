"""An action client that survives lost replies.

Fast DDS drops a service's reply if the server has not yet discovered the client. An action's goal,
result and cancel are all services, so rclpy's client may then wait for ever while the goal runs.
This client chooses the goal's id itself. It can thus see the goal on the status and feedback
topics, and ask for its result or its cancel as often as needed. The goal itself is sent only once.
"""

import os
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.node import Node
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every

GOAL_ID_BYTES = 16
REJECTED = -1
"""The status of a goal that the server has rejected. `GoalStatus` has none."""
WITHHELD = -2
"""The status of a goal that was not sent, because its `may_send` said no."""
LOST = -3
"""The status of a goal that was given up, because its server does not answer or has gone."""

_ENDED = (GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED, GoalStatus.STATUS_ABORTED)
# Time is counted in ticks of a timer, so that a stall of this process is not blamed on the server.
_TICK_SECONDS = 0.5
_GONE_TICKS = 3  # the last result of a server that exits may still be on its way
_REMINDER_TICKS = 120  # rare, as the server keeps each request for a result until the goal ends
_MAX_ABANDONED = 100


class GoalClient(ActionClient):
    """Sends an action's goals, and follows each to its end. Any thread may call `send`."""

    def __init__(
        self, node: Node, kind: Any, name: str, server: str, answer_seconds: float = 30.0
    ) -> None:
        """Create a client of the action `name`.

        Args:
            node: A node that a single-threaded executor spins.
            kind: The action's type.
            name: The action's name.
            server: What error messages call the server, at the start of a sentence.
            answer_seconds: How long a goal may take to show up, or an ended goal's result to come.
        """
        self.node = node
        self.server = server
        self.answer_seconds = answer_seconds
        self._status_topic = f"{name}/_action/status"
        self._open: dict[bytes, SentGoal] = {}
        self._abandoned: deque[bytes] = deque(maxlen=_MAX_ABANDONED)
        self._timer = every(node, _TICK_SECONDS, self._tick)
        self._timer.cancel()
        super().__init__(node, kind, name)

    def send(
        self,
        request: Any,
        on_feedback: Callable[[Any], None] | None = None,
        on_change: Callable[["SentGoal"], None] | None = None,
        may_send: Callable[[], bool] = lambda: True,
        id_prefix: bytes = b"",
    ) -> "SentGoal":
        """Send a goal once, and return at once. The callbacks run on the executor's thread.

        Args:
            request: The action's `Goal` message.
            on_feedback: Is given each feedback message.
            on_change: Is called when the goal is accepted, its cancel is heard, or it is done.
            may_send: Is asked at the last moment.
            id_prefix: The first bytes of the goal's id. The rest is random.
        """
        goal_id = id_prefix + os.urandom(GOAL_ID_BYTES - len(id_prefix))
        goal = SentGoal(self, goal_id, on_feedback, on_change)
        # From any other thread, rclpy drops a reply that comes before its request is noted down.
        self.node.executor.create_task(self._start, goal, request, may_send)
        return goal

    def server_ids(self) -> set[bytes]:
        """Return the ids of the action's servers. They differ after a restart."""
        return topics.publishers(self.node, self._status_topic)

    def handle_of(self, goal_id: bytes) -> ClientGoalHandle:
        """Return rclpy's handle of a goal, which needs no reply to ask for a result or a cancel."""
        return ClientGoalHandle(self, UUID(uuid=np.frombuffer(goal_id, np.uint8).copy()), None)

    def abandon(self, goal_id: bytes) -> None:
        """Cancel a goal that nobody waits for any more, now and whenever it shows up."""
        self._abandoned.append(goal_id)
        self.handle_of(goal_id).cancel_goal_async()

    async def execute(self, taken_data: dict[str, Any]) -> None:
        """Handle what has come from the server. rclpy's executor calls this."""
        await super().execute(taken_data)
        if "feedback" in taken_data:
            message = taken_data["feedback"]
            goal = self._open.get(bytes(message.goal_id.uuid))
            if goal is not None:
                goal._note_feedback(message)
        if "status" in taken_data:
            for entry in taken_data["status"].status_list:
                self._note_status(bytes(entry.goal_info.goal_id.uuid), entry.status)

    def destroy(self) -> None:
        """Destroy the client and its timer."""
        self.node.destroy_timer(self._timer)
        super().destroy()

    def _start(self, goal: "SentGoal", request: Any, may_send: Callable[[], bool]) -> None:
        if not may_send():
            goal._finish(WITHHELD, error="The goal was not sent.")
            return
        self._open[goal.id] = goal
        goal._send(request)
        if self._timer.is_canceled():
            self._timer.reset()

    def _note_status(self, goal_id: bytes, status: int) -> None:
        if status in topics.ACTIVE_GOAL_STATES and goal_id in self._abandoned:
            self.handle_of(goal_id).cancel_goal_async()
        elif goal_id in self._open:
            self._open[goal_id]._note_status(status)

    def _tick(self) -> None:
        for goal in list(self._open.values()):
            if goal.is_done:
                del self._open[goal.id]
            else:
                goal._tick()
        if not self._open:
            self._timer.cancel()  # an idle node should not wake up


class SentGoal:
    """One goal of a `GoalClient`.

    Any thread may read it and call `cancel`. Its private methods run on the executor's thread.

    Attributes:
        id: The goal's id.
        status: The newest `GoalStatus` value, or REJECTED, WITHHELD or LOST.
        is_accepted: Whether the server is known to have accepted the goal.
        is_cancel_heard: Whether the server is known to have had the request to cancel.
        is_done: Whether the result has come, or none will.
        error: Why no result will come, or ''.
    """

    def __init__(
        self,
        client: GoalClient,
        goal_id: bytes,
        on_feedback: Callable[[Any], None] | None,
        on_change: Callable[["SentGoal"], None] | None,
    ) -> None:
        self.id = goal_id
        self.status: int = GoalStatus.STATUS_UNKNOWN
        self.is_accepted = False
        self.is_cancel_heard = False
        self.is_done = False
        self.error = ""
        self._client = client
        self._handle = client.handle_of(goal_id)
        self._on_feedback = on_feedback
        self._on_change = on_change
        self._result: Any = None
        self._servers: set[bytes] = set()
        self._is_sent = False
        self._wants_cancel = False
        self._running_ticks = 0
        self._unanswered_ticks = 0
        self._gone_ticks = 0

    def result(self) -> Any:
        """Return the result of a goal that is done, or raise `RunError` if it has none."""
        if self.error:
            raise RunError(self.error)
        return self._result

    def cancel(self) -> None:
        """Ask the server to cancel the goal, even if it accepts it only later."""
        if not self._wants_cancel and not self.is_done:
            self._wants_cancel = True
            self._client.node.executor.create_task(self._ask_for_cancel)

    def _send(self, request: Any) -> None:
        self._servers = self._client.server_ids()
        reply = self._client.send_goal_async(request, goal_uuid=self._handle.goal_id)
        reply.add_done_callback(self._on_goal_reply)
        self._is_sent = True

    def _on_goal_reply(self, reply: Future) -> None:
        if reply.result().accepted:
            self._note_accepted()
        elif not self.is_accepted:
            self._finish(REJECTED, error=f"{self._client.server} has rejected the goal.")

    def _note_feedback(self, message: Any) -> None:
        if self.is_done:
            return
        self._note_accepted()
        if self._on_feedback is not None:
            self._on_feedback(message)

    def _note_status(self, status: int) -> None:
        if self.is_done:
            return
        self.status = status
        self._note_accepted()
        if status == GoalStatus.STATUS_CANCELING:
            self._note_cancel_heard()

    def _note_accepted(self) -> None:
        if self.is_accepted or self.is_done:
            return
        self.is_accepted = True
        self._unanswered_ticks = 0
        self._ask_for_result()
        self._ask_for_cancel()
        self._announce()

    def _ask_for_result(self) -> None:
        self._handle.get_result_async().add_done_callback(self._on_result_reply)

    def _on_result_reply(self, reply: Future) -> None:
        response = reply.result()
        if response.status == GoalStatus.STATUS_UNKNOWN:
            self._give_up("no longer knows the goal. Its own log says whether it has restarted.")
        else:
            self._finish(response.status, result=response.result)

    def _ask_for_cancel(self) -> None:
        if self._wants_cancel and self._is_sent and not (self.is_cancel_heard or self.is_done):
            reply = self._handle.cancel_goal_async()
            reply.add_done_callback(partial(self._on_cancel_reply, self.is_accepted))

    def _on_cancel_reply(self, was_accepted: bool, reply: Future) -> None:
        if was_accepted:  # or else the request may have overtaken the goal
            self._note_cancel_heard()

    def _note_cancel_heard(self) -> None:
        if not self.is_cancel_heard:
            self.is_cancel_heard = True
            self._announce()

    def _tick(self) -> None:
        """Repeat the requests that have had no reply, or give up."""
        self._gone_ticks = self._gone_ticks + 1 if self._is_server_gone() else 0
        if self._gone_ticks >= _GONE_TICKS:
            self._give_up("has gone. Its own log says why.")
        elif not self.is_accepted:
            self._count_silence("answered a goal", "It is cancelled. Ask again.")
        elif self.status in _ENDED:
            self._ask_for_result()
            self._count_silence("sent the result of an ended goal", "Check the network.")
        else:
            self._ask_for_cancel()
            self._running_ticks += 1
            if self._running_ticks % _REMINDER_TICKS == 0:
                self._ask_for_result()  # in case the goal has ended and expired unseen

    def _is_server_gone(self) -> bool:
        """Return whether the server has exited, or has restarted and so lost the goal."""
        if not self._client.server_is_ready():
            return True
        return bool(self._servers) and self._servers.isdisjoint(self._client.server_ids())

    def _count_silence(self, awaited: str, remedy: str) -> None:
        self._unanswered_ticks += 1
        seconds = self._client.answer_seconds
        if self._unanswered_ticks * _TICK_SECONDS > seconds:
            self._give_up(f"has not {awaited} within {seconds:g} s. {remedy}")

    def _give_up(self, reason: str) -> None:
        if not self.is_done:
            self._client.abandon(self.id)
            self._finish(LOST, error=f"{self._client.server} {reason}")

    def _finish(self, status: int, result: Any = None, error: str = "") -> None:
        if self.is_done:
            return
        self.status = status
        self._result = result
        self.error = error
        self.is_done = True  # last, as another thread may be watching it
        self._announce()

    def _announce(self) -> None:
        if self._on_change is not None:
            self._on_change(self)
