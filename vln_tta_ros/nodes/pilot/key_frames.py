"""Publishing the key frames of a drive, on a thread of their own so that no drive waits."""

import logging
import threading
from collections.abc import Callable, Sequence

from rclpy.node import Node

from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.key_frame_messages import key_frame_message

_LEAST_SECONDS = 0.1  # between two tries
_log = logging.getLogger(__name__)


class KeyFramePublisher:
    """Asks for key frames after the robot has moved, while a navigator listens."""

    def __init__(self, node: Node) -> None:
        self._publisher = topics.KEY_FRAMES.publisher(node)
        self._has_moved = threading.Event()

    def note_move(self) -> None:
        """Wake the thread."""
        self._has_moved.set()

    def run(
        self,
        take: Callable[[], Sequence[KeyFrame]],
        map_frame: Callable[[], str],
        stopping: threading.Event,
    ) -> None:
        """Publish what `take` gives, until `stopping` is set and a move is noted."""
        while self._has_moved.wait():
            self._has_moved.clear()  # first, or it could undo the wake-up that follows `stopping`
            if stopping.is_set():
                return
            try:
                for frame in take() if self._publisher.get_subscription_count() else ():
                    self._publisher.publish(key_frame_message(frame, map_frame()))
            except Exception:  # a lost key frame must not end the later ones
                _log.exception("A key frame could not be taken.")
            stopping.wait(_LEAST_SECONDS)
