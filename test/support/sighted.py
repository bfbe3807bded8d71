"""A robot in two small rooms, with a stand-in image model that knows a few things by colour."""

import zlib
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from sim_bridge.robot import rig
from sim_bridge.robot.finding import RobotInWorld
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.scenes.furnished.shapes import box
from sim_bridge.scenes.world import Request, World
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.perception.encoders import image_model
from vln_tta_ros.perception.encoders.siglip.faces import cut_faces
from vln_tta_ros.perception.encoders.siglip.windows import window_patches
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid

COLOURS = {"piano": (1, 0, 1), "guitar": (0, 1, 1), "trash can": (0, 1, 0), "sofa": (1, 0, 0)}
SYNONYMS = {"couch": "sofa", "bin": "trash can", "kitchen": "guitar"}
"""A kitchen is known by walls in the guitar's colour."""
THINGS = [("piano", 8.2, 3.2), ("trash can", 0.8, 0.8), ("trash can", 8.2, 0.8), ("sofa", 0.8, 3.2)]
_WALLS = [
    ((-0.1, 9.1), (-0.1, 0)),
    ((-0.1, 9.1), (4, 4.1)),
    ((-0.1, 0), (0, 4)),
    ((9, 9.1), (0, 4)),
    ((4.45, 4.55), (0, 1.4)),
    ((4.45, 4.55), (2.6, 4)),
]
_WIDTH = 64
_HALF = 0.3


class ColourModel:
    """Has the methods of `ImageModel`. A window fits a thing as far as its colour fills it."""

    checkpoint = SimpleNamespace(fingerprint="colours")

    def faces(self, panorama, heading):
        images = cut_faces(panorama, heading, 112, torch.device("cpu"))
        pictures = ((images + 1) * 127.5).byte().permute(0, 2, 3, 1).contiguous().numpy()
        return pictures, pictures

    def windows(self, pictures):
        patches = window_patches(14)
        vectors = np.zeros((len(pictures), len(patches), _WIDTH), np.float32)
        for picture, own in zip(pictures, vectors, strict=True):
            is_bright = cv2.resize(picture, (56, 56)) > 90
            for axis, colour in enumerate(COLOURS.values()):
                shows = (is_bright == np.array(colour, bool)).all(2).reshape(14, 4, 14, 4)
                shares = patches @ shows.mean((1, 3)).ravel() / patches.sum(1)
                own[:, axis] = 0.14 * np.minimum(2 * shares, 1) ** 0.25
        vectors[..., -1] = np.sqrt(1 - (vectors**2).sum(2))
        return vectors

    embed_pictures = windows

    def embed_texts(self, texts):
        vectors = np.zeros((len(texts), _WIDTH), np.float32)
        for text, vector in zip(texts, vectors, strict=True):
            noun = text.removeprefix("a photo of ").removeprefix("a ").rstrip(".")
            noun = noun.removesuffix(" indoors")
            noun = SYNONYMS.get(noun, noun)
            if noun in COLOURS:
                vector[list(COLOURS).index(noun)] = 1
            else:
                noise = np.random.default_rng(zlib.crc32(noun.encode())).normal(size=_WIDTH - 5)
                vector[4:-1] = noise / np.linalg.norm(noise)
        return vectors


def use_colour_model(monkeypatch):
    pytest.importorskip("embreex")
    monkeypatch.setattr(image_model, "shared_image_model", lambda options: ColourModel())
    monkeypatch.setattr(rig, "_TEXTURED_WIDTH", 384)
    monkeypatch.setattr(rig, "_TEXTURED_SIZE", (160, 90))


def two_rooms(things=THINGS, on_the_map=THINGS, has_kitchen=False):
    """Return the world. Things that have moved may differ from those `on_the_map`."""
    cells = np.zeros((100, 200), np.int8)
    for x, y in [*_WALLS, *(_spans(x, y) for _, x, y in on_the_map)]:
        (left, right), (near, far) = np.round((np.array([x, y]) + 0.5) / 0.05).astype(int)
        cells[near:far, left:right] = LETHAL
    cells[:8] = cells[-8:] = cells[:, :8] = cells[:, -8:] = -1
    parts = [box(x, y, (0, 2.5), (220, 220, 220)) for x, y in _WALLS]
    parts += (box((0, 9), (0, 4), z, (190, 190, 190)) for z in ((-0.1, 0), (2.5, 2.6)))
    if has_kitchen:
        paint = tuple(255 * each for each in COLOURS["guitar"])
        east = [((4.6, 9), (0, 0.02)), ((4.6, 9), (3.98, 4)), ((8.98, 9), (0, 4))]
        parts += (box(x, y, (0, 2.5), paint) for x, y in east)
    for name, x, y in things:
        parts.append(box(*_spans(x, y), (0, 1.0), tuple(255 * each for each in COLOURS[name])))
    grid = Grid("map", planar(-0.5, -0.5, 0), 0.05, cells)
    return World("rooms", parts, grid, None, (2.5, 2.0, 0.0))


def stands_at(pose, x, y):
    """Return whether a pose counts as having found the thing at a point."""
    corners = (x - _HALF, y - _HALF, 0), (x + _HALF, y + _HALF, 1)
    return Request("", "object", [corners]).is_found_at(pose)


def sighted_robot(state: Path, camera="equirectangular", world=None, depth=False, **settings):
    spec = RobotSpec(camera=camera, camera_height=0.3 if camera == "forward" else 1.4, depth=depth)
    values = {"policy": "none", "adapt": "none", "state_dir": str(state), **settings}
    return RobotInWorld(world or two_rooms(), spec, values)


def _spans(x, y):
    return (x - _HALF, x + _HALF), (y - _HALF, y + _HALF)
