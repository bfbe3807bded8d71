"""Settings as ROS parameters."""

import logging
from collections.abc import Callable, Collection

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.adapter.settings import AdapterSettings
from vln_tta_ros.configuration.settings import Fields, known_fields, method_fields, robot_fields
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import unknown_name
from vln_tta_ros.navigator.settings import NavigatorSettings

_LAUNCH_PREFIX = "launch."
_log = logging.getLogger(__name__)


def declare(node: Node, fields: Fields, read_only: bool = False) -> dict[str, object]:
    """Declare the parameters that are new, and return the values of all."""
    _apply_launch_arguments(node)
    for name, field in fields.items():
        if not node.has_parameter(name):
            limits = {key: field.metadata.get(key) for key in ("minimum", "maximum", "choices")}
            descriptor = ParameterDescriptor(
                description=field.metadata.get("description", ""),
                additional_constraints=", ".join(
                    f"{key} {limit}" for key, limit in limits.items() if limit not in (None, ())
                ),
                read_only=read_only,
                dynamic_typing=True,  # so that 1 will do for 1.0; `options.build` checks the type
            )
            node.declare_parameter(name, field.default, descriptor)
    return {name: node.get_parameter(name).value for name in fields}


def declare_with_methods(
    node: Node, settings: type[SharedSettings], read_only: bool = False
) -> dict[str, object]:
    """Declare a node's settings, and those of the methods that its `adapt` names."""
    values = declare(node, options.describe(settings), read_only)
    adapt = options.build(settings, values).adapt
    values |= declare(node, method_fields(adapt), read_only)
    warn_of_unknown(node, known_fields(adapt))
    return values


def refuse_changes(node: Node, is_configured: Callable[[], bool]) -> None:
    def on_set(changes: list[Parameter]) -> SetParametersResult:
        if is_configured() and any(each.name != "use_sim_time" for each in changes):
            reason = "Parameters are read on configure. Deactivate and clean up first."
            return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


def overrides(node: Node) -> dict[str, object]:
    """Return all parameters that the launch gave the node, declared or not."""
    _apply_launch_arguments(node)
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def warn_of_unknown(node: Node, known: Collection[str]) -> None:
    """Warn of unknown parameters. They are no error, as a file may serve other nodes too."""
    known = {*known, *robot_fields()}
    for name in overrides(node):
        if name not in known and not node.has_parameter(name):
            _log.warning("%s It is ignored.", unknown_name("parameter", name, known))


def warn_of_misspelt(node: Node) -> None:
    """Warn of unknown parameters in a node without torch, which skips the methods' settings."""
    others = options.describe(NavigatorSettings) | options.describe(AdapterSettings)
    warn_of_unknown(node, [*others, *(name for name in overrides(node) if "." in name)])


def _apply_launch_arguments(node: Node) -> None:
    """Let each parameter `launch.NAME` replace `NAME`. The launch files pass their arguments so.

    ROS puts a plain argument into the section `/**`, which a file's section for one node overrides.
    """
    given = node._parameter_overrides
    for key in [each for each in given if each.startswith(_LAUNCH_PREFIX)]:
        name = key.removeprefix(_LAUNCH_PREFIX)
        given[name] = Parameter(name, value=given.pop(key).value)
        if node.has_parameter(name):  # rclpy declares use_sim_time itself
            node.set_parameters([given[name]])
