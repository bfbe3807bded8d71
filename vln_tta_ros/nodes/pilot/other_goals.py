"""Noticing goals that someone else has given to Nav2."""

from collections.abc import Callable
from functools import partial

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.node import Node

from vln_tta_ros.nodes.common import topics

ERRANDS = (
    topics.NAVIGATE,
    "navigate_through_poses",
    "follow_waypoints",
    "follow_gps_waypoints",
    topics.DOCK,
    "undock_robot",
    "assisted_teleop",
)
"""Nav2's actions whose goals come only from outside."""
MOVES = (topics.SPIN, "backup", "drive_on_heading", "follow_path")
"""Actions that Nav2's behaviour tree also calls itself, while it runs the pilot's goal."""
_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)


class OtherGoals:
    """Reads the status topics of Nav2's actions. The pilot's own goals have a mark in their id."""

    def __init__(self, node: Node, notify: Callable[[], None]) -> None:
        self._node, self._notify = node, notify
        self.new_errand = ""
        """The action of an errand that has begun since this was cleared, even if it is over."""
        self._known: dict[str, set[bytes]] = {}
        self._servers_if_active: dict[str, set[bytes]] = {}
        self._subscriptions = [
            _status_topic(action).subscribe(node, partial(self._on_status, action))
            for action in (*ERRANDS, *MOVES)
        ]

    def active(self, actions: tuple[str, ...]) -> str:
        """Return one of these actions that is running someone else's goal, or ''."""
        for action in actions:
            # A server that has died never says that its goal is over.
            if (servers := self._servers_if_active.get(action)) and servers & self._servers(action):
                return action
        return ""

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _on_status(self, action: str, message: GoalStatusArray) -> None:
        states = {
            goal_id: each.status
            for each in message.status_list
            if not (goal_id := bytes(each.goal_info.goal_id.uuid)).startswith(topics.GOAL_MARK)
        }
        active = {goal_id for goal_id, status in states.items() if status in _ACTIVE}
        # The first message is latched, and also lists goals that ended long ago.
        new = states.keys() - self._known[action] if action in self._known else active
        self._known[action] = set(states)
        self._servers_if_active[action] = self._servers(action) if active else set()
        if new and action in ERRANDS:
            self.new_errand = action
        self._notify()

    def _servers(self, action: str) -> set[bytes]:
        return topics.publishers(self._node, _status_topic(action).name)


def _status_topic(action: str) -> topics.Topic:
    return topics.Topic(f"{action}/_action/status", GoalStatusArray, latched=True)
