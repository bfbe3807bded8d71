"""Textures and pictures, drawn from a random generator."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from sim_bridge.scenes.furnished.shapes import Colour
from vln_tta_ros.core.observation import Pixels

_SIZE = 256
_INK = (20, 20, 24)


def wood(rng: Generator, colour: Colour) -> Pixels:
    """Return wood with a grain."""
    return _shaded(colour, 0.07 * _noise(rng, 3, 48) + 0.03 * _noise(rng, 12, 160))


def planks(rng: Generator, colour: Colour) -> Pixels:
    """Return floorboards."""
    shades = np.repeat(rng.normal(0, 0.06, 8), _SIZE // 8)[:, None] + 0.04 * _noise(rng, 4, 96)
    shades[:: _SIZE // 8] -= 0.3
    for row in range(0, _SIZE, _SIZE // 8):
        shades[row : row + _SIZE // 8, rng.integers(_SIZE)] -= 0.3
    return _shaded(colour, shades)


def tiles(rng: Generator, colour: Colour, count: int = 4) -> Pixels:
    """Return square tiles, so many to the metre."""
    step = _SIZE // count
    shades = np.kron(rng.normal(0, 0.02, (count, count)), np.ones((step, step)))
    is_joint = np.arange(_SIZE) % step < 2
    return _shaded(colour, shades - 0.22 * (is_joint[:, None] | is_joint))


def bricks(rng: Generator) -> Pixels:
    """Return a wall of red bricks."""
    picture = _blank((200, 190, 178))
    for row in range(16):
        for left in range(-(row % 2) * 32, _SIZE, 64):
            colour = (np.array([160, 78, 58]) * rng.uniform(0.8, 1.15)).tolist()
            cv2.rectangle(picture, (left, 16 * row), (left + 60, 16 * row + 13), colour, -1)
    return picture


def fabric(rng: Generator, colour: Colour) -> Pixels:
    """Return cloth, plaster or anything else with a faint mottle."""
    return _shaded(colour, 0.015 * _noise(rng, 8, 8) + 0.02 * _noise(rng, 128, 128))


def landscape(rng: Generator) -> Pixels:
    """Return hills and trees under a sky."""
    picture = _shaded((135, 185, 235), np.linspace(-0.2, 0.45, _SIZE)[:, None] + np.zeros(_SIZE))
    cv2.circle(picture, (int(rng.integers(40, 210)), 55), 18, (255, 235, 150), -1)
    columns = np.arange(_SIZE)
    for level, colour in ((115, (105, 120, 150)), (160, (80, 135, 75)), (205, (120, 165, 70))):
        ridge = level + 18 * np.sin(columns / rng.uniform(22, 50) + rng.uniform(0, math.tau))
        picture[columns[:, None] > ridge] = colour
    for x, y in rng.integers((10, 170), (245, 225), (6, 2)).tolist():
        cv2.line(picture, (x, y), (x, y + 24), (85, 60, 35), 4)
        cv2.circle(picture, (x, y), 14, (35, 90, 45), -1)
    return picture


def desktop(rng: Generator) -> Pixels:
    """Return a computer's screen, with a window of text."""
    picture = _blank((35, 105, 190))
    cv2.rectangle(picture, (0, 238), (_SIZE, _SIZE), _INK, -1)
    cv2.rectangle(picture, (60, 35), (225, 200), (245, 245, 245), -1)
    for row in range(55, 190, 14):
        cv2.line(picture, (70, row), (int(rng.integers(140, 215)), row), (90, 90, 100), 3)
    for row in range(15, 200, 42):
        cv2.rectangle(picture, (12, row), (30, row + 24), (245, 205, 90), -1)
    return picture


def flames(rng: Generator) -> Pixels:
    """Return a fire in a dark hearth."""
    picture = _blank((18, 12, 10))
    for height, colour in ((190, (225, 70, 15)), (140, (255, 150, 25)), (85, (255, 230, 120))):
        for x in rng.integers(60, 196, 7).tolist():
            tip = x + int(rng.integers(-15, 15)), 235 - int(height * rng.uniform(0.6, 1))
            cv2.fillConvexPoly(picture, np.array([(x - 22, 235), tip, (x + 22, 235)]), colour)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 3), np.uint8)


def _noise(rng: Generator, columns: int, rows: int) -> np.ndarray:
    return cv2.resize(rng.normal(size=(rows, columns)), (_SIZE, _SIZE))


def _blank(colour: Colour) -> Pixels:
    return np.full((_SIZE, _SIZE, 3), colour, np.uint8)


def _shaded(colour: Colour, shades: np.ndarray) -> Pixels:
    return np.asarray((np.array(colour) * (1 + shades[..., None])).clip(0, 255), np.uint8)
