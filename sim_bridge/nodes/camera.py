"""The simulated robot's cameras on topics."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vln_tta_ros.nodes.common.process import own_node


class CameraDriver(ExitStack):
    """Publishes images from a ROS context of its own, as a real driver does from its process.

    Fast DDS sends all of a context's messages through 512 kB of shared memory. An image there
    overwrites the clock, TF and Nav2's answers, which are sent again only after up to 3 s.
    """

    def __init__(self, robot: Node, topic_names: Iterable[str]) -> None:
        """The topics get the namespace and the remappings of the `robot`'s node."""
        super().__init__()
        node = self.enter_context(own_node("sim_camera", robot.get_namespace()))
        self._lock = threading.Lock()
        self._publishers = {
            name: node.create_publisher(Image, robot.resolve_topic_name(name), 1)
            for name in topic_names
        }
        self.callback(self._fall_silent)

    def publish(self, topic_name: str, image: Image) -> None:
        """Publish an image. Once the driver is closed, it is dropped."""
        with self._lock:
            if self._publishers:
                self._publishers[topic_name].publish(image)

    def _fall_silent(self) -> None:
        with self._lock:
            self._publishers = {}


def depth_message(metres: np.ndarray, header: Header) -> Image:
    """Return a depth picture as a message."""
    height, width = metres.shape
    message = Image(header=header, height=height, width=width, encoding="32FC1", step=4 * width)
    message.data.frombytes(metres.astype("<f4").tobytes())
    return message
