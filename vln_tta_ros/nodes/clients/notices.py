"""Showing the pilot's notices in a terminal, and asking there for the approval of a waypoint."""

import select
import sys

from rclpy.node import Node
from std_srvs.srv import SetBool

from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import on_executor


def is_yes(line: str) -> bool:
    """Return whether a line that was typed at a [y/N] prompt agrees."""
    return line.strip().lower() in ("y", "yes")


def show_notices(node: Node) -> None:
    """Print each notice from now on."""
    topics.NOTICE.subscribe(node, lambda notice: print(f"  {notice.data}", flush=True))


class Approvals:
    """Asks whether the robot may go to each waypoint of this terminal's request."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._approve = node.create_client(SetBool, topics.APPROVE)
        self._is_watching = False
        self._is_asking = False

    def watch(self, has_begun: bool) -> None:
        """Start asking, unless that has been done.

        Until the request `has_begun`, a waypoint that waits is an earlier one's, and is left out.
        From then on it is asked for, however late the pilot is discovered.
        """
        if not self._is_watching:
            self._is_watching = True
            status = topics.STATUS._replace(latched=has_begun, depth=10)
            status.subscribe(self._node, self._on_status)

    def poll(self) -> None:
        """Pass on the answer, if one has been typed."""
        if self._is_asking and select.select([sys.stdin], [], [], 0)[0]:
            self._is_asking = False
            line = sys.stdin.readline()
            if line:  # with no one to answer, it is left to the service
                request = SetBool.Request(data=is_yes(line))
                on_executor(self._node, lambda: self._approve.call_async(request))

    def _on_status(self, status: PilotStatus) -> None:
        self._is_asking = status.state == PilotStatus.AWAITING_APPROVAL
        if self._is_asking:
            print("  Go there? [y/N]", flush=True)
