"""The ROS side of `say`: sending an instruction, and printing each decision."""

from typing import Any

from rclpy.node import Node

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.clients.notices import show_notices


def say(node: Node, text: str, seconds: float) -> None:
    """Follow an instruction, and raise unless the policy itself stops. Ctrl-C cancels."""
    client = NavigatorClient(node, show_notices(node))
    client.connect(seconds)
    with client.cancelling_on_interrupt():
        client.send(Instruction(text), lambda m: print(_describe(m.feedback.waypoint), flush=True))
        result = client.result()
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
