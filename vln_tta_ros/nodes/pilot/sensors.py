"""The robot's cameras, laser, costmap and poses, from their topics."""

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan
from tf2_msgs.msg import TFMessage

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.transforms import Transform, TransformTree
from vln_tta_ros.nodes.common.conversion import read_image
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.perception.lidar.ranges import Grid, Scan
from vln_tta_ros.runtime.pilot.robot import Picture
from vln_tta_ros.runtime.pilot.settings import PilotSettings, names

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
        topics = settings.camera_topics
        infos = names(settings.camera_info_topic) or list(map(_info_topic, topics))
        self.cameras = [
            LatestMessage(node, name, (Image, CompressedImage), notify) for name in topics
        ]
        self.infos = [
            LatestMessage(node, n, [CameraInfo], notify) for n in infos if settings.is_pinhole
        ]
        self.lasers = [
            LatestMessage(node, name, (LaserScan, OccupancyGrid), notify)
            for name in ([] if settings.graph else [settings.scan_topic])
        ]
        self.costmaps = [
            LatestMessage(node, name, [OccupancyGrid], notify)
            for name in names(settings.costmap_topic)
        ]
        latched = QoSProfile(depth=_TF_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        subscribe, tf = node.create_subscription, settings.tf_topic
        self._subscriptions = [
            subscribe(TFMessage, tf, lambda message: self._on_tf(message, self.now()), _TF_DEPTH),
            subscribe(TFMessage, f"{tf}_static", lambda m: self._on_tf(m, math.inf), latched),
        ]
        if name := settings.odometry_topic:
            self._subscriptions.append(
                subscribe(Odometry, name, self._on_odometry, qos_profile_sensor_data)
            )

    def close(self) -> None:
        for each in (*self.cameras, *self.infos, *self.lasers, *self.costmaps):
            each.close()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def check_sensors(self) -> None:
        seconds = self._settings.sensor_timeout
        for sensor in (*self.cameras, *self.lasers):
            if self.now() - sensor.heard > seconds and not _is_map(sensor):
                raise RunError(f"Nothing has come on {sensor.topic} for {seconds:g} s.")

    def pictures(self, after: float) -> list[Picture]:
        images = [self._fresh(camera, after) for camera in self.cameras]
        lenses: list[Lens | None] = [
            _read_lens(self._fresh(each, -math.inf)) for each in self.infos
        ]
        return [
            Picture(
                read_image(image, self._settings.cv_bridge),
                image.header.frame_id,
                lens,
                stamp_of(image),
            )
            for image, lens in zip(images, lenses or [None] * len(images), strict=True)
        ]

    def ranges(self, after: float) -> Scan | Grid:
        [laser] = self.lasers
        if isinstance(message := self._fresh(laser, -math.inf), OccupancyGrid):
            return _read_grid(message)
        scan = self._fresh(laser, after)
        ranges = np.array(scan.ranges, np.float64)
        ranges[ranges == -math.inf] = scan.range_min  # REP 117: too close to measure
        returned = (ranges >= scan.range_min) & (ranges < scan.range_max) & (ranges > 0)
        angles = scan.angle_min + scan.angle_increment * np.arange(len(ranges))
        return Scan(
            scan.header.frame_id, angles, np.where(returned, ranges, np.nan), stamp_of(scan)
        )

    def costmap(self) -> Grid | None:
        return next((_read_grid(each.message) for each in self.costmaps if each.message), None)

    def _fresh(self, sensor: LatestMessage, after: float) -> Any:
        seconds = self._settings.sensor_timeout
        after = min(after, self.now() + self._settings.settle)  # the clock may have jumped back
        if self._wait(
            lambda: sensor.message and stamp_of(sensor.message) > after,
            seconds + max(after - self.now(), 0),
        ):
            return sensor.message
        if self.now() - sensor.heard > seconds:
            raise RunError(f"Nothing has come on {sensor.topic} for {seconds:g} s.")
        raise RunError(
            f"The stamps on {sensor.topic} are {self.now() - stamp_of(sensor.message):.1f} s old. "
            "Synchronise the clocks, and give all nodes the same use_sim_time."
        )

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
            transform = _read_transform(translation, rotation)
        except InputError as error:
            _log.debug("The transform of '%s' is dropped. %s", link.child_frame_id, error)
        else:
            frames = link.header.frame_id, link.child_frame_id
            self.transforms.set(*frames, transform, heard, stamp_of(link))


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def _is_map(sensor: LatestMessage) -> bool:
    """Return whether the sensor is an occupancy grid, which may be published only once."""
    return (
        sensor.subscribed_as is not None and sensor.kinds[sensor.subscribed_as[0]] is OccupancyGrid
    )


def _info_topic(image_topic: str) -> str:
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"


def _read_transform(at: Any, turn: Any) -> Transform:
    translation, quaternion = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
    if not (math.isfinite(sum(translation)) and 0 < math.hypot(*quaternion) < math.inf):
        raise InputError(f"{translation} and {quaternion} are not a pose. Check their publisher.")
    return transforms.rigid(translation, quaternion)


def _read_lens(info: CameraInfo) -> Lens:
    matrix = np.array(info.k, np.float64).reshape(3, 3)
    if not (
        matrix[0, 0] > 0 and matrix[1, 1] > 0 and 0 < matrix[0, 2] < info.width and info.height
    ):
        raise InputError("The CameraInfo has no focal length or no size. Calibrate the camera.")
    return Lens(info.width, info.height, matrix, tuple(info.d), info.distortion_model)


def _read_grid(message: OccupancyGrid) -> Grid:
    info, cells = message.info, np.array(message.data, np.int8)
    if len(cells) != info.width * info.height or not info.resolution >= 0.001:
        raise InputError(
            f"The grid says {info.width} x {info.height} cells of {info.resolution:g} m, and has "
            f"{len(cells)}. Check its publisher."
        )
    origin = _read_transform(info.origin.position, info.origin.orientation)
    return Grid(message.header.frame_id, origin, info.resolution, cells.reshape(info.height, -1))
