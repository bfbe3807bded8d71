"""The nodes' diagnostics, as the page's health and what the robot has learnt."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from vln_tta_ros.nodes.common import diagnostics

_SILENT_SECONDS = 5.0
_QUEUE = 50
_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warning"}
_START = "Start it with robot.launch.xml in this namespace, or read its log."
DOWN = {
    "navigator": f"The navigator is not running, so the robot takes no requests. {_START}",
    "pilot": f"The pilot is not running, so the robot cannot move. {_START}",
    "watchdog": f"The watchdog is not running, so a goal would outlive the pilot. {_START}",
    "adapter": f"The adapter is not running, so the robot does not learn. {_START}",
}


class NodeHealth:
    """Keeps each of our nodes' newest diagnostic status."""

    def __init__(self, node: Node) -> None:
        self._prefix = diagnostics.status_name(node.get_namespace(), "")
        self._heard: dict[str, tuple[float, DiagnosticStatus]] = {}
        self._shown: dict[str, object] = {}
        node.create_subscription(
            DiagnosticArray, diagnostics.TOPIC, self._on_diagnostics, _QUEUE, raw=True
        )

    def is_up(self, name: str) -> bool:
        heard, _ = self._heard.get(name, (-math.inf, None))
        return time.monotonic() - heard < _SILENT_SECONDS

    def sections(self) -> dict[str, object]:
        if (health := {name: self._describe(name) for name in DOWN}) != self._shown:
            self._shown = dict(health)
        return {"health": self._shown}

    def _describe(self, name: str) -> dict[str, object]:
        if not self.is_up(name):
            return {"level": "down", "message": DOWN[name], "values": {}}
        status = self._heard[name][1]
        values = {each.key: each.value for each in status.values}
        level = _LEVELS.get(status.level, "error")
        return {"level": level, "message": status.message, "values": values}

    def _on_diagnostics(self, data: bytes) -> None:
        if self._prefix.encode() not in data:  # the whole robot reports here
            return
        for status in deserialize_message(data, DiagnosticArray).status:
            if (name := status.name.removeprefix(self._prefix)) in DOWN and name != status.name:
                self._heard[name] = time.monotonic(), status
