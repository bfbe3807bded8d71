"""Settings as ROS parameters."""

import logging
from collections.abc import Collection

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from vln_tta_ros.core.errors import unknown_name
from vln_tta_ros.runtime.settings import Fields

_log = logging.getLogger(__name__)


def declare(node: Node, fields: Fields, read_only: bool = False) -> dict[str, object]:
    """Declare those that are new, and return the values of all."""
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


def overrides(node: Node) -> dict[str, object]:
    """All that the launch gave the node, whether it is declared or not."""
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def warn_of_unknown(node: Node, known: Collection[str]) -> None:
    """Only a warning, as a parameter file may serve other packages' nodes too."""
    for name in overrides(node):
        if name not in known and not node.has_parameter(name):
            _log.warning("%s It is ignored.", unknown_name("parameter", name, known))
