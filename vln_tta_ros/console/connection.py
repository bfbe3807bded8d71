"""One browser's WebSocket: the state goes out, and commands come in."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

from aiohttp import WSMsgType, web

from vln_tta_ros.console.robot import Command, Robot, check_command
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, VlnTtaError
from vln_tta_ros.language.parser import is_stop

_UPDATE_SECONDS = 0.1
_BEAT_SECONDS = 0.5  # the page takes a longer silence for a lost connection
_RATE_SECONDS = 10


class RateLimit:
    """Counts the commands of all browsers together."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=limits.CONSOLE_COMMANDS)

    def count(self) -> None:
        """Count a command, or refuse it."""
        now = time.monotonic()
        if len(self._times) == self._times.maxlen and now - self._times[0] < _RATE_SECONDS:
            raise InputError(
                f"Over {self._times.maxlen} commands came within {_RATE_SECONDS} s. Wait a moment."
            )
        self._times.append(now)


class Connection:
    """Serves one open page, until its socket closes."""

    def __init__(self, socket: web.WebSocketResponse, robot: Robot, rate: RateLimit) -> None:
        self._socket, self._robot, self._rate = socket, robot, rate
        self._answering: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        sending = asyncio.create_task(self._send_state())
        try:
            async for message in self._socket:
                if message.type is WSMsgType.TEXT:
                    await self._take(message.data)
        finally:
            sending.cancel()

    async def _send_state(self) -> None:
        """Send the sections that have changed. A slow browser skips states, and holds no one up."""
        sent: Mapping[str, object] = {}
        last = 0.0
        while not self._socket.closed:
            state = self._robot.state()
            changed = {k: v for k, v in state.items() if k not in sent or sent[k] is not v}
            if changed or time.monotonic() - last > _BEAT_SECONDS:
                await self._send({"state": changed})
                sent, last = state, time.monotonic()
            await asyncio.sleep(_UPDATE_SECONDS)

    async def _take(self, text: str) -> None:
        number = None
        try:
            command = _read_command(text)
            number = command.get("id") if isinstance(command.get("id"), int) else None
            check_command(command)
            if command["do"] == "say" and is_stop(command["text"], self._robot.names()):
                command = {"do": "stop"}
            if command["do"] != "stop":
                self._rate.count()
        except InputError as error:
            await self._send({"id": number, "error": str(error)})
            return
        # As a task, so that a Stop need not wait for a slow search.
        task = asyncio.create_task(self._answer(number, command))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    async def _answer(self, number: int | None, command: Command) -> None:
        try:
            answer = await self._robot.carry_out(command)
        except VlnTtaError as error:
            answer = {"error": str(error)}
        await self._send({"id": number, **answer})

    async def _send(self, message: Mapping[str, object]) -> None:
        with suppress(ConnectionError):  # `serve` notices it too
            await self._socket.send_str(json.dumps(message, separators=(",", ":")))


def _read_command(text: str) -> Command:
    with suppress(ValueError, RecursionError):
        if isinstance(command := json.loads(text), dict):
            return command
    raise InputError("A command must be a JSON object.")
