"""Cancelling the goals of all actions that move the robot."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.task import Future

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.stopping.moving_actions import CANCEL, STATUS, find_moving_actions

_SEARCH_SECONDS = 0.1
_REPEAT_SECONDS = 0.25  # a server drops its reply to a client that it has not discovered yet
_ANSWER_SECONDS = 1.5  # a killed server stays in the graph, and never answers


def status_topic(action: str) -> topics.Topic:
    """Return the topic on which an action's server lists its goals."""
    return topics.Topic(action + STATUS, GoalStatusArray, latched=True)


def active_goals(message: GoalStatusArray) -> list[GoalInfo]:
    """Return the goals of a status message that have neither ended nor been cancelled."""
    return [
        each.goal_info for each in message.status_list if each.status in topics.ACTIVE_GOAL_STATES
    ]


@dataclass
class _Cancel:
    """The requests that one stop has made of one action's server."""

    replies: list[Future] = field(default_factory=list)
    first_at: float = math.inf
    last_at: float = -math.inf

    @property
    def is_answered(self) -> bool:
        return any(each.done() for each in self.replies)

    @property
    def is_awaited(self) -> bool:
        is_recent = time.monotonic() - self.first_at < _ANSWER_SECONDS
        return bool(self.replies) and is_recent and not self.is_answered


class Brake:
    """Cancels every moving goal, whoever sent it. Use it only from callbacks.

    Call `apply`, then `hold` repeatedly, and `release` at the end. A server that has answered is
    asked no more, so that a goal which is given after the stop may run.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}
        self._cancels: dict[str, _Cancel] = {}
        self._subscriptions: dict[str, Any] = {}
        self._has_goal: dict[str, bool] = {}
        self._searched_at = -math.inf

    def client(self, action: str) -> Any:
        """Return the client of an action's cancel service. It is kept, and so stays connected."""
        if action not in self._clients:
            self._clients[action] = self._node.create_client(CancelGoal, action + CANCEL)
        return self._clients[action]

    def apply(self) -> None:
        """Cancel all goals now."""
        # A silent server's time keeps running, or a repeated stop would wait for it for ever.
        silent = {
            action: _Cancel(first_at=cancel.first_at)
            for action, cancel in self._cancels.items()
            if not cancel.is_answered
        }
        self._forget_cancels()
        self._cancels = silent
        self._searched_at = -math.inf
        self.hold()

    def hold(self) -> None:
        """Cancel on the servers that have not answered yet, or have only now been discovered."""
        if time.monotonic() - self._searched_at >= _SEARCH_SECONDS:
            self._searched_at = time.monotonic()
            for action in find_moving_actions(self._node):
                self._cancel(action)
        for action in self._clients:
            self._cancel(action)
        for action in self._clients.keys() - self._subscriptions.keys():
            self._watch(action)

    def release(self) -> None:
        """Stop cancelling and watching."""
        self._forget_cancels()
        for subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)
        self._subscriptions = {}
        self._has_goal = {}

    def unfinished(self) -> list[str]:
        """Return the actions that still run a goal, or whose answer is still to come."""
        return [
            action
            for action, cancel in self._cancels.items()
            if self._has_goal.get(action) or cancel.is_awaited
        ]

    def _cancel(self, action: str) -> None:
        cancel = self._cancels.setdefault(action, _Cancel())
        client = self.client(action)
        now = time.monotonic()
        is_due = not cancel.is_answered and now - cancel.last_at >= _REPEAT_SECONDS
        if is_due and client.service_is_ready():
            cancel.replies.append(client.call_async(CancelGoal.Request()))  # empty means all goals
            cancel.first_at = min(cancel.first_at, now)
            cancel.last_at = now

    def _watch(self, action: str) -> None:
        def on_status(message: GoalStatusArray) -> None:
            self._has_goal[action] = bool(active_goals(message))

        # Anew for each stop, or the last words of a dead server would count for ever.
        self._subscriptions[action] = status_topic(action).subscribe(self._node, on_status)

    def _forget_cancels(self) -> None:
        for action, cancel in self._cancels.items():
            for reply in cancel.replies:
                if not reply.done():
                    self._clients[action].remove_pending_request(reply)
        self._cancels = {}
