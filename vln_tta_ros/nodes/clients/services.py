"""Calling a running node's service from a command."""

from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node
from std_srvs.srv import Trigger

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common.process import on_executor
from vln_tta_ros.nodes.common.waiting import Waiter

_RETRY_SECONDS = 1.0
_STATE_SECONDS = 3.0


def call(node: Node, kind: Any, name: str, request: Any, seconds: float) -> Any:
    """Return the response, or None after that many seconds. The request must be safe to repeat."""
    client, waiter, answers = node.create_client(kind, name), Waiter(node.get_clock()), []

    def ask() -> bool:
        if client.service_is_ready():
            # A server drops its reply to a client that it has not discovered yet.
            answers.append(on_executor(node, lambda: client.call_async(request)))
            waiter.until(answers[-1].done, _RETRY_SECONDS, steady=True)
        return any(each.done() for each in answers)

    waiter.until(ask, seconds, steady=True)
    node.executor.create_task(node.destroy_client, client)
    return next((each.result() for each in answers if each.done()), None)


def is_active(node: Node, name: str) -> bool:
    """Return whether the lifecycle node of that name answers, and has been activated."""
    response = call(node, GetState, f"{name}/get_state", GetState.Request(), _STATE_SECONDS)
    return response is not None and response.current_state.id == State.PRIMARY_STATE_ACTIVE


def trigger(node: Node, name: str, seconds: float) -> str:
    """Call one of the pilot's `Trigger` services, and return its message."""
    if (response := call(node, Trigger, name, Trigger.Request(), seconds)) is None:
        raise RunError(
            f"No pilot answered {node.resolve_service_name(name)} within {seconds:g} s. "
            "Check --namespace. If the robot is moving, use its emergency stop."
        )
    if not response.success:
        raise RunError(response.message)
    return str(response.message)
