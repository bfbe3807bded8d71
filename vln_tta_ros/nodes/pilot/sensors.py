"""The robot's cameras, laser, costmap and poses, from their topics."""

import logging
import math
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, PointCloud2
from tf2_msgs.msg import TFMessage

from vln_tta_ros.core.errors import InputError, SensorError
from vln_tta_ros.core.transforms import TransformTree
from vln_tta_ros.nodes.common.conversion import read_image
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.nodes.pilot.grid_topic import GridTopic
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import Cloud, Scan
from vln_tta_ros.pilot.cameras.registry import camera_kind
from vln_tta_ros.pilot.motion import describe_clock_offset
from vln_tta_ros.pilot.robot import Picture
from vln_tta_ros.pilot.sensor_messages import (
    is_rectified,
    read_cloud,
    read_depth,
    read_lens,
    read_scan,
    read_transform,
    stamp_of,
)
from vln_tta_ros.pilot.settings import PilotSettings, camera_info_beside, names

CLOCK_SLACK = 1.0
"""Seconds by which the clocks of two computers may differ."""
_TF_DEPTH = 100
_log = logging.getLogger(__name__)


class Sensors:
    """Subscribes to the robot's sensors and TF. `wait` takes a condition and a timeout."""

    def __init__(
        self,
        node: Node,
        settings: PilotSettings,
        wait: Callable[[Callable[[], object], float], bool],
        notify: Callable[[], None],
    ) -> None:
        self._node, self._settings, self._wait = node, settings, wait
        self.transforms = TransformTree()

        def subscribe_to(topic_names: str, kind: Any) -> list[LatestMessage]:
            return [LatestMessage(node, name, [kind], notify) for name in names(topic_names)]

        topics = settings.camera_topics
        infos = names(settings.camera_info_topic) or list(map(camera_info_beside, topics))
        if not camera_kind(settings.camera).needs_camera_info:
            infos = []
        self.cameras = [
            LatestMessage(node, name, (Image, CompressedImage), notify) for name in topics
        ]
        self.depths = [
            LatestMessage(node, name, (Image, CompressedImage), notify)
            for name in names(settings.depth_topic)
        ]
        self.infos = [LatestMessage(node, n, [CameraInfo], notify) for n in infos]
        range_kinds = LaserScan, PointCloud2, OccupancyGrid
        self.lasers = [
            LatestMessage(node, name, range_kinds, notify)
            for name in ([] if settings.graph else [settings.scan_topic])
        ]
        self.clouds = subscribe_to("" if settings.graph else settings.cloud_topic, PointCloud2)
        self.costmaps = subscribe_to(settings.costmap_topic, OccupancyGrid)
        needs_map = settings.graph or (settings.wants_roadmap and not settings.map_file)
        self.maps = subscribe_to(settings.map_topic if needs_map else "", OccupancyGrid)
        needs_mask = settings.wants_roadmap and not settings.keepout_file
        self.masks = subscribe_to(settings.keepout_topic if needs_mask else "", OccupancyGrid)
        self._grids = {
            each: GridTopic(node, each, is_costmap=each in self.costmaps)
            for each in (*self.lasers, *self.costmaps, *self.maps, *self.masks)
        }
        latched = QoSProfile(depth=_TF_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        # If it were reliable, one lost message would hold up all later ones for up to 3 s.
        stream = QoSProfile(depth=_TF_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
        subscribe, tf = node.create_subscription, settings.tf_topic
        self._subscriptions = [
            subscribe(TFMessage, tf, lambda message: self._on_tf(message, self.now()), stream),
            subscribe(TFMessage, f"{tf}_static", lambda m: self._on_tf(m, math.inf), latched),
        ]
        if name := settings.odometry_topic:
            self._subscriptions.append(
                subscribe(Odometry, name, self._on_odometry, qos_profile_sensor_data)
            )

    @property
    def streams(self) -> list[LatestMessage]:
        """The sensors that must keep publishing. A grid may be published only once."""
        return [each for each in (*self.cameras, *self.lasers, *self.clouds) if not _is_map(each)]

    def close(self) -> None:
        updates = (each.updates for each in self._grids.values())
        for each in (
            *self.cameras,
            *self.depths,
            *self.infos,
            *self.clouds,
            *self._grids,
            *updates,
        ):
            each.close()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def check_sensors(self, with_cameras: bool = True) -> None:
        seconds = self._settings.sensor_timeout
        for sensor in self.streams:
            if sensor in self.cameras and not with_cameras:
                continue
            if self.now() - sensor.heard > seconds:
                raise self._silence(sensor)

    def pictures(self, after: float) -> list[Picture]:
        images = [self._fresh(camera, after) for camera in self.cameras]
        return self._read(images, [self._any(info) for info in self.infos])

    def newest_pictures(self) -> list[Picture]:
        self.check_sensors()
        images, infos = ([each.message for each in own] for own in (self.cameras, self.infos))
        if not all([*images, *infos]):
            raise SensorError("A camera has sent no picture or no CameraInfo yet.")
        return self._read(images, infos)

    def ranges(self, after: float) -> Scan | Cloud | Grid:
        [laser] = self.lasers
        self._any(laser)
        if grid := self._grids[laser].grid():
            return grid
        message = self._fresh(laser, after)
        return read_scan(message) if isinstance(message, LaserScan) else read_cloud(message)

    def cloud(self, after: float) -> Cloud:
        return read_cloud(self._fresh(self.clouds[0], after))

    def costmap(self) -> Grid | None:
        return self._first_grid(self.costmaps)

    def floor_map(self) -> Grid | None:
        return self._awaited_grid(self.maps)

    def keep_out(self) -> Grid | None:
        return self._awaited_grid(self.masks)

    def _read(self, images: list[Any], infos: list[Any]) -> list[Picture]:
        pictures = []
        for number, image in enumerate(images):
            both_names = f"{self._settings.camera_topics[number]}/{self.cameras[number].topic}"
            lens = read_lens(infos[number], is_rectified(both_names)) if infos else None
            depth = self.depths[number].message if self.depths else None
            pixels, stamp = read_image(image, self._settings.cv_bridge), stamp_of(image)
            metres = read_depth(depth, stamp) if depth else None
            pictures.append(Picture(pixels, image.header.frame_id, lens, stamp, metres))
        return pictures

    def _awaited_grid(self, sensors: list[LatestMessage]) -> Grid | None:
        """Return a grid that is published once. If it has a publisher, it may be on its way."""
        for each in sensors:
            if not each.message and self._node.count_publishers(each.topic):
                self._wait(lambda: any(s.message for s in sensors), self._settings.sensor_timeout)
        return self._first_grid(sensors)

    def _first_grid(self, sensors: list[LatestMessage]) -> Grid | None:
        return next(filter(None, (self._grids[each].grid() for each in sensors)), None)

    def _any(self, sensor: LatestMessage) -> Any:
        """Return a message of any age."""
        seconds = self._settings.sensor_timeout
        if not self._wait(lambda: sensor.message, seconds):
            raise self._silence(sensor)
        return sensor.message

    def _fresh(self, sensor: LatestMessage, after: float) -> Any:
        """Return a message that was measured after that time, and after the odometry began."""
        settings = self._settings
        seconds = settings.sensor_timeout
        after = min(after, self.now() + settings.settle)  # the clock may have jumped back
        first_pose = self.transforms.oldest_stamp(settings.odom_frame, settings.base_frame)
        after = max(after, min(first_pose, self.now() + seconds))

        # Simulated time is a message too, and may come after the sensor's.
        slack = seconds if self._node.get_clock().ros_time_is_active else CLOCK_SLACK

        def is_fresh() -> bool:
            return bool(sensor.message and after < stamp_of(sensor.message) < self.now() + slack)

        if not self._wait(is_fresh, seconds + max(after - self.now(), 0)):
            if self.now() - sensor.heard > seconds:
                raise self._silence(sensor)
            lag = self.now() - stamp_of(sensor.message)
            raise SensorError(describe_clock_offset(sensor.topic, lag))
        return sensor.message

    def _silence(self, sensor: LatestMessage) -> SensorError:
        seconds = self._settings.sensor_timeout
        return SensorError(f"Nothing has come on {sensor.topic} for {seconds:g} s.")

    def _on_tf(self, message: TFMessage, heard: float) -> None:
        for link in message.transforms:
            if not (self._settings.odometry_topic and self._is_odometry(link)):
                self._link(link, link.transform.translation, link.transform.rotation, heard)

    def _is_odometry(self, link: Any) -> bool:
        return bool(link.header.frame_id == self._settings.odom_frame)

    def _on_odometry(self, message: Odometry) -> None:
        message.child_frame_id = message.child_frame_id or self._settings.base_frame
        pose = message.pose.pose
        self._link(message, pose.position, pose.orientation, self.now())

    def _link(self, link: Any, translation: Any, rotation: Any, heard: float) -> None:
        try:
            transform = read_transform(translation, rotation)
        except InputError as error:
            _log.debug("The transform of '%s' is dropped. %s", link.child_frame_id, error)
        else:
            frames = link.header.frame_id, link.child_frame_id
            self.transforms.set(*frames, transform, heard, stamp_of(link))


def _is_map(sensor: LatestMessage) -> bool:
    """Return whether the sensor is an occupancy grid, which may be published only once."""
    return (
        sensor.subscribed_as is not None and sensor.kinds[sensor.subscribed_as[0]] is OccupancyGrid
    )
