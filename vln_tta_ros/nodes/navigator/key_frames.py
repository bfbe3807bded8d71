"""Remembering the key frames of a drive, on a thread of their own. The oldest are dropped."""

import logging
import threading
from collections import deque
from collections.abc import Callable

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.key_frame_messages import read_key_frame

_WAITING = 6
_CATCH_UP_SECONDS = 5.0
_log = logging.getLogger(__name__)


class KeyFrameSubscriber:
    """Subscribes while an agent with sight is in use."""

    def __init__(self, node: Node, floor: Callable[[], Floor | None]) -> None:
        self._node = node
        self._floor = floor
        self._agent: Agent | None = None
        self._subscription = None
        self._waiting = deque[msg.KeyFrame](maxlen=_WAITING)
        self._is_busy = False
        self._is_closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="key frames", daemon=True)
        self._thread.start()
        self.dropped = 0
        """How many the image model was too slow for."""

    def use(self, agent: Agent | None) -> None:
        """Give the key frames to this agent from now on."""
        self._agent = agent
        if agent and agent.finder.sight:
            agent.finder.sight.catch_up = self._catch_up
            if self._subscription is None:
                self._subscription = topics.KEY_FRAMES.subscribe(self._node, self._on_frame)

    def close(self) -> None:
        """Finish the present key frame, and drop the others."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _on_frame(self, message: msg.KeyFrame) -> None:
        with self._changed:
            self.dropped += len(self._waiting) == _WAITING
            self._waiting.append(message)
            self._changed.notify_all()

    def _catch_up(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._waiting or self._is_busy), _CATCH_UP_SECONDS)

    def _run(self) -> None:
        while message := self._next():
            self._remember(message)

    def _next(self) -> msg.KeyFrame | None:
        with self._changed:
            self._is_busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            self._is_busy = True
            return None if self._is_closed else self._waiting.popleft()

    def _remember(self, message: msg.KeyFrame) -> None:
        agent = self._agent
        if agent is None:
            return
        try:
            agent.remember(read_key_frame(message, self._floor()))
        except InputError as error:
            agent.warn_once(f"A key frame is dropped. {error}")
        except Exception:  # it must not end the later ones
            _log.exception("A key frame could not be remembered.")
