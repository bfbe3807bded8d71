"""Receiving requests from the topic and the actions, and returning their results."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import CancelResponse
from rclpy.node import Node
from rclpy.qos import HistoryPolicy, QoSProfile
from std_msgs.msg import String

from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.msg import Reply
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.action_server import GoalServer
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.navigator.inbox import Inbox
from vln_tta_ros.nodes.navigator.requests import (
    ErrandRequest,
    InstructionRequest,
    Request,
    TourRequest,
    TypedRequest,
)
from vln_tta_ros.storage.episodes.messages import read_instruction

_RESULT_SECONDS = 60  # for which a client can still ask for a result
_FLUSH_SECONDS = 1
_LOGGED_AS_ERRORS = (Code.FAULT, Code.SENSOR_FAULT, Code.REFUSED, Code.ADAPTER_LOST)
_NOT_ACTIVE = "The navigator is not active, so the instruction is dropped. Activate it."
_CLIENT_CANCELLED = "The client cancelled it."
_LOADING = "The navigator is still loading, so the request is dropped. Ask again in a moment."
_STOPPING = "The robot is being stopped, so the request is dropped. Ask again."
_FLOODED = Result(Code.REFUSED, "Too many requests are waiting. Ask again in a moment.")
_log = logging.getLogger(__name__)


class RequestServer:
    """A queue of the requests that move the robot. The worker calls `next` and `finish`."""

    def __init__(
        self,
        node: Node,
        waiter: Waiter,
        halt: Callable[[], None],
        on_text: Callable[[TypedRequest], None],
        on_stop: Callable[[], None],
        is_stop: Callable[[Request], bool],
    ) -> None:
        """`halt` is called when the request under way is cancelled, and `on_stop` on any stop.

        `on_text` takes over each typed request, and must `enqueue` or `finish` it. It gets those
        for which `is_stop` holds ahead of all others.
        """
        self._node = node
        self._waiter = waiter
        self._halt = halt
        self._on_text = on_text
        self._on_stop = on_stop
        self._replies = topics.REPLY.publisher(node)
        self._under_way = topics.REQUEST.publisher(node)
        self._under_way.publish(Reply())  # or a page would still show what a dead navigator did
        self._open: deque[Request] = deque()
        self._unanswered = 0
        self._lock = threading.Lock()
        self._refusal = _NOT_ACTIVE
        self._open_stops = 0
        self._inbox = Inbox(node, is_stop, self._submit, lambda each: self.finish(each, _FLOODED))
        topics.CANCEL.subscribe(node, self._on_cancel_topic)
        self._servers: list[GoalServer] = []

    def offer_actions(self) -> None:
        """Start the action servers, unless they run already."""
        if self._servers:
            return
        serve = partial(
            GoalServer,
            self._node,
            cancel_callback=self._on_cancel,
            result_timeout=_RESULT_SECONDS,
            goal_service_qos_profile=QoSProfile(history=HistoryPolicy.KEEP_ALL),  # as for the topic
        )
        self._servers = [
            serve(FollowInstruction, topics.FOLLOW_INSTRUCTION, self._on_instruction),
            serve(Errand, topics.ERRAND, self._on_errand),
            serve(Tour, topics.TOUR, self._on_tour),
        ]

    @property
    def refusal(self) -> str:
        """Why no request may move the robot now, or ''."""
        is_stopping = self._open_stops or self._inbox.is_outdated
        return self._refusal or (_STOPPING if is_stopping else "")

    def note_loading(self) -> None:
        """Give loading as the reason for refusing requests, until `accept`."""
        self._refusal = _LOADING

    def accept(self) -> None:
        """Queue requests from now on."""
        self._refusal = ""

    def refuse(self, reason: str) -> None:
        """Cancel all open requests, and accept no more."""
        self._refusal = _NOT_ACTIVE
        self._drop_all(reason)

    def stop(self, reason: str) -> None:
        """Cancel all open requests, and those that are still on their way. Only for callbacks."""
        self._inbox.outdate()
        self._drop_all(reason)

    def begin_stop(self, request: Request) -> Callable[[Result], None]:
        """Refuse to move until this typed stop is finished, with the function that is returned."""
        self._open_stops += 1

        def finish(result: Result) -> None:
            self._open_stops -= 1
            self.finish(request, result)

        return finish

    def enqueue(self, request: Request) -> None:
        """Let a request replace whatever is under way, or refuse it if it cannot start now."""
        refusal = self.refusal
        if refusal:
            self.finish(request, Result(Code.REFUSED, refusal))
            return
        self._drop_all("A new instruction replaced it.")
        with self._lock:
            self._open.append(request)
        self._waiter.notify()

    def next(self) -> Request | None:
        """Return the request that is under way, or that comes next."""
        with self._lock:
            return self._open[0] if self._open else None

    def announce(self, request: Request) -> None:
        """Publish the request that is under way."""
        reply = request.reply
        under_way = Reply(text=reply.text, kind=reply.kind, message=request.meaning)
        under_way.steps = reply.steps
        under_way.step = reply.step
        self._under_way.publish(under_way)

    def finish(self, request: Request, result: Result) -> None:
        """Give a request its result. Any thread may call this."""
        with self._lock:
            was_open = request in self._open
            if was_open:
                self._open.remove(request)
        if result.code in _LOGGED_AS_ERRORS:
            _log.error(result.message)
        else:
            title = f"Episode {result.episode.id}" if result.episode else "The request"
            _log.info("%s has ended. %s", title, result.message)
        request.conclude(result)
        self._replies.publish(request.reply)
        if was_open:
            self._under_way.publish(Reply())
        request.finished.set_result(True)
        self._node.executor.wake()

    def close(self, reason: str) -> None:
        """Finish all open requests, and give their results a moment to go out."""
        self.refuse(reason)
        while request := self.next():
            self.finish(request, Result(Code.CANCELLED, reason))
        self._waiter.until(lambda: not self._unanswered, _FLUSH_SECONDS, steady=True)

    def _on_cancel_topic(self, reason: String) -> None:
        self.stop(reason.data or "It was cancelled.")

    async def _on_instruction(self, goal: Any) -> Any:
        return await self._execute(InstructionRequest(read_instruction(goal.request), goal))

    async def _on_errand(self, goal: Any) -> Any:
        return await self._execute(ErrandRequest(goal))

    async def _on_tour(self, goal: Any) -> Any:
        return await self._execute(TourRequest(goal))

    async def _execute(self, request: Request) -> Any:
        goal = request.goal
        self._unanswered += 1
        if not goal.is_cancel_requested:
            self._inbox.put(request)
            await request.finished
        if goal.is_cancel_requested:
            request.reply.error_code = int(Code.CANCELLED)
            request.action_result.error_code = int(Code.CANCELLED)
            goal.canceled()
        elif request.reply.error_code == Code.NONE:
            goal.succeed()
        else:
            goal.abort()
        self._unanswered -= 1
        return request.action_result

    def _on_cancel(self, goal: Any) -> CancelResponse:
        self._cancel(_CLIENT_CANCELLED, goal)
        return CancelResponse.ACCEPT

    def _submit(self, request: Request) -> None:
        if request.goal is not None and request.goal.is_cancel_requested:  # while in the inbox
            self.finish(request, Result(Code.CANCELLED, _CLIENT_CANCELLED))
            return
        try:
            request.check()
            if isinstance(request, TypedRequest):
                self._on_text(request)
            else:
                self.enqueue(request)
        except (InputError, OSError) as error:
            self.finish(request, Result(Code.REFUSED, describe_error(error)))
        except Exception as error:  # every request gets an answer, and the node lives on
            _log.exception("A request could not be read.")
            self.finish(request, Result(Code.FAULT, describe_error(error)))

    def _drop_all(self, reason: str) -> None:
        self._on_stop()
        self._cancel(reason)

    def _cancel(self, reason: str, goal: Any = None) -> None:
        with self._lock:
            for request in self._open:
                if goal is None or request.goal is goal:
                    request.cancel_reason = request.cancel_reason or reason
            if self._open and self._open[0].cancel_reason:
                self._halt()
        self._waiter.notify()
