"""From a level's labels to its occupancy grid.

Surface that is labelled as floor is free. So are specks, unclassified ground under a viewpoint,
and the sills and slivers that an edge crosses. The map is thus not independent of the graph.
"""

import math

import cv2
import numpy as np
from scipy import ndimage

from sim_bridge.floors.derive import renders
from sim_bridge.floors.derive.alignment import Frame
from sim_bridge.floors.derive.renders import Labels, Level
from vln_tta_ros.core import transforms
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.perception.lidar.grid import LETHAL, UNKNOWN, Grid
from vln_tta_ros.perception.lidar.ranges import Flags

CELL = 0.05
_FINE, _BORDER = CELL / 2, 0.3
_SPECK, _LAWN = 0.015, 1.0  # square metres
_LONGEST_SILL, _THICKEST_SLIVER = 0.8, 0.35
_GAP_WIDTH, _GAP_BEYOND = 0.66, 0.12
_MOSTLY = 0.7
_UNCLASSIFIED = (renders.MISC, renders.UNLABELLED)
_FLAT = (renders.DOOR, renders.STAIRS, renders.CEILING, *_UNCLASSIFIED)


def occupancy_grid(level: Level, frame: Frame) -> Grid | None:
    """Return the level's map, or None if its render is empty."""
    if not level.labels.any():
        return None
    labels, origin = _resampled(level.labels, frame)
    at = {name: (point - origin) / _FINE for name, point in level.positions.items()}
    free = _without_specks(_with_lawns(labels, np.array(list(at.values()))))
    is_thin = ~ndimage.binary_dilation(
        ndimage.binary_opening(~free, np.ones((4, 4))), np.ones((3, 3))
    )
    may_clear = is_thin | np.isin(labels, (*_FLAT, renders.WALL, renders.OBJECTS))
    gaps = np.zeros(free.shape, np.uint8)
    for one, other in level.edges:
        _mark_gaps(gaps, at[one], at[other], labels, free, may_clear)
    free = _without_specks(free | (may_clear & (gaps > 0)))
    free = free.reshape(len(free) // 2, 2, -1, 2).sum((1, 3)) >= 3
    cells = np.select([free, ndimage.binary_dilation(free, np.ones((5, 5)))], [0, LETHAL], UNKNOWN)
    return Grid("map", transforms.planar(origin[0], origin[1], 0.0), CELL, cells.astype(np.int8))


def _resampled(labels: Labels, frame: Frame) -> tuple[Labels, Points]:
    """Return the labels on square cells of half a map's size, and the position of their corner."""
    used = np.argwhere(labels)[:, ::-1]
    low, high = (frame.corner + frame.scale * end for end in (used.min(0), used.max(0)))
    origin = (np.floor((low - _BORDER) / CELL) * CELL).round(2)
    indices = []
    for axis in (1, 0):
        count = 2 * math.ceil((high[axis] + _BORDER - origin[axis]) / CELL)
        centres = origin[axis] + _FINE * (np.arange(count) + 0.5)
        pixels = (centres - frame.corner[axis]) / frame.scale[axis]
        indices.append(pixels.astype(np.int64).clip(0, labels.shape[1 - axis] - 1))
    return labels[np.ix_(*indices)], origin


def _indices(points: Points, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    return tuple(points[:, ::-1].astype(np.int64).clip(0, np.array(shape) - 1).T)


def _with_lawns(labels: Labels, viewpoints: Points) -> Flags:
    free = labels == renders.FLOOR
    for category in _UNCLASSIFIED:
        patches = ndimage.label(labels == category)[0]
        is_large = np.bincount(patches.ravel()) * _FINE**2 >= _LAWN
        stood_on = patches[_indices(viewpoints, labels.shape)]
        free |= np.isin(patches, stood_on[(stood_on > 0) & is_large[stood_on]])
    return np.asarray(free)


def _without_specks(free: Flags) -> Flags:
    objects = ndimage.label(~free, np.ones((3, 3)))[0]
    return np.asarray(free | (np.bincount(objects.ravel()) * _FINE**2 < _SPECK)[objects])


def _mark_gaps(
    gaps: Labels, start: Points, end: Points, labels: Labels, free: Flags, may_clear: Flags
) -> None:
    """Mark a robot's width round each short obstruction on an edge. Its ends are in cells."""
    line = np.linspace(start, end, 2 + int(2 * math.dist(start, end)))
    under, ahead = _indices(line, free.shape), (end - start) / math.dist(start, end)
    for [span] in ndimage.find_objects(ndimage.label(~free[under])[0]):
        crossed = labels[under][span]
        is_sill = np.isin(crossed, _FLAT).mean() > _MOSTLY and renders.STAIRS not in crossed
        is_short = len(crossed) * _FINE / 2 <= (_LONGEST_SILL if is_sill else _THICKEST_SLIVER)
        if is_short and may_clear[under][span].mean() >= _MOSTLY:
            size = len(crossed) / 2 + 2 * _GAP_BEYOND / _FINE, _GAP_WIDTH / _FINE
            angle = math.degrees(math.atan2(ahead[1], ahead[0]))
            corners = cv2.boxPoints((line[span].mean(0).tolist(), size, angle))
            cv2.fillConvexPoly(gaps, corners.astype(np.int32), (1,))
