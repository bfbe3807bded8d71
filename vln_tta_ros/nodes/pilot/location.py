"""Publishing where the robot is, for programs that do not listen to TF."""

import math

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import TransformTree
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.pilot.settings import PilotSettings

_METRES, _RADIANS = 0.05, 0.05


class LocationPublisher:
    """Publishes `location` whenever the robot has moved a little."""

    def __init__(self, node: Node) -> None:
        self._node, self._publisher = node, topics.LOCATION.publisher(node)
        self._last = msg.Location(x=math.inf)

    def update(self, tree: TransformTree, settings: PilotSettings, building: str) -> None:
        if not tree.has(*(frames := (settings.map_frame, settings.base_frame))):
            return
        pose, last = tree.between(*frames), self._last
        (x, y), yaw = pose[:2, 3].tolist(), transforms.yaw_of(pose)
        has_moved = math.dist((x, y), (last.x, last.y)) > _METRES
        if has_moved or abs(wrap(yaw - last.yaw)) > _RADIANS or building != last.building:
            header = MESSAGES.header(self._node.get_clock().now().nanoseconds, settings.map_frame)
            self._last = msg.Location(header=header, building=building, x=x, y=y, yaw=yaw)
            self._publisher.publish(self._last)
