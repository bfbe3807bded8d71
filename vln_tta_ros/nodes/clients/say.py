"""The ROS side of `say`: sending a request, and printing each decision and the reply."""

import sys
from typing import Any

from rclpy.node import Node

from vln_tta_ros.action import Errand, FollowInstruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.clients.notices import show_notices


def say(node: Node, text: str, seconds: float, may_ask: bool) -> None:
    """Send a request, and raise unless it is carried out or answered. Ctrl-C cancels."""
    client = NavigatorClient(node, show_notices(node))
    client.connect(seconds, client.serves_all)

    def send(**fields: Any) -> Any:
        with client.cancelling_on_interrupt():
            client.send_errand(Errand.Goal(text=text, **fields), _print_waypoint)
            return client.result().reply

    reply = send(may_ask=may_ask)
    if reply.unknown_words:
        print(f"The robot does not know these words: {', '.join(reply.unknown_words)}.")
    if reply.error_code == reply.UNSURE and may_ask and (place := _choose(reply)):
        reply = send(place=place)
    if reply.error_code != FollowInstruction.Result.NONE:
        raise RunError(reply.message)
    if not reply.episode_id:
        print(reply.message)
        return
    print(f"Confidence: {reply.confidence:.0%}")
    print(f"Episode {reply.episode_id} has ended. {reply.message}".strip())


def _choose(reply: Any) -> str:
    """Ask which of the choices is meant, and return its place, or ''."""
    choices = {str(number): each for number, each in enumerate(reply.choices, 1)}
    for number, each in choices.items():
        print(f"{number}. ({each.x:.1f}, {each.y:.1f}): {each.score:.0%}")
    print("The robot is unsure. Which of these is it? [none] ", end="", flush=True)
    chosen = choices.get(sys.stdin.readline().strip())
    return str(chosen.place) if chosen else ""


def _print_waypoint(message: Any) -> None:
    waypoint = message.feedback.waypoint
    at, shares = (
        waypoint.pose.position,
        dict(zip(waypoint.actions, waypoint.probabilities, strict=True)),
    )
    move = "Stop at" if waypoint.stop else "Go to"
    how = (
        f"{len(waypoint.route)} places on"
        if waypoint.route[1:]
        else f"{shares[waypoint.action]:.0%}"
    )
    print(f"{waypoint.sequence}. {move} ({at.x:.1f}, {at.y:.1f}): {how}", flush=True)
