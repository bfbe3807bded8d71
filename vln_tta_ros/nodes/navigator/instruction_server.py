"""Receiving instructions and tours from the topic and the actions, and returning their results."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from rclpy.action import CancelResponse
from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.msg import Reply
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.navigator.goals import ErrandGoal, InstructionGoal, NavigatorGoal, TourGoal
from vln_tta_ros.requests.parsing import Kind, Request
from vln_tta_ros.storage.episodes.messages import read_instruction

Result: TypeAlias = FollowInstruction.Result
_RESULT_SECONDS = 60  # for which a client can still ask for a result
_FLUSH_SECONDS = 1
_log = logging.getLogger(__name__)


class InstructionServer:
    """A queue of instructions and tours. The worker calls `next`, `begin` and `finish`."""

    def __init__(
        self,
        node: Node,
        waiter: Waiter,
        halt: Callable[[], None],
        sort: Callable[[InstructionGoal], Sequence[Request]],
        answer: Callable[[InstructionGoal], None],
    ) -> None:
        """`halt` is called as soon as the current instruction is cancelled.

        `sort` tells what a text asks for. `answer` takes over a question, and must `finish` it.
        """
        self._sort, self._answer_question = sort, answer
        self._replies, self._requests = topics.REPLY.publisher(node), topics.REQUEST.publisher(node)
        self._requests.publish(Reply())  # or a page would still show what a dead navigator did
        self._node, self._waiter, self._halt = node, waiter, halt
        self._open: deque[NavigatorGoal] = deque()
        self._unanswered = 0
        self._lock = threading.Lock()
        self._accepting = False
        topics.INSTRUCTION.subscribe(node, self._on_text)
        topics.CANCEL.subscribe(node, lambda text: self._cancel(text.data or "It was cancelled."))
        serve = partial(
            GoalServer, node, cancel_callback=self._on_cancel, result_timeout=_RESULT_SECONDS
        )
        self._servers = [
            serve(FollowInstruction, topics.FOLLOW_INSTRUCTION, self._on_instruction),
            serve(Errand, topics.ERRAND, self._on_errand),
            serve(Tour, topics.TOUR, self._on_tour),
        ]

    def accept(self) -> None:
        self._accepting = True

    def refuse(self, reason: str) -> None:
        """Cancel all open instructions, and accept no more."""
        self._accepting = False
        self._cancel(reason)

    def next(self) -> NavigatorGoal | None:
        with self._lock:
            return self._open[0] if self._open else None

    def begin(self, request: NavigatorGoal) -> None:
        own = request.reply
        self._requests.publish(Reply(text=own.text, kind=own.kind, message=request.meaning))

    def finish(self, request: NavigatorGoal, code: int, message: str) -> None:
        with self._lock:
            if was_open := request in self._open:
                self._open.remove(request)
        if code in (Result.FAULT, Result.REFUSED, Result.ADAPTER_LOST):
            _log.error(message)
        else:
            _log.info("%s has ended. %s", request.title, message)
        request.conclude(code, message)
        self._replies.publish(request.reply)
        if was_open:
            self._requests.publish(Reply())
        request.finished.set_result(True)
        self._node.executor.wake()

    def close(self, reason: str) -> None:
        """Finish all open instructions, and give their results a moment to go out."""
        self.refuse(reason)
        while request := self.next():
            self.finish(request, Result.CANCELLED, reason)
        self._waiter.until(lambda: not self._unanswered, _FLUSH_SECONDS, steady=True)

    def _on_text(self, message: String) -> None:
        self._submit(InstructionGoal(Instruction(message.data)))

    async def _on_instruction(self, goal: Any) -> Any:
        return await self._answer(InstructionGoal(read_instruction(goal.request), goal))

    async def _on_errand(self, goal: Any) -> Any:
        return await self._answer(ErrandGoal(goal))

    async def _on_tour(self, goal: Any) -> Any:
        return await self._answer(TourGoal(goal))

    async def _answer(self, request: NavigatorGoal) -> Any:
        goal = request.goal
        self._unanswered += 1
        if not goal.is_cancel_requested:
            self._submit(request)
            await request.finished
        if goal.is_cancel_requested:
            request.conclude(Result.CANCELLED, request.result.error_msg)
            goal.canceled()
        elif request.result.error_code == Result.NONE:
            goal.succeed()
        else:
            goal.abort()
        self._unanswered -= 1
        return request.result

    def _on_cancel(self, goal: Any) -> CancelResponse:
        self._cancel("The client cancelled it.", goal)
        return CancelResponse.ACCEPT

    def _submit(self, request: NavigatorGoal) -> None:
        try:
            request.check()
            if isinstance(request, InstructionGoal) and self._is_handled_at_once(request):
                return
        except InputError as error:
            self.finish(request, Result.REFUSED, str(error))
            return
        if not self._accepting:
            message = "The navigator is not active, so the instruction is dropped. Activate it."
            self.finish(request, Result.REFUSED, message)
        else:
            self._cancel("A new instruction replaced it.")
            with self._lock:
                self._open.append(request)
            self._waiter.notify()

    def _is_handled_at_once(self, request: InstructionGoal) -> bool:
        """Deal with a text that does not move the robot. Only a stop ends what is under way."""
        request.parts = self._sort(request)
        first = request.parts[0]
        request.reply.kind = first.kind.value
        if first.kind is Kind.STOP:
            self._cancel("The robot was told to stop.")
            self.finish(request, Result.NONE, "The robot stops, and its instruction is dropped.")
        elif first.kind is Kind.REFUSED:
            self.finish(request, Result.REFUSED, first.subject)
        elif first.kind is Kind.QUESTION:
            self._answer_question(request)
        return not first.kind.moves

    def _cancel(self, reason: str, goal: Any = None) -> None:
        with self._lock:
            for request in self._open:
                if goal is None or request.goal is goal:
                    request.cancel_reason = request.cancel_reason or reason
            if self._open and self._open[0].cancel_reason:
                self._halt()
        self._waiter.notify()
