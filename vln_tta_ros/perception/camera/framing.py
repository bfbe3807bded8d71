"""Making a pinhole camera's picture into a key frame: undistorted, centred and upright."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core import transforms
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera.stitching import Shot, rectified

_PIXELS_ALL_ROUND = 2048  # the detail that is kept
_WIDEST_TANGENT = math.tan(math.radians(55))  # beyond it, a pinhole picture is stretched too far
_RANGE_CELLS = 28
_HIDDEN = 128
_QUARTER_ROLL = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)
_JUDGED_WIDTH, _WIDE_STEP = 320, 6
_FAINTEST_EDGE = 24
_LEAST_SHARPNESS = 0.3


def key_frame_of(
    shot: Shot, depth: NDArray[np.float32] | None, building: str, stamp: float
) -> KeyFrame:
    """Return the key frame of a shot whose pose is in the map frame.

    `depth` is aligned with the picture, and holds the metres along its optical axis.
    """
    pixels, seen, lens, optical_pose = shot
    pixels, seen, matrix = rectified(pixels, seen, lens, _PIXELS_ALL_ROUND)
    pixels = np.where(seen[..., None], pixels, np.uint8(_HIDDEN))
    size = np.array(pixels.shape[1::-1])
    focal, centre = matrix.diagonal()[:2], matrix[:2, 2] + 0.5
    half = np.minimum(np.minimum(centre, size - centre), _WIDEST_TANGENT * focal).clip(1)
    (left, top), (right, bottom) = np.round([centre - half, centre + half]).clip(0).astype(int)
    tangents = half / focal
    ranges = None
    if depth is not None:
        depth = np.asarray(cv2.resize(depth, size.tolist(), interpolation=cv2.INTER_NEAREST))
        ranges = _ranges(depth[top:bottom, left:right], tangents)
    pixels = pixels[top:bottom, left:right]

    pose = optical_pose @ transforms.OPTICAL.T
    for _ in range(round(math.atan2(-pose[2, 1], pose[2, 2]) / (math.pi / 2)) % 4):
        # The camera lies on its side, and the image model knows things only upright.
        pose, tangents = pose @ _QUARTER_ROLL, tangents[::-1]
        pixels = np.rot90(pixels)
        ranges = None if ranges is None else np.rot90(ranges)
    across, down = (2 * np.arctan(tangents)).tolist()
    return KeyFrame(building, pose, (across, down), np.ascontiguousarray(pixels), stamp, ranges)


def is_blurred(pixels: Pixels) -> bool:
    """Return whether a picture's strongest edges are smeared, across it or down it.

    A sharp edge changes as much in one pixel as in several. A picture without edges is not blurred.
    """
    rows, columns = pixels.shape[:2]
    size = _JUDGED_WIDTH, max(round(_JUDGED_WIDTH * rows / columns), 2 * _WIDE_STEP)
    small = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    for grey in (small.astype(np.int16), small.T.astype(np.int16)):
        near, far = (np.quantile(np.abs(grey[n:] - grey[:-n]), 0.998) for n in (1, _WIDE_STEP))
        if far >= _FAINTEST_EDGE and near < _LEAST_SHARPNESS * far:
            return True
    return False


def _ranges(depth: NDArray[np.float32], tangents: NDArray[np.float64]) -> NDArray[np.float32]:
    steps = (np.arange(_RANGE_CELLS) + 0.5) / _RANGE_CELLS
    rows, columns = ((steps * count).astype(int) for count in depth.shape)
    right, down = np.meshgrid(*((2 * steps - 1) * tangent for tangent in tangents))
    metres = depth[np.ix_(rows, columns)] * np.sqrt(1 + right**2 + down**2)
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.nan).astype(np.float32)
