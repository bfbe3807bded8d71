"""The ROS side of `say`: sending an instruction, and printing each decision."""

import select
import sys
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import SetBool

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import on_executor


def say(node: Node, text: str, seconds: float) -> None:
    """Follow an instruction, and raise unless the policy itself stops. Ctrl-C cancels."""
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
    client = NavigatorClient(node, read_approval)
    client.connect(seconds)
    try:
        client.send(Instruction(text), lambda m: print(_describe(m.feedback.waypoint), flush=True))
        result = client.result()
    except KeyboardInterrupt:
        client.cancel()
        raise
    if result.error_code != result.NONE:
        raise RunError(result.error_msg)
    print(f"Episode {result.episode_id} has ended. {result.error_msg}".strip())


def _describe(waypoint: Any) -> str:
    at, probability = (
        waypoint.pose.position,
        dict(zip(waypoint.actions, waypoint.probabilities, strict=True)),
    )
    move = "Stop at" if waypoint.stop else "Go to"
    return (
        f"{waypoint.sequence}. {move} ({at.x:.1f}, {at.y:.1f}): {probability[waypoint.action]:.0%}"
    )
