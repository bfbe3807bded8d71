"""An action client of the navigator."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.node import Node

from vln_tta_ros.action import Errand, FollowInstruction, Tour
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import GoalClient, SentGoal
from vln_tta_ros.nodes.common.waiting import Waiter

_SERVER = "The navigator"
_CANCEL_SECONDS = 5


class NavigatorClient:
    """Sends instructions and tours, and waits for results. `on_poll` may raise to end any wait."""

    def __init__(self, node: Node, on_poll: Callable[[], None] = lambda: None) -> None:
        self._node = node
        self._on_poll = on_poll
        self.waiter = Waiter(node.get_clock())
        self._instructions = GoalClient(node, FollowInstruction, topics.FOLLOW_INSTRUCTION, _SERVER)
        self._tours = GoalClient(node, Tour, topics.TOUR, _SERVER)
        self._errands = GoalClient(node, Errand, topics.ERRAND, _SERVER)
        self._goal: SentGoal | None = None

    def wait(self, ready: Callable[[], object], seconds: float) -> bool:
        """Wait until `ready`, or return False after that many seconds of the steady clock."""

        def poll() -> object:
            self._on_poll()
            return ready()

        return self.waiter.until(poll, seconds, steady=True)

    def connect(self, seconds: float, also: Callable[[], object] = lambda: True) -> None:
        """Wait for a navigator and for the condition `also`, or raise `RunError`."""
        if not self.wait(lambda: self._instructions.server_is_ready() and also(), seconds):
            raise RunError(
                f"No navigator appeared in {self._node.get_namespace()} within {seconds:g} s. "
                "Start one in that namespace, and let it load."
            )

    def send(
        self, instruction: Instruction, on_feedback: Callable[[Any], None] | None = None
    ) -> None:
        """Send an instruction to `follow_instruction`."""
        goal = FollowInstruction.Goal(
            instruction=instruction.text,
            token_ids=list(instruction.token_ids),
            max_tokens=instruction.max_tokens,
            max_steps=instruction.max_steps,
        )
        self._send(self._instructions, goal, on_feedback)

    def serves_all(self) -> bool:
        """Return whether the navigator's tours and errands have been discovered too."""
        return bool(self._tours.server_is_ready() and self._errands.server_is_ready())

    def send_errand(
        self,
        goal: Any,
        on_feedback: Callable[[Any], None] | None = None,
        may_send: Callable[[], bool] = lambda: True,
    ) -> SentGoal:
        """Send an `Errand` goal. `may_send` is asked at the last moment."""
        return self._send(self._errands, goal, on_feedback, may_send)

    def send_tour(
        self,
        goal: Any,
        on_feedback: Callable[[Any], None] | None = None,
        may_send: Callable[[], bool] = lambda: True,
    ) -> SentGoal:
        """Send a `Tour` goal. `may_send` is asked at the last moment."""
        return self._send(self._tours, goal, on_feedback, may_send)

    @property
    def is_done(self) -> bool:
        """Whether no goal is under way."""
        return self._goal is None or self._goal.is_done

    def result(self) -> Any:
        """Wait for the newest goal's result. Raise `RunError` if the navigator will send none."""
        goal = self._goal
        assert goal is not None, "a goal is sent first"
        self.wait(lambda: goal.is_done, math.inf)
        return goal.result()

    def cancel(self, wait: bool = True) -> None:
        """Cancel the newest goal. With `wait`, block until the navigator confirms, or time out."""
        goal = self._goal
        if goal is None:
            return
        goal.cancel()
        if wait:
            self.await_cancel(goal)

    def await_cancel(self, goal: SentGoal) -> None:
        """Block until the navigator confirms that a goal is cancelled, or time out."""
        self.waiter.until(
            lambda: goal.is_cancel_heard or goal.is_done, _CANCEL_SECONDS, steady=True
        )

    @contextmanager
    def cancelling_on_interrupt(self) -> Iterator[None]:
        """Cancel the newest goal if Ctrl-C ends the block."""
        try:
            yield
        except KeyboardInterrupt:
            self.cancel()
            raise

    def _send(
        self,
        client: GoalClient,
        goal: Any,
        on_feedback: Any,
        may_send: Callable[[], bool] = lambda: True,
    ) -> SentGoal:
        sent = client.send(goal, on_feedback, lambda _: self.waiter.notify(), may_send)
        self._goal = sent
        return sent
