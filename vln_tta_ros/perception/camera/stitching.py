"""Stitching a camera's pictures into an equirectangular panorama, centred on a level +x."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.perception.camera.panorama import check_shape, cut_views, has_panorama_shape

Mask = NDArray[np.bool_]
_MODELS = ("plumb_bob", "rational_polynomial", "equidistant")
_GREY, _DARK = 128, 24
_HORIZON_DEGREES = 10


@dataclass(frozen=True, eq=False)
class Lens:
    """A pinhole camera's calibration, as in CameraInfo, for pictures of this size."""

    width: int
    height: int
    matrix: NDArray[np.float64]
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"


Shot = tuple[Pixels, Mask, Lens, Transform]
"""A pinhole picture, its mask, its lens, and its optical frame's pose."""


class Panorama(NamedTuple):
    """An equirectangular RGB image, and a mask of the pixels that a camera saw."""

    pixels: Pixels
    seen: Mask

    def completed(self) -> Pixels:
        """Return the pixels, with unseen ones filled from above or below, or else with grey."""
        if self.seen.all():
            return self.pixels
        rows = np.arange(len(self.seen), dtype=np.int32)[:, None]
        far = 2 * len(rows)
        above = np.maximum.accumulate(np.where(self.seen, rows, -far))
        below = np.minimum.accumulate(np.where(self.seen, rows, 2 * far)[::-1])[::-1]
        nearest = np.where(rows - above <= below - rows, above, below).clip(0, len(rows) - 1)
        pixels = self.pixels[nearest, np.arange(self.seen.shape[1])]
        pixels[:, ~self.seen.any(0)] = _GREY
        return np.asarray(pixels, np.uint8)

    def rotated(self, pose: Transform) -> "Panorama":
        """Return the panorama in the parent frame of a camera that has this pose."""
        rows, columns = self.seen.shape
        x, y, z = np.moveaxis(directions(columns) @ pose[:3, :3].astype(np.float32), 2, 0)
        across = (0.5 - np.arctan2(y, x) / math.tau) * columns - 0.5
        down = (0.5 - np.arcsin(z.clip(-1, 1)) / math.pi) * rows - 0.5
        return _sampled(*self, across.clip(0, columns - 1), down.clip(0, rows - 1))

    def unseen_views(self, heading: float) -> list[int]:
        """Return the indices of the views that are less than half seen."""
        if self.seen.all():
            return []
        marks = cv2.resize(self.seen.astype(np.uint8), (180, 90), interpolation=cv2.INTER_NEAREST)
        shares = cut_views(np.dstack([marks] * 3), heading, 12, 12).mean((1, 2, 3))
        return list(map(int, np.flatnonzero(shares < 0.5)))


