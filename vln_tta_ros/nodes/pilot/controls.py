"""The operator's services: stop, pause, resume and approve."""

import math
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Robot

PAUSED = "The robot is paused. It moves again when it is told to resume."


class Controls:
    """Serves the operator's services. They only store the wish, and call `on_change`."""

    def __init__(
        self, node: Node, interrupt: Callable[[str], None], on_change: Callable[[], None]
    ) -> None:
        """`interrupt` ends the pilot's episode, for the given reason."""
        self._interrupt, self._on_change = interrupt, on_change
        self.is_paused = self.awaits_approval = False
        self._approved: bool | None = None
        self._cancel = topics.CANCEL.publisher(node)
        node.create_service(SetBool, topics.APPROVE, self._on_approve)
        node.create_service(Trigger, topics.STOP, lambda *_: self._stop())
        node.create_service(Trigger, topics.PAUSE, lambda *_: self._set_paused(True, PAUSED))
        node.create_service(
            Trigger, topics.RESUME, lambda *_: self._set_paused(False, "The robot may move again.")
        )

    def await_approval(self, robot: Robot, ask: Callable[[], None]) -> bool:
        self._approved, self.awaits_approval = None, True
        try:
            ask()
            robot.wait(lambda: self._approved is not None, math.inf)
        finally:
            self.awaits_approval = False
        return bool(self._approved)

    def _stop(self) -> Trigger.Response:
        self._interrupt(topics.STOPPED_BY_OPERATOR)
        # The navigator may hold an instruction that the pilot has not heard of yet.
        self._cancel.publish(String(data=topics.STOPPED_BY_OPERATOR))
        message = "The robot stops, and its instruction is dropped."
        if self.is_paused:
            message += " It stays paused until it is told to resume."
        return Trigger.Response(success=True, message=message)

    def _set_paused(self, is_paused: bool, message: str) -> Trigger.Response:
        self.is_paused = is_paused
        self._on_change()
        return Trigger.Response(success=True, message=message)

    def _on_approve(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not self.awaits_approval:
            return SetBool.Response(success=False, message="No waypoint awaits approval.")
        self._approved = request.data
        self._on_change()
        verdict = "approved" if request.data else "refused"
        return SetBool.Response(success=True, message=f"The waypoint is {verdict}.")
