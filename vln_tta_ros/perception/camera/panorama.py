"""Cutting the 36 pinhole views out of an equirectangular panorama."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_COUNT, VIEW_STEP
from vln_tta_ros.core.observation import Pixels

Angles = NDArray[np.float64]
PITCHES = (-VIEW_STEP, 0.0, VIEW_STEP)
_VERTICAL_FIELD = math.radians(60)
_ASPECT_TOLERANCE = 0.02


def has_panorama_shape(pixels: Pixels) -> bool:
    """Return whether a picture is about twice as wide as it is high."""
    rows, columns = pixels.shape[:2]
    return bool(rows > 0 and abs(columns / (2 * rows) - 1) <= _ASPECT_TOLERANCE)


def check_shape(panorama: Pixels) -> None:
    """Raise `InputError` unless a picture has the shape of a panorama."""
    if not has_panorama_shape(panorama):
        rows, columns = panorama.shape[:2]
        raise InputError(
            f"The panorama is {columns} x {rows}. Give an equirectangular one, "
            "twice as wide as it is high."
        )


def turn(panorama: Pixels, heading: float) -> Pixels:
    """Roll a panorama that is centred on heading 0, so that it is centred on `heading`."""
    return np.roll(panorama, -round(heading / math.tau * panorama.shape[1]), axis=1)


def cut_views(panorama: Pixels, heading: float, width: int, height: int) -> Pixels:
    """Return the views as [36, height, width, 3]. The panorama's centre looks along `heading`."""
    check_shape(panorama)
    headings, elevations = _directions(width, height)
    return sample(panorama, headings - heading, elevations).reshape(VIEW_COUNT, height, width, 3)


def view_rays(width: int, height: int, pitch: float) -> tuple[Angles, Angles]:
    """The heading and elevation of each pixel of a view that looks along heading 0."""
    focal = height / 2 / math.tan(_VERTICAL_FIELD / 2)
    right, up = np.meshgrid(
        (np.arange(width) + 0.5 - width / 2) / focal, (height / 2 - np.arange(height) - 0.5) / focal
    )
    ahead, rise = math.cos(pitch) - up * math.sin(pitch), math.sin(pitch) + up * math.cos(pitch)
    return np.arctan2(right, ahead), np.arctan2(rise, np.hypot(right, ahead))


def sample(panorama: Pixels, turns: Angles, elevations: Angles) -> Pixels:
    """The pixels in these directions. A turn of 0 is the panorama's centre column."""
    rows, columns = panorama.shape[:2]
    x = (turns / math.tau + 0.5) % 1 * columns - 0.5
    y = np.clip((0.5 - elevations / math.pi) * rows - 0.5, 0, rows - 1)
    maps = x.astype(np.float32), y.astype(np.float32)
    pixels = cv2.remap(panorama, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.asarray(pixels, np.uint8)


@lru_cache(4)
def _directions(width: int, height: int) -> tuple[Angles, Angles]:
    """The world heading and elevation of every pixel, with the views stacked top to bottom."""
    rows = [view_rays(width, height, pitch) for pitch in PITCHES]
    headings = [turns + column * VIEW_STEP for turns, _ in rows for column in range(VIEW_COLUMNS)]
    elevations = [each for _, each in rows for _ in range(VIEW_COLUMNS)]
    return np.concatenate(headings), np.concatenate(elevations)
