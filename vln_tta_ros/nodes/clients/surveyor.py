"""Looking at a running robot's topics, frames and Nav2 parameters, for `init`. Nothing moves."""

import logging
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from vln_tta_ros.configuration.robot_setup import nav2
from vln_tta_ros.configuration.robot_setup.survey import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    OCCUPANCY_GRID,
    ImageSample,
    Survey,
)
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.nodes.clients import running_parameters
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import read_image
from vln_tta_ros.nodes.common.discovery import DISCOVERY_SECONDS
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.perception.camera.stitching import is_dual_fisheye
from vln_tta_ros.pilot.sensor_messages import read_transform
from vln_tta_ros.pilot.settings import camera_info_beside

_OUR_NODES = ("navigator", "adapter", "pilot", "watchdog", "console")
_SAMPLED = (Image, CompressedImage, CameraInfo, OccupancyGrid)
_OTHER_TRANSPORTS = ("/compressedDepth", "/zstd")  # they use CompressedImage, and hold no JPEG
_DEPTH_ENCODINGS = ("16UC1", "32FC1")
_GREY_ENCODINGS = ("mono8", "mono16", "8UC1")
_FILTER_INFO = "nav2_msgs/msg/CostmapFilterInfo"
_QUIET_SECONDS = 2.0  # without a new topic, after which no more drivers are expected
_SILENT_SECONDS = 3.0  # drivers offer topics on which nothing ever comes
_TF_SECONDS = 1.0  # in which each moving frame is heard
_TF_DEPTH = 100
_log = logging.getLogger(__name__)


