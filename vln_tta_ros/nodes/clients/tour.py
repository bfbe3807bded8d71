"""The ROS side of `tour`: asking for one, and printing its progress."""

from typing import Any

from rclpy.node import Node

from vln_tta_ros.action import Tour
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.clients.notices import Approvals, show_notices
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.discovery import DISCOVERY_SECONDS


def tour(node: Node, seconds: float, **goal: Any) -> None:
    """Run a tour with these fields of its goal, and raise unless it finishes. Ctrl-C cancels."""
    shown = ""

    def on_feedback(message: Any) -> None:
        nonlocal shown
        now = message.feedback
        if (line := f"{now.visited} of {now.visited + now.left} places") != shown:
            shown, skipped = line, f", {now.skipped} skipped" if now.skipped else ""
            print(f"{line}{skipped}, {now.seen:.0%} seen{_time_left(now.seconds_left)}", flush=True)

    show_notices(node)
    approvals = Approvals(node)
    approvals.watch(has_begun=False)  # an undocking comes before any feedback
    client = NavigatorClient(node, approvals.poll)
    client.connect(seconds, client.serves_all)
    # Or the pilot's first question would be missed. Other bodies ask none.
    client.wait(lambda: topics.STATUS.has_publisher(node), min(seconds, DISCOVERY_SECONDS))
    with client.cancelling_on_interrupt():
        client.send_tour(Tour.Goal(**goal), on_feedback)
        result = client.result()
    for each in result.skipped:
        print(f"Skipped ({each.position.x:.1f}, {each.position.y:.1f}): the way there is blocked.")
    print(f"The tour has stored {result.visited} places, in {result.metres:.0f} m.")
    if result.error_code != Code.NONE:
        raise RunError(f"{result.error_msg} 'vln-tta tour' carries on from there.")
    if result.skipped:
        print("Clear the way, and 'vln-tta tour' visits the skipped places.")
    elif not result.visited:
        print("Every place within reach is remembered already. --renew looks at them again.")


def _time_left(seconds: float) -> str:
    if not seconds:
        return ""
    return (
        f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {seconds:.0f} s left"
    )
