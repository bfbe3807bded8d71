"""The bytes of ROS images as RGB pixels."""

import cv2
import numpy as np

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.observation import Pixels

# Bytes in a pixel, and which of them are red, green and blue.
_LAYOUTS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}


def decode_raw(data: bytes, encoding: str, width: int, height: int, step: int) -> Pixels:
    if encoding not in _LAYOUTS:
        raise unknown_name("image encoding", encoding, _LAYOUTS)
    depth, channels = _LAYOUTS[encoding]
    if step < width * depth or len(data) != height * step:
        raise InputError(
            f"The image says {width} x {height} {encoding} with rows of {step} bytes, but has "
            f"{len(data)} bytes. Check its publisher."
        )
    rows = np.frombuffer(data, np.uint8).reshape(height, step)[:, : width * depth]
    return np.ascontiguousarray(rows.reshape(height, width, depth)[..., channels])


def decode_compressed(data: bytes) -> Pixels:
    decoded = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if len(data) else None
    if decoded is None:
        raise InputError("The compressed image cannot be decoded. Send JPEG or PNG.")
    return np.ascontiguousarray(decoded[..., ::-1], np.uint8)


def encode_jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
