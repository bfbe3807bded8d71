"""The pilot's reports: a typed status for programs, and notices for people."""

import logging
import threading
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from vln_tta_ros.core.codes import Code, read_code
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.msg import Episode, PilotStatus
from vln_tta_ros.nodes.common import topics

_log = logging.getLogger(__name__)


class Status:
    """Publishes `pilot/status` whenever it changes, and `pilot/notice`. Any thread may call it."""

    def __init__(self, node: Node) -> None:
        self._node, self._lock = node, threading.RLock()
        self._statuses, self._notices = topics.STATUS.publisher(node), topics.NOTICE.publisher(node)
        self._fields: dict[str, Any] = {}
        self._published: dict[str, object] = {}
        self._activity, self._is_active, self._is_paused = PilotStatus.IDLE, False, False
        topics.EPISODE_END.subscribe(node, self._on_episode_end)
        self.update()

    def notify(self, text: str) -> None:
        _log.info(text)
        self._notices.publish(String(data=text))

    def set_mode(self, is_active: bool, is_paused: bool) -> None:
        self._is_active, self._is_paused = is_active, is_paused
        self.update()

    def begin(self, episode_id: str) -> None:
        with self._lock:
            self._fields |= {"episode_id": episode_id, "ended": False, "recoveries": 0}
            self.update(PilotStatus.LOOKING, reason=PilotStatus.NONE, message="")

    def end(self, episode_id: str, code: Code, message: str) -> bool:
        """Report an episode's end, or return False if it has one: the first reason holds."""
        with self._lock:
            if self.has_ended(episode_id):
                return False
            self.update(episode_id=episode_id, ended=True, reason=int(code), message=message)
            return True

    def has_ended(self, episode_id: str) -> bool:
        return bool(self._fields.get("ended")) and self._fields["episode_id"] == episode_id

    def check_is_open(self, episode_id: str) -> None:
        """Raise `Cancelled`, with the first reason, if the episode has ended."""
        with self._lock:
            if self.has_ended(episode_id):
                code = Code(self._fields["reason"]) or Code.CANCELLED
                raise Cancelled(self._fields["message"] or "The episode has ended.", code)

    def update(self, activity: int | None = None, **fields: object) -> None:
        with self._lock:
            self._activity = self._activity if activity is None else activity
            self._fields |= fields
            if (current := {**self._fields, "state": self._state()}) != self._published:
                self._published, stamp = current, self._node.get_clock().now().to_msg()
                self._statuses.publish(PilotStatus(stamp=stamp, **current))

    def _state(self) -> int:
        if not self._is_active:
            return int(PilotStatus.INACTIVE)
        if self._is_paused:
            return int(PilotStatus.PAUSED)
        return int(PilotStatus.IDLE if self._fields.get("ended") else self._activity)

    def _on_episode_end(self, episode: Episode) -> None:
        with self._lock:
            if episode.episode_id == self._fields.get("episode_id"):
                self.end(episode.episode_id, read_code(episode.error_code), episode.message)
