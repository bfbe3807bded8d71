"""Matterport's six skybox faces as one equirectangular panorama."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.observation import Pixels

# For faces 0 to 5: the way that each looks, its right and its down, in the camera's frame.
_FACE_AXES = np.array(
    [
        [(0, -1, 0), (-1, 0, 0), (0, 0, -1)],
        [(0, 0, -1), (-1, 0, 0), (0, 1, 0)],
        [(-1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(0, 1, 0), (-1, 0, 0), (0, 0, 1)],
    ],
    np.float32,
)
FACES = len(_FACE_AXES)


def stitch(strip: Pixels, rotation: Sequence[float]) -> Pixels:
    """Stitch six faces that lie side by side. The result's centre column looks along +y."""
    size = len(strip)
    rays = _rays(size) @ np.array(rotation, np.float32).reshape(3, 3)
    face = (rays @ _FACE_AXES[:, 0].T).argmax(2)
    depth, right, down = ((rays * _FACE_AXES[:, axis][face]).sum(2) for axis in range(3))
    x, y = (np.clip((side / depth + 1) * size / 2 - 0.5, 0, size - 1) for side in (right, down))
    maps = (x + face * size).astype(np.float32), y.astype(np.float32)
    return np.asarray(cv2.remap(strip, *maps, cv2.INTER_LINEAR), np.uint8)


@lru_cache(1)
def _rays(size: int) -> NDArray[np.float32]:
    """As sharp as the faces' middles, in a multiple of 12 columns: a view is then a plain roll."""
    rows = 6 * math.ceil(math.pi * size / 12)
    heading, elevation = np.meshgrid(
        ((np.arange(2 * rows) + 0.5) / rows - 1) * math.pi,
        (0.5 - (np.arange(rows) + 0.5) / rows) * math.pi,
    )
    level = np.cos(elevation)
    rays = [level * np.sin(heading), level * np.cos(heading), np.sin(elevation)]
    return np.stack(rays, 2).astype(np.float32)
