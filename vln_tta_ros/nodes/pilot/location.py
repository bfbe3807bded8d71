"""Publishing where the robot is, for programs that do not listen to TF."""

import math
import threading

from rclpy.node import Node

import vln_tta_ros.msg as msg
from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import TransformTree
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.settings import PilotSettings

_MIN_MOVE_METRES = 0.05
_MIN_TURN_RADIANS = 0.05
_REPEAT_SECONDS = 0.5


class LocationPublisher:
    """Publishes `location` when the robot has moved a little, and twice a second in any case.

    It is silent while the odometry or the localisation is older than `sensor_timeout`.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = topics.LOCATION.publisher(node)
        self._lock = threading.Lock()
        self._source: tuple[TransformTree, PilotSettings, str] | None = None
        self._last = msg.Location(x=math.inf)
        # On a timer, because the caller of `update` may be busy for seconds.
        every(node, _REPEAT_SECONDS, lambda: self._publish(only_news=False))

    def update(self, tree: TransformTree, settings: PilotSettings, building: str) -> bool:
        """Take the pose from this tree from now on. If it has changed, publish it, and say so."""
        self._source = (tree, settings, building)
        return self._publish(only_news=True)

    def _publish(self, only_news: bool) -> bool:
        with self._lock:  # so that the two threads publish in the order of their stamps
            location = self._fresh_location(*self._source) if self._source else None
            if location is None or (only_news and not _differ(location, self._last)):
                return False
            self._last = location
            self._publisher.publish(location)
            return True

    def _fresh_location(
        self, tree: TransformTree, settings: PilotSettings, building: str
    ) -> msg.Location | None:
        """Return the robot's location with its own stamp, or None if it is unknown or stale."""
        now = self._node.get_clock().now().nanoseconds / 1e9
        frames = (settings.map_frame, settings.base_frame)
        age = now - min(tree.newest_stamp(*frames), tree.last_heard(*frames))
        stamp = tree.newest_stamp(settings.odom_frame, settings.base_frame)
        if stamp == math.inf:  # a static pose holds for all time
            stamp = now
        if age > settings.sensor_timeout or stamp - now > settings.sensor_timeout:
            return None
        try:
            pose = map_pose(tree, settings, stamp)
        except SensorError:
            return None
        return msg.Location(
            header=MESSAGES.header(round(stamp * 1e9), settings.map_frame),
            building=building,
            x=float(pose[0, 3]),
            y=float(pose[1, 3]),
            yaw=transforms.yaw_of(pose),
        )


def _differ(one: msg.Location, other: msg.Location) -> bool:
    has_moved = math.dist((one.x, one.y), (other.x, other.y)) > _MIN_MOVE_METRES
    has_turned = abs(wrap(one.yaw - other.yaw)) > _MIN_TURN_RADIANS
    return bool(has_moved or has_turned or one.building != other.building)
