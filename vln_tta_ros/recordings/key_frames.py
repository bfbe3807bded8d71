"""Playing a recording to the pilot's own cameras, which choose and place its key frames."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from vln_tta_ros.core.errors import InputError, SensorError
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.transforms import TransformTree
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.panorama import has_panorama_shape
from vln_tta_ros.pilot.cameras.base import Camera
from vln_tta_ros.pilot.frames import map_pose
from vln_tta_ros.pilot.key_frames import KeyFrameChooser
from vln_tta_ros.pilot.panorama_capture import PanoramaCapture
from vln_tta_ros.pilot.robot import Picture, Robot
from vln_tta_ros.pilot.sensor_messages import (
    is_rectified,
    read_depth,
    read_lens,
    read_pixels,
    read_transform,
    stamp_of,
)
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.recordings.recording import Record, Recording
from vln_tta_ros.recordings.topics import RECORD_THESE, Topics

_WAIT_SECONDS = 0.5  # for the transforms and the depth of a picture's moment to be recorded
_LEAST_SECONDS = 0.09  # between the pictures that are considered
_KEPT_DEPTHS = 45


class Playback:
    """Stands in for the robot whose sensors were recorded."""

    def __init__(self, recording: Recording, topics: Topics, settings: PilotSettings) -> None:
        self.transforms = TransformTree()
        self.damaged = 0
        """How many pictures could not be decoded."""
        self._recording = recording
        self._topics = topics
        first = recording.first(topics.camera)
        self._lens = self._read_lens()
        self._settings = replace(
            settings,
            camera=self._kind_of(first),
            camera_topic="camera",
            camera_info_topic="",
            depth_topic="",
        )
        self._frame = first.header.frame_id
        self._camera: Camera | None = None
        self._chooser = KeyFrameChooser(has_one_pinhole=self._lens is not None)
        self._depths = deque[Record](maxlen=_KEPT_DEPTHS)
        self._stamp = 0.0
        self._last_error: SensorError | None = None
        self._has_placed = False

    def now(self) -> float:
        """Return the stamp of the present picture."""
        return self._stamp

    def key_frames(self, after: float) -> Iterator[tuple[float, Sequence[KeyFrame]]]:
        """Yield each picture's time of recording, and its key frames. Earlier ones get none."""
        for record in self._recording.records(self._topics.static_transforms):
            self._note_transforms(record, math.inf)
        for record in self._pictures():
            if record.seconds > after:
                yield record.seconds, self._choose(record)
        if not self._has_placed and after < self._recording.start:
            raise InputError(self._why_unplaced())

    def _pictures(self) -> Iterator[Record]:
        """Read the recording, and yield each picture a moment after its time."""
        topics = self._topics
        waiting = deque[Record]()
        last = -math.inf
        for record in self._recording.records([topics.camera, topics.depth, *topics.transforms]):
            while waiting and waiting[0].seconds + _WAIT_SECONDS < record.seconds:
                yield waiting.popleft()
            if record.topic == topics.depth:
                self._depths.append(record)
            elif record.topic != topics.camera:
                self._note_transforms(record, record.seconds)
            elif record.seconds - last >= _LEAST_SECONDS:
                waiting.append(record)
                last = record.seconds
        yield from waiting

    def _choose(self, record: Record) -> Sequence[KeyFrame]:
        image = self._recording.decode(record)
        self._stamp = stamp_of(image)
        try:
            camera = self._camera or self._make_camera()
            pose = map_pose(self.transforms, camera.settings, self._stamp)
            self._has_placed = True
            building = self._settings.building
            return self._chooser.choose(
                pose, lambda: camera.key_frames([self._picture(image)], building)
            )
        except SensorError as error:  # as before the localisation has begun
            self._last_error = error
        except InputError:
            self.damaged += 1
        return ()

    def _make_camera(self) -> Camera:
        """Take the names of the odometry's and the robot's frames from TF."""
        tree, map_frame = self.transforms, self._settings.map_frame
        tree.between(map_frame, self._frame)
        moving = tree.moving_frames(map_frame, self._frame)
        odom, base = (moving or [(map_frame, self._frame)])[:2][-1]
        settings = replace(self._settings, odom_frame=odom, base_frame=base)
        self._camera = PanoramaCapture(cast(Robot, self), settings).camera
        return self._camera

    def _picture(self, image: Any) -> Picture:
        depths = map(self._recording.decode, self._depths)
        nearest = min(depths, key=lambda each: abs(stamp_of(each) - self._stamp), default=None)
        depth = read_depth(nearest, self._stamp) if nearest else None
        return Picture(read_pixels(image), self._frame, self._lens, self._stamp, depth)

    def _note_transforms(self, record: Record, heard: float) -> None:
        for link in self._recording.decode(record).transforms:
            with suppress(InputError):
                transform = read_transform(link.transform.translation, link.transform.rotation)
                frames = link.header.frame_id, link.child_frame_id
                self.transforms.set(*frames, transform, heard, stamp_of(link))

    def _read_lens(self) -> stitching.Lens | None:
        info = self._recording.first(self._topics.info)
        if info is None or not any(info.k):  # a 360 camera's driver may send an empty one
            return None
        return read_lens(info, is_rectified(self._topics.camera))

    def _kind_of(self, image: Any) -> str:
        if self._lens:
            return "forward"
        pixels = read_pixels(image)
        if stitching.is_dual_fisheye(pixels):
            return "dual_fisheye"
        if not has_panorama_shape(pixels):
            raise InputError(
                f"{self._recording.path}: has no calibrated CameraInfo for {self._topics.camera}. "
                "Record the camera's camera_info topic too."
            )
        return "equirectangular"

    def _why_unplaced(self) -> str:
        path, map_frame = self._recording.path, self._settings.map_frame
        if map_frame not in self.transforms.frames():
            frames = ", ".join(self.transforms.frames()) or "none"
            return (
                f"{path}: has no frame '{map_frame}', so its pictures cannot be placed. Its frames "
                f"are: {frames}. {RECORD_THESE} If the map's frame has another name, add --frame."
            )
        return f"{path}: no picture can be placed. {self._last_error}"
