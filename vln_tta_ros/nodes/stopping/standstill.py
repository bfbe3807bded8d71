"""Telling from the odometry whether the robot stands still."""

import importlib.util
import math
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from nav_msgs.msg import Odometry
from rclpy.node import Node

from vln_tta_ros.nodes.common import topics

_STILL_SECONDS = 0.5
_STILL_METRES = 0.005
_STILL_RADIANS = 0.01
_FRESH_SECONDS = 1.0
_DEPTH = 100
_USUAL_BASES = ("base_link", "base_footprint")


@dataclass(frozen=True)
class OdometrySource:
    """Where the odometry is published. The fields are the pilot's settings of the same names."""

    odometry_topic: str = ""
    tf_topic: str = "tf"
    odom_frame: str = "odom"
    base_frame: str = "base_link"


class _Sample(NamedTuple):
    stamp: float
    position: tuple[float, float]
    yaw: float


class _Track:
    """One stream of poses, and how long it has stayed in one spot."""

    def __init__(self, first: _Sample) -> None:
        self._rest = first
        self.still_seconds = 0.0
        self.heard_at = time.monotonic()

    def add(self, sample: _Sample) -> None:
        rest = self._rest
        turn = sample.yaw - rest.yaw
        is_near = math.dist(sample.position, rest.position) <= _STILL_METRES
        is_aligned = math.cos(turn) >= math.cos(_STILL_RADIANS)
        if not (is_near and is_aligned and sample.stamp >= rest.stamp):  # also for a NaN
            self._rest = sample
        self.still_seconds = sample.stamp - self._rest.stamp
        self.heard_at = time.monotonic()


class Standstill:
    """Follows the odometry, on its topic and on TF, until `close`. Use it only from callbacks.

    It compares poses, because not every driver fills in the velocity.
    """

    def __init__(self, node: Node, source: OdometrySource) -> None:
        self._node = node
        self._source = source
        self._tracks: dict[str, _Track] = {}
        odometry = topics.Topic(source.odometry_topic or "odom", Odometry, _DEPTH, reliable=False)
        self._subscriptions = [odometry.subscribe(node, self._on_odometry)]
        # A computer that runs no pilot need not have TF's messages.
        if not source.odometry_topic and importlib.util.find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            tf = topics.Topic(source.tf_topic, TFMessage, _DEPTH, reliable=False)
            self._subscriptions.append(tf.subscribe(node, self._on_tf))

    @property
    def is_heard(self) -> bool:
        """Whether any odometry is coming."""
        return bool(self._fresh_tracks())

    @property
    def is_reached(self) -> bool:
        """Whether odometry is coming, and all of it shows the robot at rest."""
        tracks = self._fresh_tracks()
        return bool(tracks) and all(each.still_seconds >= _STILL_SECONDS for each in tracks)

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _fresh_tracks(self) -> list[_Track]:
        oldest = time.monotonic() - _FRESH_SECONDS
        return [each for each in self._tracks.values() if each.heard_at >= oldest]

    def _on_odometry(self, message: Odometry) -> None:
        pose = message.pose.pose
        self._add("", message.header, pose.position, pose.orientation)

    def _on_tf(self, message: Any) -> None:
        bases = (self._source.base_frame, *_USUAL_BASES)
        for link in message.transforms:
            parent = link.header.frame_id.lstrip("/")
            child = link.child_frame_id.lstrip("/")
            if parent == self._source.odom_frame and child in bases:
                self._add(child, link.header, link.transform.translation, link.transform.rotation)

    def _add(self, stream: str, header: Any, at: Any, turn: Any) -> None:
        stamp = header.stamp.sec + header.stamp.nanosec / 1e9
        sample = _Sample(stamp, (at.x, at.y), 2 * math.atan2(turn.z, turn.w))
        if stream in self._tracks:
            self._tracks[stream].add(sample)
        else:
            self._tracks[stream] = _Track(sample)
