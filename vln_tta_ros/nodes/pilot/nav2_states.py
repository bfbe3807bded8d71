"""Asking Nav2's lifecycle nodes whether they are active. An inactive one still has its actions."""

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.services import call
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.stopping.brake import status_topic

_ANSWER_SECONDS = 10.0
_UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"  # a node's name may be discovered after its topics


def inactive_server(node: Node, actions: list[str]) -> str:
    """Return the name of a node that serves one of these actions and is not active, or ''.

    A server without a lifecycle counts as active. One that does not answer raises `RunError`.
    """

    def are_named() -> bool:
        return not any(_UNKNOWN_NODE in server for server in _servers(node, actions))

    Waiter(node.get_clock()).until(are_named, _ANSWER_SECONDS, steady=True)
    services = {name for name, _ in node.get_service_names_and_types()}
    for server in _servers(node, actions):
        service = f"{server}/get_state"
        if service not in services:
            continue
        response = call(node, GetState, service, GetState.Request(), _ANSWER_SECONDS)
        if response is None:
            raise RunError(
                f"Nav2's {server} has not said within {_ANSWER_SECONDS:g} s whether it is active. "
                "Check its log."
            )
        if response.current_state.id != State.PRIMARY_STATE_ACTIVE:
            return server
    return ""


def _servers(node: Node, actions: list[str]) -> list[str]:
    names = [
        f"{each.node_namespace.rstrip('/')}/{each.node_name}"
        for action in actions
        for each in node.get_publishers_info_by_topic(status_topic(action).resolved(node))
    ]
    return list(dict.fromkeys(names))
