"""The open pages: the state that each has had, and the commands that it has sent.

A page polls, and has no WebSocket, which iOS refuses under a self-signed certificate. No request
but Stop's waits for the robot, so a browser always has a free connection for that.
"""

import asyncio
import logging
import secrets
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from vln_tta_ros.console.robot import Command, Robot, check_command
from vln_tta_ros.console.wording import without_commands
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, VlnTtaError
from vln_tta_ros.language.parser import is_stop

SILENT_SECONDS = 4.0
"""A page that has not polled for this long is gone, and its commands are too old to carry out."""
_RATE_SECONDS = 10
_TOO_LATE = "The connection was interrupted, so nothing was done. Try again."
_OVERTAKEN = "The robot was stopped meanwhile, so nothing was done."
_log = logging.getLogger(__name__)


@dataclass
class _Page:
    polled_at: float = 0.0
    tab: str = ""
    sent: Mapping[str, object] = field(default_factory=dict)
    answers: list[Mapping[str, object]] = field(default_factory=list)
    last_stop: int = 0
    """The number of its last Stop. A page numbers all that it sends."""


class Pages:
    """Gives each page the changes of the state, and the answers to its commands."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._pages: dict[str, _Page] = {}
        self._command_times: deque[float] = deque(maxlen=limits.CONSOLE_COMMANDS)
        self._answering: set[asyncio.Task[None]] = set()

    def open_tabs(self) -> set[str]:
        """Return the tabs that someone is looking at. There are none if no page is open."""
        return {page.tab for page in self._open().values()}

    def poll(self, page_id: str, tab: str) -> dict[str, object]:
        """Return what is new for a page. One that is not known gets an id, and the whole state."""
        pages = self._open()
        if page_id not in pages:
            if len(pages) >= limits.CONSOLE_PAGES:
                raise InputError(f"{limits.CONSOLE_PAGES} pages are open already. Close one.")
            page_id = secrets.token_hex(8)
            pages[page_id] = _Page()
        page = pages[page_id]
        state = self._robot.state()
        changed = {k: v for k, v in state.items() if k not in page.sent or page.sent[k] is not v}
        answers = page.answers
        pages[page_id] = _Page(time.monotonic(), tab, state, [], page.last_stop)
        return {"page": page_id, "state": changed, "answers": answers}

    def take(self, page_id: str, number: int, command: Command) -> None:
        """Start a command, or raise `InputError`. Its answer goes out with a later poll."""
        check_command(command)
        if command["do"] == "say" and is_stop(command["text"], self._robot.names()):
            command = {"do": "stop"}
        if command["do"] not in ("stop", "pause"):  # these are safe however late they come
            page = self._open().get(page_id)
            if page is None:
                raise InputError(_TOO_LATE)
            if number < page.last_stop:
                raise InputError(_OVERTAKEN)
        if command["do"] != "stop":
            self._count_command()
        task = asyncio.create_task(self._answer(page_id, number, command))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    async def stop(self, page_id: str, number: int) -> Mapping[str, object]:
        """Stop the robot, and void the page's earlier commands that are still on their way."""
        if page_id in self._pages:
            self._pages[page_id].last_stop = number
        # As a task, it runs after the commands that have been taken, and so cancels them.
        return await asyncio.create_task(self._carry_out({"do": "stop"}))

    def _open(self) -> dict[str, _Page]:
        oldest = time.monotonic() - SILENT_SECONDS
        self._pages = {key: page for key, page in self._pages.items() if page.polled_at > oldest}
        return self._pages

    def _count_command(self) -> None:
        """Count a command against the limit for all pages together, or refuse it."""
        times = self._command_times
        now = time.monotonic()
        if len(times) == times.maxlen and now - times[0] < _RATE_SECONDS:
            raise InputError(
                f"Over {times.maxlen} commands came within {_RATE_SECONDS} s. Wait a moment."
            )
        times.append(now)

    async def _answer(self, page_id: str, number: int, command: Command) -> None:
        answer = await self._carry_out(command)
        if page_id in self._pages:
            self._pages[page_id].answers.append({"number": number, **answer})

    async def _carry_out(self, command: Command) -> Mapping[str, object]:
        try:
            return await self._robot.carry_out(command)
        except VlnTtaError as error:
            return {"error": without_commands(str(error))}
        except Exception:  # whatever went wrong, the page must not wait without end
            _log.exception("The command '%s' has failed.", command["do"])
            return {"error": "The console has failed to do this. Its log says why."}
