"""The nodes' diagnostics, as the page's health and what the robot has learnt."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from vln_tta_ros.console.wording import sentences, without_commands
from vln_tta_ros.nodes.common import diagnostics

_SILENT_SECONDS = 5.0
_QUEUE = 50
_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warning"}
_RESTART = "If that lasts, restart the robot's software."
_CHECK_THE_ROBOT = f"Check that the robot's sensors and Nav2 are on. {_RESTART}"
DOWN = {
    "navigator": f"The navigator is not running, so the robot takes no requests. {_RESTART}",
    "pilot": f"The pilot is not running, so the robot cannot move. {_RESTART}",
    "watchdog": f"The watchdog is not running, so a crash would not stop the robot. {_RESTART}",
    "adapter": f"The adapter is not running, so the robot does not learn. {_RESTART}",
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
        level, message = with_remedy(name, _LEVELS.get(status.level, "error"), status.message)
        values = {each.key: each.value for each in status.values}
        return {"level": level, "message": message, "values": values}

    def _on_diagnostics(self, data: bytes) -> None:
        if self._prefix.encode() not in data:  # the whole robot reports here
            return
        for status in deserialize_message(data, DiagnosticArray).status:
            if (name := status.name.removeprefix(self._prefix)) in DOWN and name != status.name:
                self._heard[name] = time.monotonic(), status


def with_remedy(node: str, level: str, message: str) -> tuple[str, str]:
    """Return the level and the message to show. What needs nothing done is no warning.

    The nodes' messages give the problem in their first sentence, and any remedy after it.
    """
    message = without_commands(message)
    if level == "ok" or len(sentences(message)) > 1:
        return level, message
    if node == "pilot":
        return level, f"{message} {_CHECK_THE_ROBOT}".strip()
    if level == "warning":  # such as a rollback, which has mended itself
        return "ok", ""
    return level, f"{message} {_RESTART}".strip()
