"""Showing the pilot's notices in a terminal, and asking there for the approval of a waypoint."""

import select
import sys
from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import SetBool

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import on_executor


def show_notices(node: Node) -> Callable[[], None]:
    """Print each notice. Return a function to poll, which passes on the answer to a question."""
    approve, asking = node.create_client(SetBool, topics.APPROVE), False

    def on_notice(message: String) -> None:
        nonlocal asking
        asking = topics.KnownText(message.data) is topics.KnownText.AWAITING_APPROVAL
        question = " Go there? [y/N]" if asking else ""
        print(f"  {message.data}{question}", flush=True)

    def read_approval() -> None:
        nonlocal asking
        if asking and select.select([sys.stdin], [], [], 0)[0]:
            asking = False
            if line := sys.stdin.readline():  # with no one to answer, it is left to the service
                request = SetBool.Request(data=line.strip().lower() in ("y", "yes"))
                on_executor(node, lambda: approve.call_async(request))

    topics.NOTICE.subscribe(node, on_notice)
    return read_approval
