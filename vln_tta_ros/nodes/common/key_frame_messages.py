"""Converting key frames and floors to their messages, and back."""

import array
import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion

import vln_tta_ros.msg as msg
from vln_tta_ros.core import limits, transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.key_frame import Floor, Ground, KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.nodes.common.jpeg_message import jpeg_message
from vln_tta_ros.perception.camera.images import decode_compressed, encode_jpeg, stated_size
from vln_tta_ros.pilot.sensor_messages import read_transform, stamp_of

_JPEG_QUALITY = 90


def key_frame_message(frame: KeyFrame, map_frame: str, has_picture: bool = True) -> msg.KeyFrame:
    """Return a key frame as a message. In an Observation, its panorama need not be sent twice."""
    across, down = frame.field
    message = msg.KeyFrame(
        building=frame.building, pose=_pose(frame.pose), width_angle=across, height_angle=down
    )
    message.header.frame_id = map_frame
    stamp = message.header.stamp
    stamp.sec, stamp.nanosec = divmod(round(frame.stamp * 1e9), 10**9)
    if has_picture:
        message.picture = jpeg_message(encode_jpeg(frame.pixels, _JPEG_QUALITY))
    if frame.ranges is not None:
        message.range_columns = frame.ranges.shape[1]
        message.ranges = array.array("f", frame.ranges.tobytes())
    return message


def read_key_frame(
    message: msg.KeyFrame, floor: Floor | None, panorama: Pixels | None = None
) -> KeyFrame:
    """Convert a KeyFrame message. Without a picture, it has the `panorama`."""
    picture = message.picture
    pixels = decode_compressed(picture.data) if picture.data or panorama is None else panorama
    columns = message.range_columns
    if message.ranges and (not columns or len(message.ranges) % columns):
        raise InputError("A key frame's ranges fill no whole rows. Check its range_columns.")
    frame = KeyFrame(
        message.building,
        read_transform(message.pose.position, message.pose.orientation),
        (message.width_angle, message.height_angle),
        pixels,
        stamp_of(message),
        np.array(message.ranges, np.float32).reshape(-1, columns) if message.ranges else None,
        floor,
    )
    frame.check()
    return frame


@lru_cache(1)
def floor_fields(floor: Floor | None) -> dict[str, Any]:
    """Return the fields of a Roadmap message that hold a floor."""
    if floor is None:
        return {}
    png = array.array("B", cv2.imencode(".png", floor.cells)[1].tobytes())
    return {"floor": png, "floor_resolution": floor.resolution, "floor_origin": _pose(floor.origin)}


def read_floor(message: msg.Roadmap) -> Floor | None:
    """Return the floor of a Roadmap message. For the same floor, that is the same object."""
    if not message.floor:
        return None
    origin = read_transform(message.floor_origin.position, message.floor_origin.orientation)
    return _floor(bytes(message.floor), message.floor_resolution, tuple(origin.ravel()))


@lru_cache(1)
def _floor(png: bytes, resolution: float, origin: tuple[float, ...]) -> Floor:
    limits.check(math.prod(stated_size(png)), limits.MAP_CELLS, "cells in the floor", "Crop it.")
    cells = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    if cells is None or cells.max() > max(Ground) or not 0.01 <= resolution <= 1:
        raise InputError("The body's floor is malformed. Roadmap.msg describes it.")
    return Floor(np.asarray(cells, np.uint8), resolution, np.reshape(origin, (4, 4)))


def _pose(transform: Transform) -> Pose:
    position = dict(zip("xyz", transform[:3, 3].tolist(), strict=True))
    turn = dict(zip("xyzw", transforms.quaternion_of(transform), strict=True))
    return Pose(position=Point(**position), orientation=Quaternion(**turn))
