"""Reading the standard messages of poses, cameras and range sensors, from topics or from a bag."""

import math
import re
from typing import Any

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera import images
from vln_tta_ros.perception.camera.depth import Depth, decode_compressed_depth, decode_raw_depth
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.perception.lidar.grid import Grid, is_inflated
from vln_tta_ros.perception.lidar.ranges import Cloud, Scan

_FLOATS = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64
_SAME_MOMENT = 0.12  # seconds
_RECTIFIED = re.compile(r"(^|[/_])rect(ified)?($|[/_])")  # as image_proc names its topics


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def read_transform(at: Any, turn: Any) -> Transform:
    translation, quaternion = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
    if not (math.isfinite(sum(translation)) and 0 < math.hypot(*quaternion) < math.inf):
        raise InputError(f"{translation} and {quaternion} are not a pose. Check their publisher.")
    return transforms.rigid(translation, quaternion)


def read_lens(info: Any, is_rectified: bool) -> Lens:
    """Return the published pictures' lens. CameraInfo describes the whole sensor (REP 104)."""
    matrix, distortion = np.array(info.k, np.float64).reshape(3, 3), tuple(info.d)
    model, projection = info.distortion_model, np.array(info.p, np.float64).reshape(3, 4)
    if is_rectified:
        distortion, model = (), Lens.model
        matrix = projection[:, :3] if projection.any() else matrix
    if not (
        matrix[0, 0] > 0 and matrix[1, 1] > 0 and 0 < matrix[0, 2] < info.width and info.height
    ):
        raise InputError("The CameraInfo has no focal length or no size. Calibrate the camera.")
    # Binning only scales, and `stitch` fits a lens to the size of its picture.
    roi = info.roi
    matrix[:2, 2] -= roi.x_offset, roi.y_offset
    return Lens(roi.width or info.width, roi.height or info.height, matrix, distortion, model)


def is_rectified(topic: str) -> bool:
    """Return whether a topic's name says that its pictures are undistorted."""
    return bool(_RECTIFIED.search(topic))


def read_pixels(image: Any) -> Pixels:
    """Decode an Image or a CompressedImage."""
    if hasattr(image, "format"):
        return images.decode_compressed(bytes(image.data), image.format)
    images.check_size(image.width, image.height)
    return images.decode_raw(image.data, image.encoding, image.width, image.height, image.step)


def read_depth(image: Any, picture_stamp: float) -> Depth | None:
    """Return the metres of an Image or a CompressedImage, or None if it is of another moment."""
    if abs(stamp_of(image) - picture_stamp) > _SAME_MOMENT:
        return None
    if hasattr(image, "format"):
        return decode_compressed_depth(image.data, image.format)
    size = image.width, image.height
    return decode_raw_depth(image.data, image.encoding, size, image.step, bool(image.is_bigendian))


def read_scan(scan: Any) -> Scan:
    """Apply REP 117: -Inf is too near, +Inf is free, and all else out of range is invalid."""
    ranges = np.array(scan.ranges, np.float64)
    ranges[ranges == -math.inf] = scan.range_min
    is_valid = (ranges >= scan.range_min) & (ranges < scan.range_max) & (ranges > 0)
    ranges[~is_valid & (ranges != math.inf)] = math.nan
    angles = scan.angle_min + scan.angle_increment * np.arange(len(ranges))
    return Scan(scan.header.frame_id, angles, ranges, stamp_of(scan), scan.range_max)


def read_cloud(cloud: Any) -> Cloud:
    fields, order = {each.name: each for each in cloud.fields}, ">" if cloud.is_bigendian else "<"
    shape, strides = (cloud.height, cloud.width), (cloud.row_step, cloud.point_step)
    try:
        columns = [
            np.ndarray(shape, order + _FLOATS[each.datatype], cloud.data, each.offset, strides)
            for each in (fields["x"], fields["y"], fields["z"])
            if cloud.width * cloud.height
        ]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The cloud lacks the float fields x, y and z for its {cloud.width} x {cloud.height} "
            "points. Check its publisher."
        ) from error
    points = np.array(columns, np.float64).reshape(3, -1).T
    return Cloud(cloud.header.frame_id, points[np.isfinite(points).all(1)], stamp_of(cloud))


def read_grid(message: Any, is_costmap: bool) -> Grid:
    """Return a grid. One that is visibly inflated counts as a costmap in any case."""
    info, cells = message.info, np.array(message.data, np.int8)
    if len(cells) != info.width * info.height or not len(cells) or not info.resolution >= 0.001:
        raise InputError(
            f"The grid says {info.width} x {info.height} cells of {info.resolution:g} m, and has "
            f"{len(cells)}. Check its publisher."
        )
    corner = read_transform(info.origin.position, info.origin.orientation)[:2, 3]
    origin = transforms.planar(corner[0], corner[1], 0.0)  # Nav2's costmap and AMCL ignore the yaw
    cells = cells.reshape(info.height, -1)
    is_costmap = is_costmap or is_inflated(cells)
    return Grid(message.header.frame_id, origin, info.resolution, cells, is_costmap)
