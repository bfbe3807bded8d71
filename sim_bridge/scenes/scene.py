"""Rendering textured triangles by casting rays, on a CPU and without a screen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.transforms import Transform

Floats = NDArray[np.float32]

_LARGEST_TEXTURE = 512
_SKY = (205, 222, 240)
_AMBIENT = 0.55
_LIGHTS = np.array([[0.26, 0.13, 0.36], [-0.05, 0.12, 0.08]])
"""Each one's direction, times its strength. It lights both sides of a triangle."""
_CORNER_RADIANS = 0.03
_CORNER_SHADE = 3.0
_DARKEST_CORNER = 0.65


class Part(NamedTuple):
    """Triangles that share a texture. A plain colour is a texture of one pixel."""

    triangles: Floats
    """[triangles, 3 corners, xyz], in metres."""
    uv: Floats
    """[triangles, 3 corners, 2]. v runs up the texture, which repeats."""
    texture: Pixels

    def moved(self, transform: Transform) -> "Part":
        """Return the part in the parent frame of a transform."""
        triangles = self.triangles @ transform[:3, :3].T + transform[:3, 3]
        return self._replace(triangles=triangles.astype(np.float32))


class Scene:
    """Renders colour and range along any rays."""

    def __init__(self, parts: Sequence[Part]) -> None:
        try:
            from embreex import mesh_construction, rtcore_scene
        except ImportError as error:
            raise InputError(
                "A textured world needs the package embreex, which is built only for x86_64. "
                "Run the simulated robot on such a computer."
            ) from error
        triangles = np.concatenate([part.triangles for part in parts])
        self._embree = rtcore_scene.EmbreeScene()
        corners = np.arange(3 * len(triangles), dtype=np.int32).reshape(-1, 3)
        mesh_construction.TriangleMesh(self._embree, triangles.reshape(-1, 3), corners)

        textures = {id(part.texture): part.texture for part in parts}
        numbers = {key: number for number, key in enumerate(textures)}
        self._texels, self._starts, self._sizes = _mipmaps(list(textures.values()))
        counts = [len(part.triangles) for part in parts]
        self._texture = np.repeat([numbers[id(part.texture)] for part in parts], counts)

        uv = np.concatenate([part.uv for part in parts])
        uv_edges = uv[:, 1:] - uv[:, :1]
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        areas = np.linalg.norm(normals, axis=1) + 1e-12
        light = _AMBIENT + np.abs(normals @ _LIGHTS.T).sum(1) / areas
        texels_in_a_metre = np.sqrt(np.abs(np.linalg.det(uv_edges)) / areas)
        texels_in_a_metre *= self._sizes[self._texture, 0]
        columns = [uv[:, 0], uv_edges.reshape(-1, 4), light, texels_in_a_metre]
        self._surfaces = np.column_stack(columns).astype(np.float32)

    def render(self, eye: Sequence[float], rays: Floats) -> tuple[Pixels, Floats]:
        """Return the colours and the metres along unit rays of [rows, columns, 3].

        The range is infinite where a ray meets nothing.
        """
        rows, columns = rays.shape[:2]
        directions = np.ascontiguousarray(rays.reshape(-1, 3), np.float32)
        origins = np.tile(np.array(eye, np.float32), (len(directions), 1))
        hits = self._embree.run(origins, directions, output=1)
        is_miss = hits["primID"] < 0
        ranges = np.where(is_miss, np.float32(100), hits["tfar"])
        middle = rays[rows // 2, columns // 2 : columns // 2 + 2]
        pixel_radians = math.dist(middle[0], middle[1])

        triangle = np.maximum(hits["primID"], 0)
        surface = self._surfaces.take(triangle, axis=0).T
        along, across = np.nan_to_num(hits["u"] * ~is_miss), np.nan_to_num(hits["v"] * ~is_miss)
        u = surface[0] + along * surface[2] + across * surface[4]
        v = surface[1] + along * surface[3] + across * surface[5]
        colours = self._sample(triangle, u, v, surface[7] * ranges * pixel_radians)
        colours[is_miss] = _SKY

        ranges = ranges.reshape(rows, columns)
        light = surface[6].reshape(rows, columns) * _corner_shade(ranges, pixel_radians)
        lit = cv2.multiply(colours.reshape(rays.shape), cv2.merge([light] * 3), dtype=cv2.CV_8U)
        ranges[is_miss.reshape(rows, columns)] = np.inf
        return np.asarray(cv2.GaussianBlur(lit, (3, 3), 0.5), np.uint8), ranges

    def _sample(self, triangle: NDArray[np.int32], u: Floats, v: Floats, span: Floats) -> Pixels:
        """Read each texture at the level where one texel covers a pixel's `span` of texels."""
        levels = self._sizes.shape[1]
        level = np.log2(np.maximum(1.4 * span, 1)).astype(np.int32).clip(0, levels - 1)
        entry = self._texture.take(triangle) * levels + level
        size = self._sizes.take(entry)
        column = np.floor(u * size).astype(np.int32) & (size - 1)
        row = np.floor(-v * size).astype(np.int32) & (size - 1)
        return np.asarray(self._texels.take(self._starts.take(entry) + row * size + column, 0))


def _mipmaps(textures: Sequence[Pixels]) -> tuple[Pixels, NDArray[np.int32], NDArray[np.int32]]:
    """Return all texels in one list, and the start and size of each [texture, level] in it."""
    levels = _LARGEST_TEXTURE.bit_length()
    squares = []
    for texture in textures:
        size = min(1 << (max(texture.shape[:2]) - 1).bit_length(), _LARGEST_TEXTURE)
        for _ in range(levels):
            texture = np.asarray(cv2.resize(texture, (size, size), interpolation=cv2.INTER_AREA))
            squares.append(texture)
            size = max(size // 2, 1)
    sizes = np.array([len(each) for each in squares], np.int32)
    starts = (np.cumsum(sizes**2) - sizes**2).astype(np.int32)
    texels = np.concatenate([each.reshape(-1, 3) for each in squares])
    return texels, starts, sizes.reshape(-1, levels)


def _corner_shade(ranges: Floats, pixel_radians: float) -> Floats:
    """Darken what lies deeper than its surroundings, which stands in for soft shadows."""
    nearness = 1 / np.maximum(ranges, 0.05)
    size = 2 * round(_CORNER_RADIANS / pixel_radians) + 1
    around = cv2.blur(nearness, (size, size))
    depth = (around / nearness - 1).clip(0, 1)
    # A thing far in front casts no shadow on what is behind it.
    shade = 1 - _CORNER_SHADE * depth * np.exp(-6 * depth)
    return np.asarray(np.maximum(shade, _DARKEST_CORNER), np.float32)
