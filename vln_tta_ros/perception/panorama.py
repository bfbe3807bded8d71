"""Cutting the 36 pinhole views out of an equirectangular panorama."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT, view_angles
from vln_tta_ros.core.observation import Pixels

_VERTICAL_FIELD = math.radians(60)
_ASPECT_TOLERANCE = 0.02


def check_shape(panorama: Pixels) -> None:
    rows, columns = panorama.shape[:2]
    if rows == 0 or abs(columns / (2 * rows) - 1) > _ASPECT_TOLERANCE:
        raise InputError(
            f"The panorama is {columns} x {rows}. Give an equirectangular one, "
            "twice as wide as it is high."
        )


def turn(panorama: Pixels, heading: float) -> Pixels:
    """A panorama that is centred on heading 0, centred on `heading` instead."""
    return np.roll(panorama, -round(heading / math.tau * panorama.shape[1]), axis=1)


def cut_views(panorama: Pixels, heading: float, width: int, height: int) -> Pixels:
    """36 x height x width x 3. The panorama's centre column looks along `heading`."""
    check_shape(panorama)
    rows, columns = panorama.shape[:2]
    headings, elevations = _directions(width, height)
    x = ((headings - heading) / math.tau + 0.5) % 1 * columns - 0.5
    y = np.clip((0.5 - elevations / math.pi) * rows - 0.5, 0, rows - 1)
    maps = x.astype(np.float32), y.astype(np.float32)
    views = cv2.remap(panorama, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.asarray(views, np.uint8).reshape(VIEW_COUNT, height, width, 3)


@lru_cache(4)
def _directions(width: int, height: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The world heading and elevation of every pixel, with the views stacked top to bottom."""
    focal = height / 2 / math.tan(_VERTICAL_FIELD / 2)
    right, up = np.meshgrid(
        (np.arange(width) + 0.5 - width / 2) / focal, (height / 2 - np.arange(height) - 0.5) / focal
    )
    headings, elevations = [], []
    for heading, pitch in map(view_angles, range(VIEW_COUNT)):
        ahead, rise = math.cos(pitch) - up * math.sin(pitch), math.sin(pitch) + up * math.cos(pitch)
        headings.append(heading + np.arctan2(right, ahead))
        elevations.append(np.arctan2(rise, np.hypot(right, ahead)))
    return np.concatenate(headings), np.concatenate(elevations)
