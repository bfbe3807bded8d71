"""Pressing the pilot's buttons for a typed 'pause', 'resume' or 'approve'."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_srvs.srv import SetBool, Trigger

from vln_tta_ros.core.codes import Code
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every

_ANSWER_SECONDS = 3.0
_NO_PILOT = Result(Code.FAULT, "The pilot does not answer. Check that it runs.")


class PilotControls:
    """Calls the pilot's services. Use it only from callbacks."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._calls = {
            Intent.PAUSE: (node.create_client(Trigger, topics.PAUSE), Trigger.Request()),
            Intent.RESUME: (node.create_client(Trigger, topics.RESUME), Trigger.Request()),
            Intent.APPROVE: (
                node.create_client(SetBool, topics.APPROVE),
                SetBool.Request(data=True),
            ),
        }

    def press(self, intent: Intent, done: Callable[[Result], None]) -> None:
        """Call the service, and then `done` once. A second call could approve the next waypoint."""
        client, request = self._calls[intent]
        if not client.service_is_ready():
            done(_NO_PILOT)
            return
        pending = client.call_async(request)

        def on_answer(answered: Any) -> None:
            self._node.destroy_timer(timer)
            response = answered.result()
            done(Result(Code.NONE if response.success else Code.REFUSED, response.message))

        def on_timeout() -> None:
            if not pending.done():
                client.remove_pending_request(pending)
                self._node.destroy_timer(timer)
                done(_NO_PILOT)

        timer = every(self._node, _ANSWER_SECONDS, on_timeout)
        pending.add_done_callback(on_answer)
