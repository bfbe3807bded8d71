"""Letting an idle node read its sensors a few times a second, and not at each message.

rclpy builds its wait set anew, twice, for each callback. That costs far more than the callbacks.
"""

import math
import time
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, CameraInfo, CompressedImage, Image, LaserScan, PointCloud2
from tf2_msgs.msg import TFMessage

from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.stopping.answer import STANDSTILL_SECONDS

_STREAMS = (
    Clock,  # first, so that nothing seems to come from the future
    TFMessage,
    Odometry,
    CameraInfo,
    Image,
    CompressedImage,
    LaserScan,
    PointCloud2,
    BatteryState,
)
_POLL_SECONDS = 1 / 3
_MIN_TIMER_SECONDS = 0.5  # a quicker timer needs its own wake-ups
_AWAKE_SECONDS = STANDSTILL_SECONDS + 1  # so that a whole stop sees the odometry at once


class Dozer(ReentrantCallbackGroup):
    """While a node is idle, keeps its sensors and slow timers from waking it, and polls them.

    No message is lost that the subscription's queue can hold. Requests, services, actions and
    all other topics are served at once, as ever.
    """

    def __init__(self, node: Node, is_busy: Callable[[], object]) -> None:
        """The node stays awake while it `is_busy`, and for some seconds after `wake`."""
        super().__init__()
        self._node = node
        self._is_busy = is_busy
        self._awake_until = -math.inf
        every(node, _POLL_SECONDS, self._poll)

    def wake(self) -> None:
        """Serve each message as it comes: at once if a callback calls this, or else soon."""
        self._awake_until = time.monotonic() + _AWAKE_SECONDS

    def can_execute(self, entity: Any) -> bool:
        """Return whether the executor should wait for the entities of this group."""
        return time.monotonic() < self._awake_until

    def _poll(self) -> None:
        if self._is_busy():
            self.wake()
        if self.can_execute(None):
            return
        streams = [each for each in self._node.subscriptions if each.msg_type in _STREAMS]
        for subscription in sorted(streams, key=lambda each: _STREAMS.index(each.msg_type)):
            # Waiting for its QoS events alone would also end at each message, without taking it.
            for entity in (subscription, *subscription.event_handlers):
                self._adopt(entity)
            _drain(subscription)
        for timer in list(self._node.timers):
            # An earlier timer's callback may have destroyed this one.
            if timer in self._node.timers and timer.timer_period_ns >= _MIN_TIMER_SECONDS * 1e9:
                self._adopt(timer)
                _call_if_due(timer)

    def _adopt(self, entity: Any) -> None:
        if entity.callback_group is not self:
            entity.callback_group = self
            self.add_entity(entity)


def _drain(subscription: Any) -> None:
    """Call back with each message that waits, as the executor does with one."""
    for _ in range(subscription.qos_profile.depth):
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            return
        subscription.callback(taken[0])


def _call_if_due(timer: Any) -> None:
    if timer.is_ready():
        with timer.handle:
            timer.handle.call_timer()
        timer.callback()
