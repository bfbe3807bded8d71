"""The names, types and qualities of service that the nodes agree on. All names are relative."""

from collections.abc import Callable
from typing import Any, NamedTuple

from action_msgs.msg import GoalStatus
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from std_msgs.msg import Empty, String

import vln_tta_ros.msg as msg

try:
    import rclpy.event_handler as events
except ImportError:  # Humble
    import rclpy.qos_event as events

FOLLOW_INSTRUCTION = "follow_instruction"
TOUR, ERRAND, WHERE, NAME_PLACE = "tour", "errand", "where", "name_place"
RENAME_PLACE, LIST_PLACES, LIST_EPISODES = "rename_place", "list_places", "list_episodes"
GET_EVIDENCE = "get_evidence"
GOAL_STATUS = f"{FOLLOW_INSTRUCTION}/_action/status"
FEEDBACK, APPROVE = "feedback", "pilot/approve"
STOP, PAUSE, RESUME = "stop", "pause", "resume"
NAVIGATE, SPIN, DOCK = "navigate_to_pose", "spin", "dock_robot"
GOAL_MARK = b"vlnt"
"""The pilot's goal ids begin with this, so that the watchdog can tell them from others."""
STOPPED_BY_OPERATOR = "The operator has stopped the robot."
AWAITING_APPROVAL = "A waypoint awaits approval."


def publishers(node: Node, name: str) -> set[bytes]:
    """Return the ids of a topic's publishers. They differ after a node restarts."""
    found = node.get_publishers_info_by_topic(node.resolve_topic_name(name))
    return {bytes(each.endpoint_gid) for each in found}


class Topic(NamedTuple):
    """A topic's name, message type and quality of service."""

    name: str
    kind: Any
    depth: int = 10
    """How many messages may wait. 0 keeps all."""
    latched: bool = False
    reliable: bool = True

    def publisher(self, node: Node) -> Publisher:
        # rclpy's handlers of mismatched QoS slow down every message. The other end warns too.
        quiet = events.PublisherEventCallbacks(use_default_callbacks=False)
        return node.create_publisher(self.kind, self.name, self._quality(), event_callbacks=quiet)

    def subscribe(
        self, node: Node, callback: Callable[[Any], object], raw: bool = False
    ) -> Subscription:
        quiet = events.SubscriptionEventCallbacks(use_default_callbacks=False)
        return node.create_subscription(
            self.kind, self.name, callback, self._quality(), event_callbacks=quiet, raw=raw
        )

    def resolved(self, node: Node) -> str:
        return str(node.resolve_topic_name(self.name))

    def has_publisher(self, node: Node) -> bool:
        return bool(node.count_publishers(self.resolved(node)))

    def _quality(self) -> QoSProfile:
        durability = DurabilityPolicy.TRANSIENT_LOCAL if self.latched else DurabilityPolicy.VOLATILE
        delivery = ReliabilityPolicy.RELIABLE if self.reliable else ReliabilityPolicy.BEST_EFFORT
        history = HistoryPolicy.KEEP_LAST if self.depth else HistoryPolicy.KEEP_ALL
        return QoSProfile(
            history=history, depth=self.depth, durability=durability, reliability=delivery
        )


# Nothing that could start a motion is latched.
INSTRUCTION = Topic("instruction", String, depth=0)  # a stop must not fall out of the queue
LOOK = Topic("look", msg.LookRequest)
WAYPOINT = Topic("waypoint", msg.Waypoint)
OBSERVATION = Topic("observation", msg.Observation)
ROADMAP = Topic("roadmap", msg.Roadmap, depth=1, latched=True)
KEY_FRAMES = Topic("key_frames", msg.KeyFrame, depth=6)
LOCATION = Topic("location", msg.Location, depth=1, latched=True)
REPLY = Topic("reply", msg.Reply, depth=1, latched=True)
REQUEST = Topic("request", msg.Reply, depth=1, latched=True)
CAPTIONS = Topic("captions", msg.ViewFeatures, depth=1)
EPISODE_END = Topic("episode_end", msg.Episode)
HALT = Topic("halt", String)
CANCEL = Topic("cancel_instruction", String)
STATUS = Topic("pilot/status", msg.PilotStatus, depth=1, latched=True)
NOTICE = Topic("pilot/notice", String)
WEIGHTS = Topic("weights", msg.Weights, depth=1, latched=True)
ACKNOWLEDGEMENT = Topic("acknowledgement", msg.Acknowledgement, depth=100, latched=True)
# On a reliable topic, one lost beat would hold up the later ones.
HEARTBEAT = Topic("heartbeat", Empty, depth=1, reliable=False)
PILOT_HEARTBEAT = Topic("pilot/heartbeat", String, depth=1, reliable=False)


ACTIVE_GOAL_STATES = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
"""The states of an action's goal that has neither ended nor been cancelled."""
