"""The Coda office on topics, with a Nav2 that is at each goal at once."""

import math

import numpy as np
from geometry_msgs.msg import TransformStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer
from sensor_msgs.msg import CompressedImage, LaserScan
from tf2_msgs.msg import TFMessage

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES


class CodaRobot:
    CAMERA = "camera/image_raw/compressed"

    def __init__(self, node, office):
        self._node, self._yaw, self._position, self.goals = node, office.yaw, office.start, []
        self._image = CompressedImage(format="jpeg")
        self._image.data.frombytes(office.jpeg)
        ranges = office.ranges().astype(np.float32)
        self._scan = LaserScan(angle_increment=math.tau / len(ranges), range_max=12.0)
        self._scan.ranges.frombytes(ranges.tobytes())
        self._camera = node.create_publisher(CompressedImage, self.CAMERA, 1)
        self._laser = node.create_publisher(LaserScan, "scan", 1)
        self._tf = node.create_publisher(TFMessage, "tf", 10)
        self._server = ActionServer(node, NavigateToPose, topics.NAVIGATE, self._drive)
        node.create_timer(0.1, self._publish_pose)
        node.create_timer(1.0, self._publish_sensors)

    def _drive(self, goal):
        at = goal.request.pose.pose.position
        self._position = at.x, at.y
        self.goals.append(self._position)
        self._publish_pose()
        goal.succeed()
        return NavigateToPose.Result()

    def _header(self, frame):
        return MESSAGES.header(self._node.get_clock().now().nanoseconds, frame)

    def _publish_pose(self):
        odom = TransformStamped(header=self._header("map"), child_frame_id="odom")
        base = TransformStamped(header=self._header("odom"), child_frame_id="base_link")
        at, turn = base.transform.translation, base.transform.rotation
        at.x, at.y = self._position
        turn.z, turn.w = math.sin(self._yaw / 2), math.cos(self._yaw / 2)
        self._tf.publish(TFMessage(transforms=[odom, base]))

    def _publish_sensors(self):
        self._image.header = self._scan.header = self._header("base_link")
        self._camera.publish(self._image)
        self._laser.publish(self._scan)
