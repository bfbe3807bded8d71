"""Noticing that a person steers the robot, with a joystick or a keyboard."""

import math
import re
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.subscription import Subscription

from vln_tta_ros.nodes.common.process import every

_KINDS = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
_TELEOP_NODE = re.compile(r"teleop|joy|keyboard|gamepad|rqt|_ros2cli")
_NAV2_NODE = re.compile(
    r"(controller|behavior|docking|following)_server|velocity_smoother|collision_monitor|_mux"
)
_BASE_TOPIC = "cmd_vel"  # whatever drives the robot may publish there
_HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")  # Humble's callbacks get none

_MATCH_SECONDS = 0.5
_MIN_SPEED = 0.01  # in m/s or rad/s; a stick at rest may be this far off its centre
_HELD_SECONDS = 0.5  # a command this recent still counts when an episode begins
# Nav2's own servers overlap for less than this, when one hands over to the next.
_OVERLAP_SECONDS = 1.0
_MAX_GAP_SECONDS = 0.6


class Teleop:
    """Watches the topics of teleoperation. Zeros do not count, and neither does Nav2's output."""

    def __init__(
        self,
        node: Node,
        topic_names: list[str],
        is_nav2_quiet: Callable[[], bool],
        notify: Callable[[], None],
    ) -> None:
        self._node = node
        self._notify = notify
        self.topic = ""
        """Where someone has steered since `forget`, or ''."""
        self._steered_at = -math.inf
        self._topics = [
            _VelocityTopic(node, name, is_nav2_quiet, self._on_steering) for name in topic_names
        ]
        self._timer = every(node, _MATCH_SECONDS, self._match)

    def forget(self) -> None:
        """Forget any steering that is over."""
        if time.monotonic() - self._steered_at > _HELD_SECONDS:
            self.topic = ""

    def close(self) -> None:
        """Stop listening."""
        self._node.destroy_timer(self._timer)
        for each in self._topics:
            each.close()

    def _match(self) -> None:
        for each in self._topics:
            each.match()

    def _on_steering(self, name: str) -> None:
        self._steered_at = time.monotonic()
        self.topic = name
        self._notify()


class _VelocityTopic:
    """One topic of velocities, which a person may have to share with Nav2.

    A message does not name its publisher. On a shared topic it is a person's only if Nav2 is quiet,
    or if two publishers keep sending at once.
    """

    def __init__(
        self,
        node: Node,
        name: str,
        is_nav2_quiet: Callable[[], bool],
        on_steering: Callable[[str], None],
    ) -> None:
        self._node = node
        self._name = name
        self._resolved = node.resolve_topic_name(name)
        self._is_nav2_quiet = is_nav2_quiet
        self._on_steering = on_steering
        self._is_shared = True
        self._kind: Any = None
        self._subscription: Subscription | None = None
        self._last_number = 0
        self._overlap: deque[float] = deque()

    def match(self) -> None:
        """Subscribe with the type that a person publishes, if there is such a publisher."""
        everyone = self._node.get_publishers_info_by_topic(self._resolved)
        people = [each for each in everyone if self._is_person(each.node_name)]
        kinds = [_KINDS[each.topic_type] for each in people if each.topic_type in _KINDS]
        self._is_shared = len(people) < len(everyone)
        # The subscription stays when a person leaves, as their last message may be on its way.
        if not kinds or self._kind in kinds:
            return
        self.close()
        self._kind = kinds[0]
        callback = self._on_numbered if _HAS_MESSAGE_INFO else self._on_unnumbered
        self._subscription = self._node.create_subscription(
            self._kind, self._name, callback, qos_profile_sensor_data
        )

    def close(self) -> None:
        """Stop listening."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _is_person(self, node_name: str) -> bool:
        if _NAV2_NODE.search(node_name):
            return False
        is_base_topic = self._resolved.rpartition("/")[2] == _BASE_TOPIC
        return not is_base_topic or bool(_TELEOP_NODE.search(node_name))

    def _on_unnumbered(self, message: Any) -> None:
        self._on_numbered(message, {})

    def _on_numbered(self, message: Any, info: dict[str, Any]) -> None:
        if not _moves(getattr(message, "twist", message)):
            return
        has_two_drivers = self._has_two_drivers(info.get("publication_sequence_number") or 0)
        if has_two_drivers or self._is_persons_alone():
            self._on_steering(self._name)

    def _is_persons_alone(self) -> bool:
        if self._is_shared:
            return self._is_nav2_quiet()
        everyone = self._node.get_publishers_info_by_topic(self._resolved)  # Nav2 may just be up
        return all(self._is_person(each.node_name) for each in everyone)

    def _has_two_drivers(self, number: int) -> bool:
        """Return whether the numbers keep falling. Each publisher numbers its own messages."""
        has_fallen = 0 < number <= self._last_number
        self._last_number = number
        if not has_fallen:
            return False
        now = time.monotonic()
        if self._overlap and now - self._overlap[-1] > _MAX_GAP_SECONDS:
            self._overlap.clear()
        self._overlap.append(now)
        return now - self._overlap[0] > _OVERLAP_SECONDS


def _moves(twist: Twist) -> bool:
    speeds = (twist.linear.x, twist.linear.y, twist.angular.z)
    return any(abs(speed) > _MIN_SPEED for speed in speeds)
