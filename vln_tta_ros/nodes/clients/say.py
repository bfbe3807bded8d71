"""The ROS side of `say`: sending a request, and printing each decision and the reply."""

import sys
from typing import Any

from rclpy.node import Node

from vln_tta_ros.action import Errand
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import MOVING_KINDS
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.clients.notices import Approvals, is_yes, show_notices


def say(node: Node, text: str, seconds: float, may_ask: bool) -> None:
    """Send a request, and raise unless it is carried out or answered. Ctrl-C cancels."""
    show_notices(node)
    approvals = Approvals(node)
    client = NavigatorClient(node, approvals.poll)
    client.connect(seconds, client.serves_all)

    def on_waypoint(message: Any) -> None:
        _print_waypoint(message)
        approvals.watch(has_begun=True)

    def send(**fields: Any) -> Any:
        with client.cancelling_on_interrupt():
            client.send_errand(Errand.Goal(**fields), on_waypoint)
            return client.result().reply

    reply = send(text=text, may_ask=may_ask)
    while True:
        if reply.picture.data and reply.kind == "goal":
            print(f"To see what it saw: vln-tta episodes show {reply.episode_id} --pictures DIR")
        if reply.unknown_words:
            print(f"The robot does not know these words: {', '.join(reply.unknown_words)}.")
        if reply.error_code in (Code.NEEDS_CONFIRMATION, Code.UNCONFIRMED):
            _confirm(reply.message, may_ask)
            reply = send(text="yes", confirms=reply.text, may_ask=may_ask)
        elif reply.error_code == Code.UNSURE and may_ask and (place := _choose(reply)):
            reply = send(text=reply.text, place=place)
        else:
            break
    _print_result(reply)


def _confirm(question: str, may_ask: bool) -> None:
    if not may_ask:
        raise RunError(f"{question} To confirm, run 'vln-tta say yes'.")
    print(f"{question} [y/N] ", end="", flush=True)
    if not is_yes(sys.stdin.readline()):
        raise RunError("It was not confirmed, so nothing more is done.")


def _print_result(reply: Any) -> None:
    if reply.error_code != Code.NONE:
        raise RunError(reply.message)
    if reply.kind not in MOVING_KINDS:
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
    if message.feedback.kind not in MOVING_KINDS:
        return
    if waypoint.dock or waypoint.undock:
        print(f"{waypoint.sequence}. {'Dock' if waypoint.dock else 'Undock'}", flush=True)
        return
    at = waypoint.pose.position
    move = "Stop at" if waypoint.stop else "Go to"
    if len(waypoint.route) > 1:
        how = f"{len(waypoint.route)} places on"
    else:
        how = f"{waypoint.probabilities[waypoint.actions.index(waypoint.action)]:.0%}"
    print(f"{waypoint.sequence}. {move} ({at.x:.1f}, {at.y:.1f}): {how}", flush=True)
