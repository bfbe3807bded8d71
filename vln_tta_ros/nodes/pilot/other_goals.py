"""Reading the goals on Nav2's actions that the pilot has not sent."""

from collections.abc import Callable, Iterable
from functools import partial

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.node import Node

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.stopping.brake import status_topic
from vln_tta_ros.nodes.stopping.moving_actions import FEEDBACK

_UNFINISHED = (*topics.ACTIVE_GOAL_STATES, GoalStatus.STATUS_CANCELING)


class OtherGoals:
    """Reads the status topics of actions. The pilot's own goals have a mark in their id."""

    def __init__(
        self, node: Node, actions: Iterable[str], on_status: Callable[[str, int, int], None]
    ) -> None:
        """`on_status` is given the action, and how many of its goals are new and are running."""
        self._node = node
        self._on_status = on_status
        self._states: dict[str, dict[bytes, int]] = {}
        self._marked: dict[str, set[bytes]] = {}
        self._servers_if_unfinished: dict[str, set[bytes]] = {}
        self._subscriptions = [
            status_topic(action).subscribe(node, partial(self._on_message, action))
            for action in actions
        ]

    def running(self, actions: Iterable[str]) -> str:
        """Return one of these actions that is running such a goal, or ''."""
        return self._find(actions, topics.ACTIVE_GOAL_STATES)

    def unfinished(self, actions: Iterable[str]) -> str:
        """Return one of these actions that is running or still cancelling such a goal, or ''."""
        return self._find(actions, _UNFINISHED)

    def pilots_goals(self, action: str) -> set[bytes]:
        """Return the ids of the running goals that do have the pilot's mark."""
        return self._marked.get(action, set())

    def has_other_clients(self, action: str) -> bool:
        """Return whether a node other than the pilot and Nav2's navigator could send it goals."""
        node = self._node
        servers = node.get_publishers_info_by_topic(
            node.resolve_topic_name(topics.NAVIGATE + FEEDBACK)
        )
        clients = node.get_subscriptions_info_by_topic(node.resolve_topic_name(action + FEEDBACK))
        others = {each.node_name for each in clients} - {node.get_name()}
        # A behaviour tree's clients are in helper nodes, whose names begin with their owner's.
        owners = tuple(each.node_name for each in servers)
        return not all(name.startswith(owners) for name in others)

    def close(self) -> None:
        """Stop listening."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _find(self, actions: Iterable[str], states: tuple[int, ...]) -> str:
        for action in actions:
            servers = self._servers_if_unfinished.get(action)
            # A server that has died never says that its goal is over.
            if not servers or servers.isdisjoint(self._servers(action)):
                continue
            if any(state in states for state in self._states[action].values()):
                return action
        return ""

    def _on_message(self, action: str, message: GoalStatusArray) -> None:
        states, marked = {}, set()
        for entry in message.status_list:
            goal_id = bytes(entry.goal_info.goal_id.uuid)
            if not goal_id.startswith(topics.GOAL_MARK):
                states[goal_id] = entry.status
            elif entry.status in topics.ACTIVE_GOAL_STATES:
                marked.add(goal_id)
        self._marked[action] = marked
        running = {
            goal_id for goal_id, state in states.items() if state in topics.ACTIVE_GOAL_STATES
        }
        # The first message is latched, and also lists goals that ended long ago.
        new = states.keys() - self._states[action].keys() if action in self._states else running
        self._states[action] = states
        is_unfinished = any(state in _UNFINISHED for state in states.values())
        self._servers_if_unfinished[action] = self._servers(action) if is_unfinished else set()
        self._on_status(action, len(new), len(running))

    def _servers(self, action: str) -> set[bytes]:
        return topics.publishers(self._node, status_topic(action).name)
