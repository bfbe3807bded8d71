"""The solids that furniture is built from. Lengths are metres, and z is up."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from sim_bridge.scenes.scene import Part
from vln_tta_ros.core.observation import Pixels

Colour = tuple[int, int, int]
Finish = Colour | Pixels
"""A plain colour, or a texture that repeats every metre."""
Span = tuple[float, float]

_SEGMENTS = 24
_ANGLES = np.linspace(0, math.tau, _SEGMENTS + 1)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]], np.float32).reshape(2, 3, 2)


def box(x: Span, y: Span, z: Span, finish: Finish) -> Part:
    """Return a box along the axes."""
    outline = [(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1]), (x[0], y[0])]
    middle = [(sum(x) / 2, sum(y) / 2)] * 5
    rings = [(middle, z[0]), (outline, z[0]), (outline, z[1]), (middle, z[1])]
    return _skin([[(*corner, height) for corner in ring] for ring, height in rings], finish)


def cushion(x: Span, y: Span, z: Span, finish: Finish, roundness: float = 0.35) -> Part:
    """Return a box with rounded edges. At a `roundness` of 1 it is a ball."""
    rises = np.linspace(-math.pi / 2, math.pi / 2, _SEGMENTS // 2 + 1)[:, None]
    across = np.cos(rises)[..., None] * _CIRCLE
    points = np.dstack([across, np.broadcast_to(np.sin(rises), across.shape[:2])]).round(9)
    points = np.sign(points) * np.abs(points) ** roundness
    spans = np.array([x, y, z])
    return _skin(spans.mean(1) + points * np.diff(spans)[:, 0] / 2, finish)


def ball(centre: Sequence[float], radius: float, finish: Finish) -> Part:
    """Return a sphere."""
    x, y, z = ((each - radius, each + radius) for each in centre)
    return cushion(x, y, z, finish, roundness=1.0)


def lathe(at: Span, profile: Sequence[Span], finish: Finish, stretch: Span = (1, 1)) -> Part:
    """Return a turned shape round a vertical axis. Its profile lists radii and heights."""
    rings = [
        np.column_stack([at + radius * _CIRCLE * stretch, np.full(len(_CIRCLE), height)])
        for radius, height in profile
    ]
    return _skin(rings, finish)


def rod(start: Sequence[float], end: Sequence[float], radius: float, finish: Finish) -> Part:
    """Return a closed cylinder between two points."""
    ends = np.array([start, end], float)
    across = np.linalg.svd(ends[1:] - ends[:1])[2][1:]
    circle = radius * _CIRCLE @ across
    return _skin(
        [ends[0] + 0 * circle, ends[0] + circle, ends[1] + circle, ends[1] + 0 * circle], finish
    )


def ring(centre: Sequence[float], radius: float, thickness: float, finish: Finish) -> Part:
    """Return a hoop that stands upright, and faces along y."""
    outwards = np.column_stack([_CIRCLE[:, 0], np.zeros(len(_CIRCLE)), _CIRCLE[:, 1]])
    circles = [
        centre + outwards * (radius + thickness * out) + (0, thickness * ahead, 0)
        for out, ahead in _CIRCLE[::3]
    ]
    return _skin(circles, finish)


def front(x: Span, y: float, z: Span, picture: Pixels) -> Part:
    """Return an upright picture, which reads rightly from greater y."""
    u, v = _SQUARE[..., 0], _SQUARE[..., 1]
    corners = [x[1] + u * (x[0] - x[1]), np.full(u.shape, y), z[0] + v * (z[1] - z[0])]
    return Part(np.stack(corners, 2).astype(np.float32), _SQUARE, picture)


def _skin(rings: ArrayLike, finish: Finish) -> Part:
    """Join rows of points with triangles, and project the texture along the nearest axis."""
    grid = np.array(rings, np.float32)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    triangles = np.stack([np.stack([a, b, c], 2), np.stack([a, c, d], 2)]).reshape(-1, 3, 3)
    normals = np.abs(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    has_area = normals.max(1) > 1e-9
    axes = np.array([[1, 2], [0, 2], [0, 1]])[normals.argmax(1)]
    uv = np.take_along_axis(triangles, axes[:, None], 2)
    texture = _plain(finish) if isinstance(finish, tuple) else finish
    return Part(triangles[has_area], uv[has_area], texture)


@cache
def _plain(colour: Colour) -> Pixels:
    return np.array([[colour]], np.uint8)
