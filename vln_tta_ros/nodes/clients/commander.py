"""A small client for programs, in the style of nav2_simple_commander."""

import queue
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

from vln_tta_ros.action import Errand, Tour
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.msg import Reply
from vln_tta_ros.nodes.clients import running_parameters, services
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import WITHHELD, SentGoal
from vln_tta_ros.nodes.common.process import own_node
from vln_tta_ros.nodes.stopping.client import StopClient
from vln_tta_ros.srv import ListPlaces, NamePlace, Where

_PROGRESS_SECONDS = 1.0
_DISCOVERY_SECONDS = 3.0
_FIRST_DISCOVERY_SECONDS = 10.0  # a new node's lost greeting is repeated only every 3 s
_CLOSING_SECONDS = 5.0  # for the requests of other threads to end
_LOCATION_SECONDS = 3.0  # the pilot repeats a location several times in this, while it knows it
_NOT_SENT = "It was cancelled before it began."
_TAKE_A_PICTURE = "take a picture"
_ANY_TEXT_IS_A_ROUTE = {"sort_requests": "false", "benchmark": "true"}


class RobotStatus(NamedTuple):
    """The newest `PilotStatus`, `Location` and `Reply` messages. Each is None at first."""

    pilot: Any
    location: Any
    reply: Any


class Progress(NamedTuple):
    """How far the request that is under way has come."""

    text: str
    steps: list[str]
    """Its steps, in plain words."""
    step: int
    """The index of the one that is under way."""
    location: Any
    """The newest `Location` message, or None."""


