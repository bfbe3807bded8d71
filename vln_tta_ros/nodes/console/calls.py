"""Calling ROS from asyncio."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node

from vln_tta_ros.core.errors import RunError

T = TypeVar("T")
NO_NAVIGATOR = "The navigator does not answer, so nothing was done. See Health."
_ROLL_CALL_SECONDS = (0.5, 1.5)  # a server drops its reply to a client that it has not discovered


async def in_callback(node: Node, job: Callable[[], T]) -> T:
    """Run a job on the thread that spins the node, and return its result."""
    result = Future[T]()
    result.set_running_or_notify_cancel()
    node.executor.create_task(lambda: result.set_result(job()))
    return await asyncio.wrap_future(result)


class Service:
    """A service's client. A request is sent once, and never again."""

    def __init__(self, node: Node, kind: Any, name: str, silence: str, seconds: float = 10) -> None:
        """`silence` is the error's message if no answer comes."""
        self._node, self._client = node, node.create_client(kind, name)
        self._kind, self._silence, self._seconds = kind, silence, seconds

    async def call(self, **fields: object) -> Any:
        """Return the response to a request with these fields, or raise `RunError`."""
        return await self.call_within(self._seconds, self._kind.Request(**fields))

    async def call_within(self, seconds: float, request: Any) -> Any:
        """Return the response, or raise `RunError` after that many seconds."""
        if not self._client.service_is_ready():
            raise RunError(self._silence)
        response = Future[Any]()

        def hand_over(answered: Any) -> None:
            with suppress(InvalidStateError):  # it came too late
                response.set_result(answered.result())

        def send() -> Any:
            pending = self._client.call_async(request)
            pending.add_done_callback(hand_over)
            return pending

        sent = self._node.executor.create_task(send)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(response), seconds)
        except asyncio.TimeoutError as error:
            forget = self._client.remove_pending_request
            self._node.executor.create_task(lambda: forget(sent.result()))
            raise RunError(self._silence) from error


class RollCall:
    """Asks a lifecycle node whether it is there now.

    DDS lists a dead node for many seconds, and keeps what is sent to one that hangs or is out of
    reach. A command to move would then be carried out whenever the node came back.
    """

    def __init__(self, node: Node, name: str, silence: str) -> None:
        self._state = Service(node, GetState, f"{name}/get_state", silence)
        self._silence = silence

    async def is_active(self) -> bool:
        """Return whether the node is active, or raise `RunError` if it does not answer."""
        for seconds in _ROLL_CALL_SECONDS:
            with suppress(RunError):
                response = await self._state.call_within(seconds, GetState.Request())
                return bool(response.current_state.id == State.PRIMARY_STATE_ACTIVE)
        raise RunError(self._silence)
