"""The requests that have come and are not parsed yet. A stop overtakes them."""

from collections import deque
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.navigator.requests import Request, TypedRequest

_MAX_WAITING = 1000
_TICK_SECONDS = 0.02
_QUIET_TICKS = 2  # an action's goal takes two turns of the executor to come through


class Inbox:
    """Hands requests on in order, one for each turn of the executor, and a stop at once.

    Use it only from callbacks.
    """

    def __init__(
        self,
        node: Node,
        is_stop: Callable[[Request], bool],
        handle: Callable[[Request], None],
        drop: Callable[[Request], None],
    ) -> None:
        """Each request goes to `handle` or, if too many are waiting, to `drop`."""
        self._is_stop = is_stop
        self._handle = handle
        self._drop = drop
        self._waiting: deque[Request] = deque()
        self._ticks_left = 0
        self._turn = node.create_guard_condition(self._handle_next)
        self._timer = every(node, _TICK_SECONDS, self._tick)
        self._timer.cancel()
        self._subscription = topics.INSTRUCTION.subscribe(node, self._on_topic)

    @property
    def is_outdated(self) -> bool:
        """Whether the requests that are handed on now may be from before the last `outdate`."""
        return self._ticks_left > 0

    def outdate(self) -> None:
        """Count all requests as outdated, until this queue and the middleware's have run empty.

        ROS keeps no order between topics, actions and services.
        """
        self._ticks_left = _QUIET_TICKS
        self._timer.reset()

    def put(self, request: Request) -> None:
        """Take a request."""
        if self.is_outdated:
            self._ticks_left = _QUIET_TICKS
        if self._is_stop(request):
            self._handle(request)
        elif len(self._waiting) >= _MAX_WAITING:
            self._drop(request)
        else:
            self._waiting.append(request)
            self._turn.trigger()

    def _on_topic(self, message: String) -> None:
        self.put(TypedRequest(Instruction(message.data)))
        # The executor takes one message a turn, and would parse a request between any two.
        for _ in range(_MAX_WAITING):
            with self._subscription.handle:
                taken = self._subscription.handle.take_message(String, False)
            if taken is None:
                return
            self.put(TypedRequest(Instruction(taken[0].data)))

    def _handle_next(self) -> None:
        if self._waiting:
            self._handle(self._waiting.popleft())
        if self._waiting:
            self._turn.trigger()

    def _tick(self) -> None:
        if not self._waiting:
            self._ticks_left -= 1
        if not self.is_outdated:
            self._timer.cancel()