class Commander:
    """Commands the robot in one namespace. Use it in a `with` statement.

    It has a ROS context and a thread of its own, and any thread may call it. `go` and `tour` block.
    Ctrl-C, `stop` and the end of the `with` statement cancel them. If a node does not answer in
    `timeout` seconds, a call raises `RunError`.
    """

    def __init__(self, namespace: str = "/", timeout: float = 10.0, connect: bool = True) -> None:
        """Without `connect`, the navigator need not run yet, and each call waits for it."""
        self._timeout = timeout
        self._is_closed = False
        self._heard: dict[str, tuple[Any, float]] = {}
        self._goals: dict[threading.Event, SentGoal | None] = {}
        """The open calls, by the event that says that each has been dropped."""
        with ExitStack() as stack:
            name = f"commander_{uuid.uuid4().hex[:8]}"
            self._node = stack.enter_context(own_node(name, namespace))
            for topic in (topics.STATUS, topics.LOCATION, topics.REPLY, topics.REQUEST):
                topic.subscribe(self._node, partial(self._note, topic))
            self._stop_client = StopClient(self._node, timeout)
            self._client = NavigatorClient(self._node, self._check_is_open)
            self._discovered_by = time.monotonic() + min(timeout, _FIRST_DISCOVERY_SECONDS)
            if connect:
                self._connect()
            self._stack = stack.pop_all()

    def __enter__(self) -> "Commander":
        return self

    def __exit__(self, *error: object) -> None:
        with self._stack:
            try:
                self._cancel_all()
                self._client.wait(lambda: not self._goals, _CLOSING_SECONDS)
            finally:
                self._is_closed = True

    def go(
        self,
        text: str = "",
        may_ask: bool = False,
        place: str = "",
        *,
        confirms: str = "",
        on_progress: Callable[[Progress], None] = lambda now: None,
        cancel: threading.Event | None = None,
    ) -> Any:
        """Carry out a typed request, or go to the `place` of a match. Return the `Reply`.

        Args:
            text: The request.
            may_ask: Whether the robot may offer choices, and not move.
            place: The id of a place, from a match or a reply's choices.
            confirms: With "yes", the text of the reply whose question it answers.
            on_progress: Is called about once a second, on this thread.
            cancel: Setting it cancels this request alone.
        """

        def report() -> None:
            progress = self.progress()
            if progress is not None:
                on_progress(progress)

        goal = Errand.Goal(text=text, may_ask=may_ask, place=place, confirms=confirms)
        result = self._run(partial(self._client.send_errand, goal), report, cancel)
        if result is None:
            return Reply(text=text, error_code=int(Code.CANCELLED), message=_NOT_SENT)
        return result.reply

    def tour(
        self,
        renew: bool = False,
        on_progress: Callable[[Any], None] = lambda now: None,
        *,
        cancel: threading.Event | None = None,
    ) -> Any:
        """Drive a tour, and return its result. `on_progress` gets each feedback, on this thread."""
        feedback = queue.SimpleQueue[Any]()

        def report() -> None:
            while not feedback.empty():
                on_progress(feedback.get().feedback)

        send = partial(self._client.send_tour, Tour.Goal(renew=renew), feedback.put)
        result = self._run(send, report, cancel)
        report()
        return result or Tour.Result(error_code=int(Code.CANCELLED), error_msg=_NOT_SENT)

    def look(self, *, cancel: threading.Event | None = None) -> Any:
        """Take a picture without moving. Return the `Reply`, whose `picture.data` is a JPEG.

        Raise `RunError` if a request is under way, as a picture would replace it.
        """
        self._connect()
        self._check_that_a_picture_moves_nothing()
        if not self._client.wait(lambda: self._newest(topics.REQUEST), self._timeout):
            raise self._silence()
        if self._goals or self.progress():
            raise RunError("The robot is busy. Wait for its request to end, or stop it.")
        return self.go(_TAKE_A_PICTURE, cancel=cancel)

    def stop(self) -> str:
        """Stop the robot, whoever drives it. Raise `RunError` unless it then stands still."""
        self._check_is_open()
        self._cancel_all()  # a goal may be on its way still, and be overtaken by the stop
        return self._stop_client.stop()

    def find(self, text: str) -> Any:
        """Search the robot's memory, and return the response of `Where`. Nothing moves."""
        return self._call(Where, topics.WHERE, text=text)

    def where(self, text: str) -> list[Any]:
        """Return only the `PlaceMatch`es of `find`, best first."""
        return list(self.find(text).matches)

    def places(self) -> Any:
        """Return the response of `ListPlaces`: the names, the rooms and the remembered places."""
        response = self._call(ListPlaces, topics.LIST_PLACES)
        if not response.revision:
            raise RunError(response.message)
        return response

    def name_place(self, name: str, place: str = "", replace: bool = False) -> str:
        """Name the robot's pose, or the `place` of a match. Return the navigator's message."""
        response = self._call(NamePlace, topics.NAME_PLACE, name=name, place=place, replace=replace)
        if not response.success:
            raise RunError(response.message)
        return str(response.message)

    def status(self, current: bool = False) -> RobotStatus:
        """Return the newest messages.

        With `current`, one is None if its node has gone, and so is a location that the pilot has
        stopped repeating.
        """
        wanted = (topics.STATUS, topics.LOCATION, topics.REPLY)
        if not current:
            return RobotStatus(*(self._heard.get(topic.name, (None,))[0] for topic in wanted))
        awaited = (topics.STATUS, topics.LOCATION, topics.REQUEST)
        seconds = max(_DISCOVERY_SECONDS, self._discovered_by - time.monotonic())
        self._client.wait(lambda: all(map(self._newest, awaited)), seconds)
        pilot, location, reply = map(self._newest, wanted)
        if pilot and location:
            age = time.monotonic() - self._heard[topics.LOCATION.name][1]
            location = location if age < _LOCATION_SECONDS else None
        return RobotStatus(pilot, location, reply)

    def progress(self) -> Progress | None:
        """Return how far the robot's request has come, whoever sent it, or None if it is idle."""
        request = self._newest(topics.REQUEST)
        if request is None or not request.kind:
            return None
        steps = list(request.steps) or [request.message]
        return Progress(request.text, steps, request.step, self._newest(topics.LOCATION))

    def _check_that_a_picture_moves_nothing(self) -> None:
        """A picture is asked for in words, which a setting or a name could turn into a drive."""
        from vln_tta_ros.language.parser import parse_request  # slow, and only needed here

        unsafe = _ANY_TEXT_IS_A_ROUTE
        values = running_parameters.read(
            self._node, "navigator", unsafe.__contains__, self._timeout
        )
        if values is None:
            raise self._silence()
        for name, value in values.items():
            if str(value).lower() == unsafe[name]:
                raise RunError(
                    f"The navigator runs with {name}: {unsafe[name]}, so it would follow "
                    f"'{_TAKE_A_PICTURE}' as a route. Start it without that setting."
                )
        names = [each.name for each in self.places().names]
        if names and parse_request(_TAKE_A_PICTURE, names).kind != "picture":
            raise RunError(f"A place is called '{_TAKE_A_PICTURE}'. Rename it.")

    def _run(
        self,
        send: Callable[..., SentGoal],
        report: Callable[[], None],
        cancel: threading.Event | None,
    ) -> Any:
        """Send a goal, and return its result, or None if it was cancelled before it was sent."""
        dropped = threading.Event()

        def is_cancelled() -> bool:
            return dropped.is_set() or (cancel is not None and cancel.is_set())

        self._goals[dropped] = None
        try:
            self._connect()
            goal = send(may_send=lambda: not is_cancelled())
            self._goals[dropped] = goal
            self._follow(goal, report, is_cancelled)
            return None if goal.status == WITHHELD else goal.result()
        finally:
            dropped.set()
            sent = self._goals[dropped]
            if sent is not None:  # after Ctrl-C, or an error in `report`, it is still running
                sent.cancel()
                self._client.await_cancel(sent)
            del self._goals[dropped]

    def _follow(
        self, goal: SentGoal, report: Callable[[], None], is_cancelled: Callable[[], bool]
    ) -> None:
        def is_done() -> bool:
            if is_cancelled():
                goal.cancel()
            return goal.is_done

        while not self._client.wait(is_done, _PROGRESS_SECONDS):
            report()

    def _cancel_all(self) -> None:
        for dropped, goal in self._goals.copy().items():
            dropped.set()
            if goal is not None:
                goal.cancel()

    def _check_is_open(self) -> None:
        if self._is_closed:
            raise RunError("The commander is closed. Use it within its with statement.")

    def _connect(self) -> None:
        self._client.connect(self._timeout, self._client.serves_all)

    def _call(self, kind: Any, service: str, /, **fields: Any) -> Any:
        self._check_is_open()
        response = services.call(self._node, kind, service, kind.Request(**fields), self._timeout)
        if response is None:
            raise self._silence()
        return response

    def _silence(self) -> RunError:
        return RunError(
            f"The navigator in {self._node.get_namespace()} did not answer within "
            f"{self._timeout:g} s. Check that it runs."
        )

    def _note(self, topic: topics.Topic, message: Any) -> None:
        self._heard[topic.name] = message, time.monotonic()

    def _newest(self, topic: topics.Topic) -> Any:
        """Return a topic's newest message, or None if it has none, or its publisher has gone."""
        message, _ = self._heard.get(topic.name, (None, 0.0))
        return message if topic.has_publisher(self._node) else None
