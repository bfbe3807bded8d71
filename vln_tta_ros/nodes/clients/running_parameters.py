"""Reading a running node's parameters, and comparing them with those of a file."""

from collections.abc import Callable, Mapping

from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.navigator.checks import CheckWarning
from vln_tta_ros.nodes.clients.services import call


def read(
    node: Node, name: str, is_wanted: Callable[[str], bool], seconds: float
) -> dict[str, object] | None:
    """Return the wanted parameters of the node of that name, or None if it does not answer."""
    request = ListParameters.Request()
    listed = call(node, ListParameters, f"{name}/list_parameters", request, seconds)
    if listed is None:
        return None
    return _get(node, name, list(filter(is_wanted, listed.result.names)), seconds)


def _get(node: Node, name: str, keys: list[str], seconds: float) -> dict[str, object] | None:
    request = GetParameters.Request(names=keys)
    response = call(node, GetParameters, f"{name}/get_parameters", request, seconds)
    if response is None:
        return None
    if len(response.values) == len(keys):
        return {
            key: Parameter.from_parameter_msg(ParameterMessage(name=key, value=value)).value
            for key, value in zip(keys, response.values, strict=True)
        }
    # A node sends no value at all if one is declared and not set, as Nav2's dock_database may be.
    values: dict[str, object] = {}
    for key in keys if len(keys) > 1 else []:
        one = _get(node, name, [key], seconds)
        if one is None:
            return None
        values |= one
    return values


def compare(node: Node, name: str, wanted: Mapping[str, object], seconds: float) -> str:
    """Raise `RunError` if the node of that name runs with other values than the wanted ones."""
    if (name, node.get_namespace()) not in node.get_node_names_and_namespaces():
        return "It is not running."
    running = read(node, name, wanted.__contains__, seconds)
    if running is None:
        raise CheckWarning("It does not tell its parameters. It may be starting, or have died.")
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
