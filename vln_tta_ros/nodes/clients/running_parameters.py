"""Comparing a running node's parameters with those of a file."""

from collections.abc import Mapping

from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.navigator.checks import CheckWarning
from vln_tta_ros.nodes.clients.services import call


def compare(node: Node, name: str, wanted: Mapping[str, object], seconds: float) -> str:
    """Raise `RunError` if the node of that name runs with other values than the wanted ones."""
    if (name, node.get_namespace()) not in node.get_node_names_and_namespaces():
        return "It is not running."
    listed = call(
        node, ListParameters, f"{name}/list_parameters", ListParameters.Request(), seconds
    )
    keys = [key for key in wanted if listed and key in listed.result.names]
    request = GetParameters.Request(names=keys)
    if not listed or not (
        got := call(node, GetParameters, f"{name}/get_parameters", request, seconds)
    ):
        raise CheckWarning("It does not tell its parameters. It may be starting, or have died.")
    running = {
        key: Parameter.from_parameter_msg(ParameterMessage(name=key, value=value)).value
        for key, value in zip(keys, got.values, strict=True)
    }
    if differences := [
        f"{key} is {value!r}, not {wanted[key]!r}"
        for key, value in running.items()
        if value != wanted[key] and str(value).lower() != str(wanted[key]).lower()
    ]:
        raise RunError(
            f"It runs with other values: {'; '.join(differences)}. Launch it with this file, or "
            "repeat its launch arguments here with --set."
        )
    return "It runs with these settings."
