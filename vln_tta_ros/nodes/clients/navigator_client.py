"""An action client of the navigator."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import on_executor
from vln_tta_ros.nodes.common.waiting import Waiter

_CANCEL_SECONDS = 5


class NavigatorClient:
    """Sends instructions and tours, and waits for results. `on_poll` may raise to end any wait."""

    def __init__(self, node: Node, on_poll: Callable[[], None] = lambda: None) -> None:
        self._node, self._on_poll = node, on_poll
        self.waiter = Waiter(node.get_clock())
        self._client = ActionClient(node, FollowInstruction, topics.FOLLOW_INSTRUCTION)
        self._tours = ActionClient(node, Tour, topics.TOUR)
        self._errands = ActionClient(node, Errand, topics.ERRAND)
        self._accepted: Future | None = None
        self._servers: set[bytes] = set()

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        def poll() -> object:
            self._on_poll()
            return ready()

        return self.waiter.until(poll, seconds, steady=True)

    def connect(self, seconds: float, also: Callable[[], object] = lambda: True) -> None:
        if not self.wait(lambda: self._client.server_is_ready() and also(), seconds):
            raise RunError(
                f"No navigator appeared in {self._node.get_namespace()} within {seconds:g} s. "
                "Start one in that namespace."
            )

    def send(
        self, instruction: Instruction, on_feedback: Callable[[Any], None] | None = None
    ) -> None:
        goal = FollowInstruction.Goal(
            instruction=instruction.text,
            token_ids=list(instruction.token_ids),
            max_tokens=instruction.max_tokens,
            max_steps=instruction.max_steps,
        )
        self._send(self._client, goal, on_feedback)

    def serves_all(self) -> bool:
        return bool(self._tours.server_is_ready() and self._errands.server_is_ready())

    def send_errand(self, goal: Any, on_feedback: Callable[[Any], None] | None = None) -> None:
        self._send(self._errands, goal, on_feedback)

    def send_tour(self, goal: Any, on_feedback: Callable[[Any], None] | None = None) -> None:
        self._send(self._tours, goal, on_feedback)

    def result(self) -> Any:
        handle = self._outcome(self._accepted)
        return self._outcome(self._ask(handle.get_result_async)).result

    def cancel(self, wait: bool = True) -> None:
        """Cancel the instruction. With `wait`, block until the navigator confirms, or time out."""
        sent = self._accepted
        if sent is not None and self.waiter.until(sent.done, _CANCEL_SECONDS, steady=True):
            heard = self._ask(sent.result().cancel_goal_async)
            self.waiter.until(heard.done, _CANCEL_SECONDS if wait else 0, steady=True)

    @contextmanager
    def cancelling_on_interrupt(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self.cancel()
            raise

    def _send(self, client: ActionClient, goal: Any, on_feedback: Any) -> None:
        self._servers = topics.publishers(self._node, topics.GOAL_STATUS)
        self._accepted = self._ask(lambda: client.send_goal_async(goal, on_feedback))

    def _ask(self, request: Callable[[], Future]) -> Future:
        future = on_executor(self._node, request)
        future.add_done_callback(lambda _: self.waiter.notify())
        return future

    def _has_gone(self) -> bool:
        """Return whether the navigator has exited, or has restarted and so lost the goal."""
        present = topics.publishers(self._node, topics.GOAL_STATUS)
        is_replaced = bool(self._servers) and self._servers.isdisjoint(present)
        return is_replaced or not self._client.server_is_ready()

    def _outcome(self, future: Future) -> Any:
        self.wait(lambda: future.done() or self._has_gone(), float("inf"))
        if not future.done():
            raise RunError("The navigator has gone. Its own log says why.")
        return future.result()
