"""Calling a ROS service from asyncio."""

import asyncio
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from rclpy.node import Node

from vln_tta_ros.core.errors import RunError


class Service:
    """A service's client. A request is sent once, and never again."""

    def __init__(self, node: Node, kind: Any, name: str, silence: str, seconds: float = 10) -> None:
        """`silence` is the error's message if no answer comes."""
        self._node, self._client = node, node.create_client(kind, name)
        self._kind, self._silence, self._seconds = kind, silence, seconds

    async def call(self, **fields: object) -> Any:
        if not self._client.service_is_ready():
            raise RunError(self._silence)
        request, response = self._kind.Request(**fields), Future[Any]()

        def hand_over(answered: Any) -> None:
            with suppress(InvalidStateError):  # it came too late
                response.set_result(answered.result())

        def send() -> Any:
            pending = self._client.call_async(request)
            pending.add_done_callback(hand_over)
            return pending

        sent = self._node.executor.create_task(send)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(response), self._seconds)
        except asyncio.TimeoutError as error:
            forget = self._client.remove_pending_request
            self._node.executor.create_task(lambda: forget(sent.result()))
            raise RunError(self._silence) from error
