"""The tools that an agent may call. A tool's docstring is what the agent is told of it."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from anyio import CapacityLimiter, from_thread, to_thread
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import VlnTtaError
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.nodes.clients.commander import Commander, Progress
from vln_tta_ros.nodes.clients.mcp import results

T = TypeVar("T")
_OPERATORS_BUTTONS = (Intent.PAUSE, Intent.RESUME, Intent.APPROVE)


class RobotTools:
    """One client's tools. They run on the event loop, and wait for the robot in threads."""

    def __init__(self, robot: Commander) -> None:
        self._robot = robot
        self._cancels: set[threading.Event] = set()
        self._asked_about = ""
        """The request that the robot's last question to this client was about."""

    async def find(self, what: str) -> CallToolResult:
        """Search the robot's memory for a thing, a room or a named place. Nothing moves.

        `what` is a short English phrase, such as "a red sofa". The best matches come with the
        pictures in which the robot saw them. The thing may have been moved since: only `go` checks.
        A match's x and y are where the robot would stand.
        """

        def search() -> Any:
            limits.check_instruction(what)
            return self._robot.find(what)

        return results.of_search(await _in_thread(search))

    async def go(self, request: str, context: Context, place: str = "") -> CallToolResult:
        """Send the robot on an errand, and wait until it ends. This replaces any other errand.

        `request` is plain English, with up to 20 steps. Examples: "find the printer", "go to the
        kitchen, wait 30 seconds and come back", "turn left 90 degrees", "dock". The robot cannot
        pick up or carry anything. Give `place`, from a match or a choice, to go to that one.

        Only the outcome "done" means that it has arrived. After "needs_confirmation" or
        "unconfirmed", the message is a question: send the request "yes" to agree. After "unsure",
        pick one of the choices. Cancelling the call stops the errand.
        """
        count = itertools.count(1)

        def report(progress: Progress) -> None:
            # The protocol wants a number that always grows, and a drive has no known total.
            notify = partial(context.report_progress, next(count), None, results.describe(progress))
            if not cancel.is_set():
                from_thread.run(notify)

        def drive() -> Any:
            if not place:
                _refuse_buttons(request)
            # Not empty for a yes, or it could answer a question that was put to someone else.
            is_yes = not place and parse_request(request).intent is Intent.YES
            confirms = (self._asked_about or request) if is_yes else ""
            return self._robot.go(
                request, True, place, confirms=confirms, on_progress=report, cancel=cancel
            )

        with self._cancellable() as cancel:
            reply = await _in_thread(drive)
        self._asked_about = reply.text if reply.error_code in results.QUESTIONS else ""
        return results.of_reply(reply, self._robot.status().location)

    async def look(self) -> CallToolResult:
        """Take a picture from where the robot stands. Nothing moves. It fails during an errand."""
        with self._cancellable() as cancel:
            reply = await _in_thread(partial(self._robot.look, cancel=cancel))
        return results.of_reply(reply, self._robot.status().location)

    async def list_places(self) -> CallToolResult:
        """List the places that have names, and the rooms that the robot has recognised."""
        return results.of_places(await _in_thread(self._robot.places))

    async def name_place(self, name: str, place: str = "", replace: bool = False) -> CallToolResult:
        """Give a name to where the robot stands, or to the `place` of a match.

        A name that another place has is refused, unless `replace` is true.
        """
        message = await _in_thread(partial(self._robot.name_place, name, place, replace))
        return results.of_fields({"message": message})

    async def status(self) -> CallToolResult:
        """Tell where the robot is, what it is doing, and how its last request ended."""
        status = await _in_thread(partial(self._robot.status, current=True))
        return results.of_status(status, self._robot.progress())

    async def stop(self) -> CallToolResult:
        """Stop the robot, whoever drives it. It succeeds only once the robot stands still."""
        for cancel in self._cancels:  # here, as an earlier call may not have reached its thread yet
            cancel.set()
        # A limiter of its own, so that no number of other calls can hold it up.
        message = await _in_thread(self._robot.stop, CapacityLimiter(1))
        return results.of_fields({"message": message})

    @contextmanager
    def _cancellable(self) -> Iterator[threading.Event]:
        """Yield an event that is set by a stop, and when the call ends in any way."""
        cancel = threading.Event()
        self._cancels.add(cancel)
        try:
            yield cancel
        finally:
            cancel.set()
            self._cancels.remove(cancel)


def _refuse_buttons(request: str) -> None:
    """Keep an agent from undoing an operator's pause, and from approving its own waypoints."""
    limits.check_instruction(request)
    if "\0" in request:  # ROS would cut the text there, and so change what it says
        raise ToolError("The request holds a NUL character. Send plain text.")
    if parse_request(request).intent in _OPERATORS_BUTTONS:
        raise ToolError("Only the operator may pause, resume or approve. To halt, call stop.")


async def _in_thread(call: Callable[[], T], limiter: CapacityLimiter | None = None) -> T:
    try:
        return await to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiter)
    except VlnTtaError as error:
        raise ToolError(str(error)) from error
