"""Equirectangular panoramas of a house, by casting one ray for each pixel."""

import math

import numpy as np
from numpy.typing import NDArray

from sim_bridge.house.layout import CEILING, House
from vln_tta_ros.core.geometry import Position
from vln_tta_ros.core.observation import Pixels

WIDTH, HEIGHT = 576, 288  # a multiple of 12 columns, so that turning by a view is a plain roll
_CEILING_COLOUR = (226, 226, 222)
_SHADES = np.array([0.95, 0.86, 1.0], np.float32)  # of faces along x, y and z

# Column 0 looks along heading -180 degrees. No ray is parallel to an axis.
_HEADINGS = ((np.arange(WIDTH) + 0.5) / WIDTH - 0.5) * math.tau
_DIRECTIONS = np.stack([np.sin(_HEADINGS), np.cos(_HEADINGS)]).astype(np.float32)
_SLOPES = np.tan((0.5 - (np.arange(HEIGHT) + 0.5) / HEIGHT) * math.pi).astype(np.float32)


def render(house: House, eye: Position) -> Pixels:
    """The view from `eye`, centred on heading 0. Arrays here are columns x rows."""
    boxes = [*house.walls, *house.furniture]
    palette = [box.colour for box in boxes] + [room.floor for room in house.rooms]
    palette.append(_CEILING_COLOUR)
    # Depth is distance along the ground, so each box's sides are found once for a whole column.
    to_planes = np.where(_SLOPES > 0, CEILING - eye[2], -eye[2]) / _SLOPES
    depth = np.tile(to_planes.astype(np.float32), (WIDTH, 1))
    paint = _floor_rooms(house, eye, depth) + len(boxes)
    paint[:, _SLOPES > 0] = len(palette) - 1
    face = np.full((WIDTH, HEIGHT), 2, np.int8)

    spans = np.array([(box.x, box.y, box.z) for box in boxes], np.float32)
    spans -= np.array(eye, np.float32)[:, None]
    crossings = spans[:, :2, :, None] / _DIRECTIONS[:, None, :]
    entries, far = crossings.min(2), crossings.max(2).min(1)
    near, side = entries.max(1), entries.argmax(1).astype(np.int8)
    hit = (near < far) & (far > 0)
    solid = np.array([box.z == (0, CEILING) for box in boxes])
    hit &= near <= np.where(hit & solid[:, None], near, np.inf).min(0)

    for index in np.flatnonzero(hit.any(1)):
        columns = np.flatnonzero(hit[index])
        levels = spans[index, 2, :, None] / _SLOPES
        entry, top = near[index, columns, None], levels.min(0)
        distance = np.maximum(entry, top)
        end = np.minimum(np.minimum(far[index, columns, None], levels.max(0)), depth[columns])
        seen = (distance > 0) & (distance < end)
        depth[columns] = np.where(seen, distance, depth[columns])
        paint[columns] = np.where(seen, index, paint[columns])
        struck = np.where(entry > top, side[index, columns, None], np.int8(2))
        face[columns] = np.where(seen, struck, face[columns])

    shaded = (np.array(palette)[:, None] * _SHADES[:, None]).astype(np.uint8).reshape(-1, 3)
    return np.take(shaded, (paint * len(_SHADES) + face).T, axis=0)


def _floor_rooms(house: House, eye: Position, depth: NDArray[np.float32]) -> NDArray[np.int16]:
    """Which room's floor each ray would reach."""
    x, y = (eye[axis] + depth * _DIRECTIONS[axis, :, None] for axis in (0, 1))
    rooms = np.zeros((WIDTH, HEIGHT), np.int16)
    for index, room in enumerate(house.rooms):
        rooms[(room.x[0] <= x) & (x < room.x[1]) & (room.y[0] <= y) & (y < room.y[1])] = index
    return rooms
