"""What the robot's camera sees now. It is subscribed to only while someone looks."""

import asyncio
import time
from typing import Any

import cv2
import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node, NodeNameNonExistentError
from sensor_msgs.msg import CompressedImage, Image

from vln_tta_ros.core.errors import RunError, VlnTtaError
from vln_tta_ros.nodes.common.conversion import read_image
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.nodes.console.calls import Service, in_callback
from vln_tta_ros.perception.camera import images
from vln_tta_ros.pilot.settings import names

_MAX_WIDTH = 960
_JPEG_QUALITY = 75
_SILENT_SECONDS = 4.0
_PILOT_SECONDS = 2.0
_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_NO_PILOT = "The pilot does not say which camera it uses. See Health."


class Camera:
    """Keeps a small JPEG of the newest frame of the pilot's first camera."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._parameters = Service(
            node, GetParameters, "pilot/get_parameters", _NO_PILOT, _PILOT_SECONDS
        )
        self._frames: LatestMessage | None = None
        self._heard = 0.0
        self._has_new_frame = False
        self._jpeg = b""
        self._section: dict[str, object] = {}

    def sections(self) -> dict[str, object]:
        return {"camera": self._section}

    def picture(self) -> tuple[bytes, str] | None:
        return (self._jpeg, "image/jpeg") if self._jpeg else None

    async def refresh(self) -> None:
        """Take the newest frame. An old one is never left standing as if it were live."""
        try:
            frames = self._frames or await self._subscribe()
            if self._has_new_frame:
                self._has_new_frame = False
                self._jpeg = await asyncio.to_thread(lambda: _small_jpeg(frames.message))
                self._section = {"version": time.time_ns() // 10**6}
            elif time.monotonic() - self._heard > _SILENT_SECONDS:
                await self._unsubscribe()  # a restarted pilot may use another topic
                raise RunError(f"No picture comes on {frames.topic}. Check the camera.")
        except VlnTtaError as error:
            self._section = {"problem": str(error)}

    async def rest(self) -> None:
        """Stop taking frames, until the next `refresh`."""
        if self._frames or self._section:
            await self._unsubscribe()
            self._section = {}

    async def _subscribe(self) -> LatestMessage:
        topic = await self._topic()
        if self._node.count_publishers(f"{topic}/compressed"):  # far less for the network
            topic = f"{topic}/compressed"
        self._heard = time.monotonic()
        self._frames = frames = await in_callback(
            self._node,
            lambda: LatestMessage(self._node, topic, (Image, CompressedImage), self._on_frame),
        )
        return frames

    async def _unsubscribe(self) -> None:
        if self._frames:
            await in_callback(self._node, self._frames.close)
        self._frames = None
        self._has_new_frame = False

    async def _topic(self) -> str:
        """Return the topic that the pilot's settings name, or the one that it is remapped to."""
        response = await self._parameters.call(names=["camera_topic"])
        configured = [name for value in response.values for name in names(value.string_value)]
        if not configured:
            raise RunError(_NO_PILOT)
        topic = str(self._node.resolve_topic_name(configured[0]))
        if self._node.count_publishers(topic):
            return topic
        try:
            subscribed = self._node.get_subscriber_names_and_types_by_node(
                "pilot", self._node.get_namespace()
            )
        except NodeNameNonExistentError:
            return topic
        used = [name for name, kinds in subscribed if _IMAGE_TYPES.intersection(kinds)]
        remapped = [] if topic in used else [name for name in used if "depth" not in name]
        return str(remapped[0]) if remapped else topic

    def _on_frame(self) -> None:
        self._heard = time.monotonic()
        self._has_new_frame = True


def _small_jpeg(frame: Any) -> bytes:
    pixels = read_image(frame)
    height, width = pixels.shape[:2]
    if width > _MAX_WIDTH:
        size = _MAX_WIDTH, max(round(height * _MAX_WIDTH / width), 1)
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    return images.encode_jpeg(pixels, _JPEG_QUALITY)
