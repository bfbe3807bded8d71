"""A small client for programs, in the style of nav2_simple_commander."""

import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from vln_tta_ros.action import Errand, Tour
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients import services
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import own_node
from vln_tta_ros.nodes.stopping.client import StopClient
from vln_tta_ros.srv import Where


class RobotStatus(NamedTuple):
    """The newest `PilotStatus`, `Location` and `Reply` messages. Each is None at first."""

    pilot: Any
    location: Any
    reply: Any


class Commander:
    """Commands the robot in one namespace. Use it in a `with` statement.

    It has a ROS context and a thread of its own. `go` and `tour` block; Ctrl-C cancels them, and
    another thread may call `stop`. If a node does not answer in `timeout` seconds, a call raises
    `RunError`.
    """

    def __init__(self, namespace: str = "/", timeout: float = 10.0) -> None:
        self._timeout, self._status = timeout, RobotStatus(None, None, None)
        with ExitStack() as stack:
            name = f"commander_{uuid.uuid4().hex[:8]}"
            self._node = node = stack.enter_context(own_node(name, namespace))
            for field, topic in zip(
                RobotStatus._fields, (topics.STATUS, topics.LOCATION, topics.REPLY), strict=True
            ):
                topic.subscribe(node, self._noting(field))
            self._stop_client = StopClient(node, timeout)
            self._client = NavigatorClient(node)
            self._client.connect(timeout, self._client.serves_all)
            self._stack = stack.pop_all()

    def __enter__(self) -> "Commander":
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def go(self, text: str = "", may_ask: bool = False, place: str = "") -> Any:
        """Carry out a typed request, or go to the `place` of a match. Return the `Reply`."""
        with self._client.cancelling_on_interrupt():
            self._client.send_errand(Errand.Goal(text=text, may_ask=may_ask, place=place))
            return self._client.result().reply

    def tour(
        self, renew: bool = False, on_progress: Callable[[Any], None] = lambda now: None
    ) -> Any:
        """Drive a tour, and return its result. `on_progress` gets each feedback."""
        with self._client.cancelling_on_interrupt():
            self._client.send_tour(Tour.Goal(renew=renew), lambda each: on_progress(each.feedback))
            return self._client.result()

    def stop(self) -> None:
        """Stop the robot, whoever drives it. Raise `RunError` unless it then stands still."""
        self._client.cancel(wait=False)  # it may be on its way still, and overtaken by the stop
        self._stop_client.stop()

    def where(self, text: str) -> list[Any]:
        """Return the `PlaceMatch`es for a description, best first. Nothing moves."""
        request = Where.Request(text=text)
        if (
            found := services.call(self._node, Where, topics.WHERE, request, self._timeout)
        ) is None:
            raise RunError(f"The navigator did not answer within {self._timeout:g} s.")
        return list(found.matches)

    def status(self) -> RobotStatus:
        return self._status

    def _noting(self, field: str) -> Callable[[Any], None]:
        def note(message: Any) -> None:
            self._status = self._status._replace(**{field: message})

        return note
