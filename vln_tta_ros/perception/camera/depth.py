"""Decoding depth images into metres. NaN is unknown."""

import struct

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.perception.camera.images import check_size, stated_size

Depth = NDArray[np.float32]
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
"""Whole numbers are millimetres, and floats are metres (REP 118)."""
_PNG = b"\x89PNG"
_HEADER = struct.Struct("<iff")  # of image_transport's compressedDepth


def decode_raw_depth(
    data: bytes, encoding: str, size: tuple[int, int], step: int, is_big_endian: bool
) -> Depth:
    """Decode the fields of an Image. `size` is its width and its height."""
    if encoding not in DEPTH_ENCODINGS:
        raise unknown_name("depth encoding", encoding, DEPTH_ENCODINGS)
    width, height = size
    check_size(width, height)
    kind = np.dtype((">" if is_big_endian else "<") + DEPTH_ENCODINGS[encoding])
    if step < width * kind.itemsize or len(data) != height * step or not width * height:
        raise InputError(
            f"The depth image says {width} x {height} {encoding} with rows of {step} bytes, but "
            f"has {len(data)} bytes. Check its publisher."
        )
    values = np.ndarray((height, width), kind, bytes(data), strides=(step, kind.itemsize))
    return _known(values if kind.kind == "f" else values / 1000)


def decode_compressed_depth(data: bytes, image_format: str) -> Depth:
    """Decode a PNG of 16 bits, with or without the header of compressedDepth."""
    data = bytes(data)
    start = 0 if data.startswith(_PNG) else _HEADER.size
    values = None
    if data.startswith(_PNG, start):
        check_size(*stated_size(data[start:]))
        values = cv2.imdecode(np.frombuffer(data, np.uint8, offset=start), cv2.IMREAD_UNCHANGED)
    if values is None or values.dtype != np.uint16 or values.ndim != 2:
        raise InputError(
            f"The depth image of the format '{image_format}' is no PNG of 16 bits. Use its raw "
            "topic, or compressedDepth with png."
        )
    if not (start and image_format.startswith("32FC1")):
        return _known(values / 1000)
    _, scale, offset = _HEADER.unpack_from(data)  # it holds inverse depth
    return _known(scale / np.where(values > 0, values - np.float32(offset), np.nan))


def _known(metres: np.ndarray) -> Depth:
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.nan).astype(np.float32)
