"""An action server that survives a reply that it cannot send."""

import logging
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionServer
from rclpy.impl.implementation_singleton import rclpy_implementation

_log = logging.getLogger(__name__)


class GoalServer(ActionServer):
    """An `ActionServer` that runs each goal that it accepts at once, even if its reply fails.

    Where the middleware reports a failed reply as an error, rclpy leaves an accepted goal unrun for
    ever, or lets the error end the node. The client can do without the reply: see `GoalClient`.
    """

    async def execute(self, taken_data: dict[str, Any]) -> None:
        """Handle the requests that have come. rclpy's executor calls this."""
        for kind, request in taken_data.items():  # apart, so that one failure loses no other
            try:
                await super().execute({kind: request})
            except rclpy_implementation.RCLError as error:
                _log.warning("A reply to an action's client has failed: %s", error)
            if kind == "goal":
                self._run_stranded_goals()

    def _run_stranded_goals(self) -> None:
        for handle in list(self._goal_handles.values()):
            if handle.status == GoalStatus.STATUS_ACCEPTED:
                handle.execute()
