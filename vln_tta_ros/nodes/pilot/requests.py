"""The pilot's subscriptions to the navigator: requests, cancellations and the heartbeat."""

import math
import time
from collections import deque
from collections.abc import Callable

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core.decision import BodyRequest
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.nodes.common import topics

_REMEMBERED_ENDS = 100


class Requests:
    """A queue of the navigator's requests. The worker calls `take`, and `check` as it works."""

    def __init__(self, node: Node, notify: Callable[[], None]) -> None:
        self._node, self._notify = node, notify
        self._waiting: deque[msg.LookRequest | msg.Waypoint] = deque()
        self._ended: deque[str] = deque(maxlen=_REMEMBERED_ENDS)
        self._newest_look, self._heartbeat = "", math.inf
        self._interruption: tuple[str | None, str] = None, ""  # an episode's id, and the reason
        self.current: BodyRequest | None = None
        topics.LOOK.subscribe(node, self._on_look)
        topics.WAYPOINT.subscribe(node, self._on_request)
        topics.EPISODE_END.subscribe(node, lambda message: self._on_end(message.episode_id))
        topics.HALT.subscribe(node, lambda message: self._on_end(message.data))
        topics.HEARTBEAT.subscribe(node, self._on_heartbeat)

    def take(self) -> msg.LookRequest | msg.Waypoint | None:
        """Return the next request. Late, repeated, foreign and unchecked ones are dropped."""
        while self._waiting:
            message, last = self._waiting.popleft(), self.current
            if message.episode_id in self._ended:
                continue
            if isinstance(message, msg.LookRequest):
                if last is None or last.episode_id != message.episode_id:
                    return message
            elif not message.unchecked and (
                last is None  # of an episode from before a restart, which must be ended
                or (message.episode_id, message.sequence) == (last.episode_id, last.sequence + 1)
            ):
                return message
        return None

    def is_over(self) -> bool:
        return self.current is not None and self.current.episode_id in self._ended

    def close(self) -> None:
        if self.current is not None:
            self._ended.append(self.current.episode_id)
        self.current = None

    def interrupt(self, reason: str) -> None:
        """Make `check` end the newest episode, even if the worker has not taken it up yet."""
        if self._interruption[0] != self._newest_look:
            self._interruption = self._newest_look, reason
        self._notify()

    def check(self, navigator_timeout: float) -> None:
        assert self.current is not None
        if self._interruption[0] == self.current.episode_id:
            raise Cancelled(self._interruption[1])
        if self.is_over():
            raise Cancelled("The navigator has ended the episode.")
        if self._newest_look != self.current.episode_id:
            raise Cancelled("A new episode has begun.")
        silent = time.monotonic() - self._heartbeat > navigator_timeout
        if silent or not topics.WAYPOINT.has_publisher(self._node):
            raise Cancelled("The navigator is silent.")

    def _on_look(self, message: msg.LookRequest) -> None:
        if message.episode_id not in self._ended:
            # Until a heartbeat comes, only the graph tells: other navigators may send none.
            self._newest_look = message.episode_id
            self._heartbeat = math.inf if self._heartbeat == math.inf else time.monotonic()
            self._on_request(message)

    def _on_request(self, message: msg.LookRequest | msg.Waypoint) -> None:
        self._waiting.append(message)
        self._notify()

    def _on_end(self, episode_id: str) -> None:
        self._ended.append(episode_id)
        self._notify()

    def _on_heartbeat(self, message: object) -> None:
        self._heartbeat = time.monotonic()