class Surveyor:
    """Listens to the robot in a node's namespace. Each of its waits ends after `seconds`."""

    def __init__(self, node: Node, seconds: float) -> None:
        self._node = node
        self._seconds = seconds
        self._waiter = Waiter(node.get_clock())
        self._survey = Survey(node.get_namespace())
        self._links: dict[str, Any] = {}

    def survey(self, cameras: Collection[str] = (), tf_topic: str = "") -> Survey:
        """Return what the robot publishes. These `cameras` count even outside its namespace."""
        survey = self._survey
        self._discover()
        own_tf = survey.full_name("tf")
        survey.tf_topic = own_tf if own_tf in survey.topics else "/tf"
        if tf_topic:
            survey.tf_topic = survey.full_name(tf_topic)
        for name, is_static in ((survey.tf_topic, False), (f"{survey.tf_topic}_static", True)):
            topic = topics.Topic(name, TFMessage, _TF_DEPTH, latched=is_static, reliable=is_static)
            topic.subscribe(self._node, self._on_tf)
        named = [survey.full_name(name) for name in cameras]
        named += list(map(camera_info_beside, named))
        self._sample([name for name in named if name in survey.topics])
        self._read_frames()
        return survey

    def nav2_parameters(self, known: Collection[str]) -> nav2.NodeParameters:
        """Return the parameters of Nav2's running nodes, apart from those that are `known`."""
        survey = self._survey
        nodes = self._node.get_node_names_and_namespaces()
        running = {_full_name(namespace, name) for name, namespace in nodes}
        names = [name for name in nav2.NODES if survey.full_name(name) in running]
        for topic in survey.own_topics(_FILTER_INFO):
            for server in self._node.get_publishers_info_by_topic(topic):
                names.append(survey.short_name(_full_name(server.node_namespace, server.node_name)))
        return {name: self._parameters(name) for name in names if name not in known}

    def _parameters(self, name: str) -> dict[str, Any]:
        values = running_parameters.read(self._node, name, nav2.is_read, self._seconds)
        if values is None:
            raise RunError(
                f"{self._survey.full_name(name)} does not tell its parameters. Let Nav2 start, and "
                "give it an initial pose, or name its file with --nav2-params."
            )
        return values

    def _discover(self) -> None:
        """Wait for discovery, transforms and a camera, and until no new topic appears."""
        survey = self._survey
        changed_at = time.monotonic()
        discovered_at = changed_at + DISCOVERY_SECONDS

        def has_settled() -> bool:
            nonlocal changed_at
            published = self._published()
            if published != survey.topics:
                survey.topics = published
                changed_at = time.monotonic()
            has_tf = any(name.endswith("/tf") for name in published)
            has_camera = any(kind in (IMAGE, COMPRESSED_IMAGE) for kind in published.values())
            settled_at = max(discovered_at, changed_at + _QUIET_SECONDS)
            return has_tf and has_camera and time.monotonic() > settled_at

        self._waiter.until(has_settled, self._seconds, steady=True)

    def _published(self) -> dict[str, str]:
        return {
            name: publisher.topic_type
            for name, _ in self._node.get_topic_names_and_types()
            for publisher in self._node.get_publishers_info_by_topic(name)
            if publisher.node_name not in _OUR_NODES
        }

    def _sample(self, also: Collection[str]) -> None:
        """Note what one message on each topic of pictures, calibrations or maps is like."""
        survey = self._survey
        names = [*survey.own_topics(IMAGE, COMPRESSED_IMAGE, CAMERA_INFO), *also]
        names += [name for name in survey.own_topics(OCCUPANCY_GRID) if "costmap" not in name]
        sensors = [
            LatestMessage(self._node, name, _SAMPLED, self._waiter.notify)
            for name in sorted(set(names))
            if not name.endswith(_OTHER_TRANSPORTS)
        ]
        waiting = sensors.copy()
        heard_at = time.monotonic()
        has_picture = False

        def has_heard_all() -> bool:
            nonlocal heard_at, has_picture
            for sensor in [each for each in waiting if each.message is not None]:
                waiting.remove(sensor)
                heard_at = time.monotonic()
                has_picture |= isinstance(sensor.message, (Image, CompressedImage))
                self._node.executor.create_task(sensor.close)  # a camera's streams are heavy
            if not self._links or (waiting and not has_picture):
                return False
            return time.monotonic() - heard_at > (_SILENT_SECONDS if waiting else _TF_SECONDS)

        self._waiter.until(has_heard_all, self._seconds, steady=True)
        for sensor in sensors:
            self._note(sensor.topic, sensor.message)

    def _note(self, topic: str, message: Any) -> None:
        if message is None:
            return
        frame = message.header.frame_id.lstrip("/")
        if isinstance(message, OccupancyGrid):
            self._survey.grid_frames[topic] = frame
        elif not isinstance(message, CameraInfo):
            try:
                self._survey.samples.append(_sample_of(topic, frame, message))
            except InputError as error:
                _log.warning("%s is left out. %s", topic, error)
        elif message.k[0] > 0:  # a driver without a calibration sends zeros
            size = message.width, message.height
            self._survey.samples.append(ImageSample(topic, frame, *size, "calibration"))

    def _on_tf(self, message: TFMessage) -> None:
        for link in message.transforms:
            self._links[link.child_frame_id.lstrip("/")] = link

    def _read_frames(self) -> None:
        for child, link in self._links.copy().items():
            parent = link.header.frame_id.lstrip("/")
            self._survey.parents[child] = parent
            with suppress(InputError):  # the doctor reports a frame that the pilot needs
                pose = read_transform(link.transform.translation, link.transform.rotation)
                self._survey.transforms.set(parent, child, pose)


def _sample_of(topic: str, frame: str, image: Any) -> ImageSample:
    is_raw = isinstance(image, Image)
    encoding = image.encoding if is_raw else image.format.partition(";")[0].strip()
    if encoding in _DEPTH_ENCODINGS or (encoding == "mono16" and "depth" in topic):
        if is_raw:
            return ImageSample(topic, frame, image.width, image.height, "depth")
        return ImageSample(topic, frame, 0, 0, "compressed depth")
    pixels = read_image(image)
    height, width = pixels.shape[:2]
    content = "grey" if encoding in _GREY_ENCODINGS else "colour"
    return ImageSample(topic, frame, width, height, content, is_dual_fisheye(pixels))


def _full_name(namespace: str, node: str) -> str:
    return f"{namespace.rstrip('/')}/{node}"
