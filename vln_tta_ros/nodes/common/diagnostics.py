"""A node's health on /diagnostics, once a second."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.common.topics import Topic
from vln_tta_ros.storage.node_stats import NodeStats

TOPIC = "/diagnostics"
_ROLLBACK_SECONDS = 600  # for which a rollback stays a warning


class Health(NamedTuple):
    """A node's diagnostic status. An error takes precedence over a warning."""

    summary: str
    values: Mapping[str, object]
    warning: str = ""
    error: str = ""


def status_name(namespace: str, node: str) -> str:
    return f"vln_tta_ros: {namespace.rstrip('/')}/{node}"


def publish_diagnostics(node: Node, health: Callable[[], Health]) -> None:
    publisher = Topic(TOPIC, DiagnosticArray, depth=1).publisher(node)

    def publish() -> None:
        summary, values, warning, error = health()
        level = DiagnosticStatus.WARN if warning else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if error else level,
            name=status_name(node.get_namespace(), node.get_name()),
            message=error or warning or summary,
            hardware_id=node.get_namespace(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)

    every(node, 1.0, publish)


def learning_health(
    summary: str, stats: NodeStats, version: int, failures: Iterable[str]
) -> Health:
    values = {"weights_version": version, "rollbacks": 0, **stats.counts}
    recent = stats.seconds_since_rollback() < _ROLLBACK_SECONDS
    return Health(summary, values, stats.last_rollback if recent else "", " ".join(failures))
