"""Asking for a stop. `vln-tta stop` waits for this module's imports, so it has few."""

import math
import queue
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.stopping.answer import STANDSTILL_SECONDS, StopAnswer

if TYPE_CHECKING:
    from vln_tta_ros.nodes.stopping.stopper import Stopper

_TICK_SECONDS = 0.05
_REPEAT_SECONDS = 1.0  # a server drops its reply to a client that it has not discovered yet
_HEAD_START_SECONDS = 0.3  # lets the pilot hear why its goal is cancelled


class StopClient:
    """Calls the service `stop`, and stops the robot itself too, in case nothing serves that."""

    def __init__(self, node: Node, wait_seconds: float) -> None:
        """Its own finding counts only once the service has had `wait_seconds` to answer."""
        self._node = node
        self._wait_seconds = wait_seconds
        self._service = node.create_client(Trigger, topics.STOP)
        self._stopper: Stopper | None = None
        self._callers: list[Callable[[StopAnswer], None]] = []
        self._replies: list[Future] = []
        self._asked_at = -math.inf
        self._own_stop_at = math.inf
        self._timer = every(node, _TICK_SECONDS, self._tick)
        self._timer.cancel()

    @property
    def has_found_service(self) -> bool:
        """Whether the stop that is under way has been sent to the service."""
        return bool(self._replies)

    def stop(self) -> str:
        """Return a message once the robot stands still, or raise `RunError`. Not for callbacks."""
        answers = queue.SimpleQueue[StopAnswer]()
        self.ask(answers)
        return self.await_answer(answers)

    def ask(self, answers: queue.SimpleQueue[StopAnswer]) -> None:
        """Start a stop from any thread. Its answer goes into the queue."""
        self._node.executor.create_task(self.begin, answers.put)

    def await_answer(self, answers: queue.SimpleQueue[StopAnswer]) -> str:
        """Return the message of the first answer, or raise `RunError` if that is a failure."""
        try:
            answer = answers.get(timeout=self._wait_seconds + 3 * STANDSTILL_SECONDS)
        except queue.Empty as error:
            raise RunError("The stop has had no answer. Use the robot's emergency stop.") from error
        if not answer.success:
            raise RunError(answer.message)
        return answer.message

    def begin(self, done: Callable[[StopAnswer], None]) -> None:
        """Start a stop, and call `done` with its answer. Only for callbacks."""
        self._forget_replies()  # they would answer an earlier stop
        self._callers.append(done)
        self._asked_at = -math.inf
        self._own_stop_at = min(self._own_stop_at, time.monotonic() + _HEAD_START_SECONDS)
        self._timer.reset()
        self._tick()

    def _tick(self) -> None:
        if not self._callers:
            return
        now = time.monotonic()
        if now - self._asked_at >= _REPEAT_SECONDS and self._service.service_is_ready():
            self._asked_at = now
            self._replies.append(self._service.call_async(Trigger.Request()))
            self._replies[-1].add_done_callback(self._on_reply)
        if now >= self._own_stop_at:
            self._own_stop_at = math.inf
            self._stop_alone()

    def _stop_alone(self) -> None:
        from vln_tta_ros.nodes.stopping.stopper import Stopper

        self._stopper = self._stopper or Stopper(self._node)
        self._stopper.stop(self._on_own_answer, self._wait_seconds)

    def _on_reply(self, reply: Future) -> None:
        if reply in self._replies:
            response = reply.result()
            self._finish(StopAnswer(response.success, response.message))

    def _on_own_answer(self, answer: StopAnswer) -> None:
        silence = f"No pilot answered {self._node.resolve_service_name(topics.STOP)}."
        if not answer.success and not self._replies:
            silence += " Check the namespace, and that it runs."
        self._finish(StopAnswer(answer.success, f"{silence} {answer.message}"))

    def _finish(self, answer: StopAnswer) -> None:
        self._timer.cancel()
        self._own_stop_at = math.inf
        self._forget_replies()
        if self._stopper is not None:
            self._stopper.end()
        callers = self._callers
        self._callers = []
        for done in callers:
            done(answer)

    def _forget_replies(self) -> None:
        for reply in self._replies:
            if not reply.done():
                self._service.remove_pending_request(reply)
        self._replies = []