def from_equirectangular(pixels: Pixels, seen: Mask, yaw: float, width: int) -> Panorama:
    """Turn and shrink a 360 picture. Its centre looks along `yaw`, anticlockwise from +x."""
    if is_dual_fisheye(pixels):
        raise InputError(
            "The picture looks like two fisheye circles. Set camera to dual_fisheye, or turn on "
            "the camera's own stitching."
        )
    check_shape(pixels)
    if pixels.shape[1] > width:
        pixels = _resized(pixels, width, width // 2)
    seen = _fitted(seen, pixels)
    shift = -round(yaw / math.tau * pixels.shape[1])
    return Panorama(np.roll(pixels, shift, 1), np.roll(seen, shift, 1))


def from_dual_fisheye(pixels: Pixels, seen: Mask, yaw: float, field: float, width: int) -> Panorama:
    """Stitch two upright, equidistant circles side by side. The left one looks along `yaw`."""
    circles = _rows_of_circles(pixels)
    if circles is None:
        raise InputError(
            f"The picture is {pixels.shape[1]} x {pixels.shape[0]}. Its two fisheye circles must "
            "lie side by side and fill its width, with only black above or below them."
        )
    seen = _fitted(seen, pixels)[circles]
    pixels = pixels[circles]
    rows, columns = pixels.shape[:2]
    x, y, z = np.moveaxis(directions(min(width, columns)), 2, 0)
    ahead = x * math.cos(yaw) + y * math.sin(yaw)
    left = y * math.cos(yaw) - x * math.sin(yaw)
    scale = np.arccos(np.abs(ahead).clip(0, 1)) / field * rows / (np.hypot(left, z) + 1e-9)
    across = np.where(ahead < 0, 0.75 * columns + left * scale, 0.25 * columns - left * scale)
    return _sampled(pixels, seen, across - 0.5, rows / 2 - z * scale - 0.5)


def is_dual_fisheye(pixels: Pixels) -> bool:
    """Return whether the picture is black outside two circles, and bright inside them."""
    circles = _rows_of_circles(pixels)
    if circles is None:
        return False
    pixels = pixels[circles]
    brightness = _resized(pixels[:: len(pixels) // 128 + 1], 64, 32).max(2)
    x, y = np.meshgrid(np.arange(64) % 32 - 15.5, np.arange(32) - 15.5)
    outside = np.hypot(x, y) > 18
    ends = (np.hypot(x, y) < 15) & (np.abs(y) > 12)
    return bool(brightness[outside].mean() < _DARK < np.median(brightness[ends]) / 2)


def stitch(shots: Sequence[Shot], width: int) -> Panorama:
    """Stitch pinhole pictures. Where they overlap, the most central one wins."""
    rays = directions(width)
    optical_axes = np.array([pose[:3, 2] for *_, pose in shots], np.float32)
    centrality = rays @ optical_axes.T
    whole = Panorama(np.zeros(rays.shape, np.uint8), np.zeros(rays.shape[:2], bool))
    best = np.zeros(rays.shape[:2], np.float32)
    for number, (pixels, seen, lens, pose) in enumerate(shots):
        pixels, seen, matrix = rectified(pixels, seen, lens, width)
        x, y, depth = np.moveaxis(rays @ (matrix @ pose[:3, :3].T).T.astype(np.float32), 2, 0)
        depth = np.maximum(depth, 1e-3)
        part = _sampled(pixels, seen, x / depth, y / depth)
        wins = part.seen & (centrality[..., number] > best)
        np.copyto(best, centrality[..., number], where=wins)
        cv2.copyTo(part.pixels, wins.view(np.uint8), whole.pixels)
    return whole._replace(seen=best > 0)


def horizontal_field(shot: Shot) -> float:
    """Return the radians of the horizon that a picture covers, however the camera is mounted."""
    widths = stitch([shot], 360).seen.sum(1)
    at_horizon = widths[90 - _HORIZON_DEGREES : 90 + _HORIZON_DEGREES].min()
    # A camera that is tilted away from the horizon still covers a band of its own.
    return math.radians(at_horizon or widths.max())


@lru_cache(2)
def directions(width: int) -> NDArray[np.float32]:
    """Return each pixel's ray as [rows, columns, 3], with x ahead, y to the left and z up."""
    yaw = (0.5 - (np.arange(width) + 0.5) / width) * math.tau
    rise = (0.5 - (np.arange(width // 2)[:, None] + 0.5) / (width // 2)) * math.pi
    parts = np.cos(rise) * np.cos(yaw), np.cos(rise) * np.sin(yaw), np.sin(rise)
    return np.stack(np.broadcast_arrays(*parts), 2).astype(np.float32)


def rectified(
    pixels: Pixels, seen: Mask, lens: Lens, width: int
) -> tuple[Pixels, Mask, NDArray[np.float64]]:
    """Undistort a picture, and shrink it to the panorama's resolution to avoid aliasing."""
    shrink = min(1.5 * width / math.tau / lens.matrix[0, 0] * lens.width / pixels.shape[1], 1)
    size = round(shrink * pixels.shape[1]), round(shrink * pixels.shape[0])
    pixels = _resized(pixels, *size)
    x, y = size[0] / lens.width, size[1] / lens.height
    matrix = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ lens.matrix
    if lens.model != "equidistant" and not any(lens.distortion):
        return pixels, _fitted(seen, pixels), matrix
    if lens.model not in _MODELS:
        raise unknown_name("distortion model", lens.model, _MODELS)
    fisheye, terms = lens.model == "equidistant", np.array([*lens.distortion, *[0.0] * 8])
    undistort = (cv2.fisheye if fisheye else cv2).initUndistortRectifyMap
    maps = undistort(matrix, terms[: 4 if fisheye else 8], np.eye(3), matrix, size, cv2.CV_32FC1)
    return *_sampled(pixels, _fitted(seen, pixels), *maps), matrix


def _sampled(
    pixels: Pixels, seen: Mask, x: NDArray[np.generic], y: NDArray[np.generic]
) -> Panorama:
    maps = np.asarray(x, np.float32), np.asarray(y, np.float32)
    colours = cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    marks = cv2.remap(seen.astype(np.uint8), *maps, cv2.INTER_NEAREST)
    return Panorama(np.asarray(colours, np.uint8), marks > 0)


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _fitted(seen: Mask, pixels: Pixels) -> Mask:
    size = pixels.shape[1], pixels.shape[0]
    return cv2.resize(seen.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0


def _rows_of_circles(pixels: Pixels) -> slice | None:
    """Return the rows in which two circles that fill the width would lie, or None if none can.

    A video frame, such as one of 16:9, is higher than they are. The rest is a black band below
    them, above them, or half of each.
    """
    if has_panorama_shape(pixels):
        return slice(None)
    rows, columns = pixels.shape[:2]
    diameter = columns // 2
    if not 0 < diameter < rows:
        return None
    brightness = pixels[:, :: columns // 256 + 1].max(2).mean(1)
    spare = rows - diameter
    layouts = [slice(top, top + diameter) for top in (0, spare // 2, spare)]
    circles = max(layouts, key=lambda layout: float(brightness[layout].sum()))
    band = np.delete(brightness, circles)
    return circles if band.mean() < _DARK else None
