"""A subscription that keeps only a sensor's newest message."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from vln_tta_ros.nodes.common.process import every

_MATCH_SECONDS = 0.5


class LatestMessage:
    """Subscribes with its publishers' type, reliability and durability.

    Best effort alone would lose large frames, and reliable alone would miss most sensors.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kinds: Sequence[Any],
        notify: Callable[[], None],
        depth: int = 1,
    ) -> None:
        """`notify` is called after each message. With a larger `depth`, it misses none."""
        self._node, self._notify, self._depth = node, notify, depth
        self.topic = str(node.resolve_topic_name(topic))
        self.kinds = {
            f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}": kind for kind in kinds
        }
        self.heard = -math.inf
        """When the last one came, on the node's clock."""
        self.subscribed_as: tuple[str, bool, bool] | None = None
        """Its type, and whether it is reliable and latched."""
        self._subscription: Any = None
        self._lock = threading.Lock()
        self._decoding = threading.Lock()
        self._raw: tuple[bytes, Any] | None = None
        self._message: Any = None
        self.timer = every(node, _MATCH_SECONDS, self._match)

    @property
    def message(self) -> Any:
        """The newest message, or None. It is decoded on demand, as most frames are never used."""
        with self._decoding:  # or a slow thread could put an older one in a newer one's place
            with self._lock:
                raw, self._raw = self._raw, None
            if raw is not None:
                self._message = deserialize_message(*raw)
            return self._message

    def publishers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.topic))

    def close(self) -> None:
        self._node.destroy_timer(self.timer)
        self._unsubscribe()

    def _unsubscribe(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)

    def _match(self) -> None:
        if not (
            publishers := [each for each in self.publishers() if each.topic_type in self.kinds]
        ):
            return
        qualities = [each.qos_profile for each in publishers]
        reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in qualities)
        latched = all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in qualities)
        if self.subscribed_as != (subscribed_as := (publishers[0].topic_type, reliable, latched)):
            self._unsubscribe()
            quality = QoSProfile(
                depth=self._depth,
                reliability=ReliabilityPolicy.RELIABLE
                if reliable
                else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL
                if latched
                else DurabilityPolicy.VOLATILE,
            )
            kind, self.subscribed_as = self.kinds[subscribed_as[0]], subscribed_as
            self._subscription = self._node.create_subscription(
                kind, self.topic, lambda data: self._on_message(data, kind), quality, raw=True
            )

    def _on_message(self, data: bytes, kind: Any) -> None:
        with self._lock:
            self._raw = data, kind
        self.heard = self._node.get_clock().now().nanoseconds / 1e9
        self._notify()
