"""Decoding and encoding images."""

import io
import re
import warnings

import cv2
import numpy as np
from PIL import Image

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.observation import Pixels

# Bytes in a pixel of the first plane, and OpenCV's conversion. Each YUV 4:2:2 has two names.
ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUYV),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUYV),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    # OpenCV names a Bayer pattern by its second row and column, and ROS by its first.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
_SMALL_SIDE, _SMALL_QUALITY = 288, 65
_UNDECODABLE = "The compressed image cannot be decoded. Send JPEG or PNG."


def decode_raw(data: bytes, encoding: str, width: int, height: int, step: int) -> Pixels:
    if encoding not in ENCODINGS:
        raise unknown_name("image encoding", encoding, ENCODINGS)
    depth, conversion = ENCODINGS[encoding]
    planar = encoding == "nv12"
    rows = height * 3 // 2 if planar else height
    odd = (planar or depth == 2) and (width % 2 or (planar and height % 2))
    if step < width * depth or len(data) != rows * step or odd or not width * height:
        raise InputError(
            f"The image says {width} x {height} {encoding} with rows of {step} bytes, but has "
            f"{len(data)} bytes. Check its publisher."
        )
    packed = np.frombuffer(data, np.uint8).reshape(rows, step)[:, : width * depth]
    pixels = packed.reshape(rows, width, depth).copy()
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def decode_compressed(data: bytes, image_format: str = "") -> Pixels:
    """Decode a JPEG or a PNG. CompressedImage's `format` tells whether it holds a Bayer mosaic."""
    check_size(*stated_size(data))
    decoded = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if decoded is None:
        raise InputError(_UNDECODABLE)
    if (bayer := re.search(r"bayer_[a-z]*", image_format)) and not np.ptp(decoded, axis=2).any():
        height, width = decoded.shape[:2]
        return decode_raw(decoded[..., 0].tobytes(), f"{bayer[0]}8", width, height, width)
    return np.asarray(cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB), np.uint8)


def stated_size(data: bytes) -> tuple[int, int]:
    """Read an image's size from its header, as a small file may unpack to gigabytes."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of sizes that we accept
            return Image.open(io.BytesIO(data)).size
    except Image.DecompressionBombError as error:
        raise InputError(f"The image has over {limits.PIXELS:,} pixels. Scale it down.") from error
    except (OSError, ValueError) as error:
        raise InputError(_UNDECODABLE) from error


def check_size(width: int, height: int) -> None:
    limits.check(width * height, limits.PIXELS, "pixels in the image", "Scale it down.")


def encode_jpeg(pixels: Pixels, quality: int = 85) -> bytes:
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()


def small_jpeg(pixels: Pixels, most_bytes: int) -> bytes:
    """Return a JPEG of at most so many bytes. A detailed picture is shrunk until it fits."""
    scale = min(_SMALL_SIDE / max(pixels.shape[:2]), 1.0)
    while True:
        size = np.ceil(scale * np.array(pixels.shape[1::-1])).astype(int).tolist()
        small = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
        jpeg = encode_jpeg(small, _SMALL_QUALITY)
        if len(jpeg) <= most_bytes:
            return jpeg
        scale *= 0.85
