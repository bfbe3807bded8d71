"""Showing the pilot's notices in a terminal, and asking there for the approval of a waypoint."""

import select
import sys
from collections.abc import Callable

from rclpy.node import Node
from std_srvs.srv import SetBool

from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import on_executor


def is_yes(line: str) -> bool:
    """Return whether a line that was typed at a [y/N] prompt agrees."""
    return line.strip().lower() in ("y", "yes")


def show_notices(node: Node) -> Callable[[], None]:
    """Print each notice. Return a function to poll, which passes on the answer to a question."""
    approve = node.create_client(SetBool, topics.APPROVE)
    is_asking = False

    def on_status(status: PilotStatus) -> None:
        nonlocal is_asking
        is_asking = status.state == PilotStatus.AWAITING_APPROVAL
        if is_asking:
            print("  Go there? [y/N]", flush=True)

    def read_approval() -> None:
        nonlocal is_asking
        if is_asking and select.select([sys.stdin], [], [], 0)[0]:
            is_asking = False
            line = sys.stdin.readline()
            if line:  # with no one to answer, it is left to the service
                request = SetBool.Request(data=is_yes(line))
                on_executor(node, lambda: approve.call_async(request))

    topics.NOTICE.subscribe(node, lambda notice: print(f"  {notice.data}", flush=True))
    # Not latched: an earlier request's waypoint is not this terminal's to approve.
    topics.STATUS._replace(latched=False, depth=10).subscribe(node, on_status)
    return read_approval
