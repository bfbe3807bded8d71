"""Seats, tables, beds and cupboards. Each has its back at y = 0, and is centred on x = 0."""

import math

import numpy as np

from sim_bridge.scenes.furnished import textures
from sim_bridge.scenes.furnished.shapes import Finish, Span, ball, box, cushion, front, lathe, rod
from sim_bridge.scenes.furnished.style import BLACK, GREY, STEEL, WHITE, Style
from sim_bridge.scenes.scene import Part
from vln_tta_ros.core.transforms import planar


def sofa(style: Style, seats: int = 3) -> list[Part]:
    half, cloth = 0.3 * seats, style.cloth
    parts = [
        cushion((-half, half), (0.05, 0.85), (0.1, 0.32), cloth, 0.15),
        cushion((-half - 0.1, half + 0.1), (0, 0.2), (0.1, 0.82), cloth, 0.2),
        cushion((-half - 0.2, -half), (0.02, 0.88), (0.1, 0.64), cloth),
        cushion((half, half + 0.2), (0.02, 0.88), (0.1, 0.64), cloth),
        *_legs((-half - 0.1, half + 0.1), (0.1, 0.8), 0.12, style.wood),
    ]
    for left in np.arange(seats) * 0.6 - half:
        parts.append(cushion((left, left + 0.6), (0.25, 0.9), (0.3, 0.48), cloth))
        parts.append(cushion((left, left + 0.6), (0.15, 0.38), (0.46, 0.92), cloth, 0.45))
    return parts


def armchair(style: Style) -> list[Part]:
    return sofa(style, seats=1)


def bed(style: Style) -> list[Part]:
    return [
        box((-0.82, 0.82), (0, 0.07), (0, 1.1), style.wood),
        box((-0.8, 0.8), (0.07, 2.05), (0.08, 0.3), style.wood),
        cushion((-0.77, 0.77), (0.07, 2.02), (0.28, 0.54), WHITE, 0.2),
        cushion((-0.82, 0.82), (0.7, 2.06), (0.25, 0.6), style.cloth, 0.22),
        cushion((-0.8, 0.8), (0.62, 0.88), (0.42, 0.63), WHITE, 0.3),
        cushion((-0.7, -0.05), (0.1, 0.52), (0.52, 0.72), WHITE, 0.6),
        cushion((0.05, 0.7), (0.1, 0.52), (0.52, 0.72), WHITE, 0.6),
    ]


def coffee_table(style: Style) -> list[Part]:
    cup = lathe((0.25, 0.3), [(0.03, 0.42), (0.045, 0.51), (0.04, 0.51), (0, 0.44)], WHITE)
    book = box((-0.35, -0.1), (0.18, 0.38), (0.42, 0.45), style.any_colour())
    return [*_table((-0.55, 0.55), (0, 0.6), 0.42, style.wood), cup, book]


def dining_table(style: Style) -> list[Part]:
    parts = _table((-0.75, 0.75), (0.3, 1.2), 0.75, style.wood)
    for x in (-0.36, 0.36):
        for pose, plate in ((planar(x, 0, 0), 0.5), (planar(x, 1.5, math.pi), 1.0)):
            parts += (part.moved(pose) for part in _chair(style))
            parts.append(lathe((x, plate), [(0, 0.755), (0.09, 0.755), (0.13, 0.775)], WHITE))
    return parts


def desk(style: Style) -> list[Part]:
    """A desk with a computer on it."""
    keys = textures.tiles(style.rng, (70, 70, 75), 32)
    return [
        *_table((-0.7, 0.7), (0, 0.7), 0.74, style.wood),
        *_fronts((0.28, 0.68), 0.66, (0.08, 0.7), 1, 3, style.wood),
        box((-0.33, 0.33), (0.18, 0.21), (0.88, 1.28), BLACK),
        front((-0.31, 0.31), 0.212, (0.9, 1.26), textures.desktop(style.rng)),
        box((-0.03, 0.03), (0.14, 0.18), (0.74, 1.0), BLACK),
        box((-0.13, 0.13), (0.1, 0.28), (0.74, 0.755), BLACK),
        box((-0.23, 0.23), (0.42, 0.58), (0.74, 0.76), keys),
        cushion((-0.39, -0.32), (0.45, 0.56), (0.73, 0.775), BLACK, 0.8),
    ]


def office_chair(style: Style) -> list[Part]:
    parts = [
        cushion((-0.25, 0.25), (0.08, 0.58), (0.44, 0.54), BLACK),
        cushion((-0.23, 0.23), (0.02, 0.11), (0.6, 1.15), BLACK, 0.5),
        rod((0, 0.05, 0.45), (0, 0.04, 0.7), 0.025, GREY),
        rod((0, 0.32, 0.1), (0, 0.32, 0.45), 0.03, STEEL),
    ]
    for x in (-0.28, 0.28):
        parts.append(rod((x, 0.3, 0.47), (x, 0.3, 0.7), 0.015, GREY))
        parts.append(cushion((x - 0.035, x + 0.035), (0.15, 0.45), (0.69, 0.73), BLACK))
    for angle in np.arange(5) * math.tau / 5:
        x, y = 0.3 * math.sin(angle), 0.32 + 0.3 * math.cos(angle)
        parts += rod((0, 0.32, 0.13), (x, y, 0.08), 0.02, STEEL), ball((x, y, 0.035), 0.035, BLACK)
    return parts


def bookshelf(style: Style) -> list[Part]:
    parts = [box((-0.5, 0.5), (0, 0.02), (0, 1.85), style.wood)]
    parts += (box((x, x + 0.03), (0, 0.32), (0, 1.85), style.wood) for x in (-0.5, 0.47))
    shelves = np.linspace(0.05, 1.82, 6)
    parts += (box((-0.5, 0.5), (0, 0.32), (z, z + 0.03), style.wood) for z in shelves)
    for z in shelves[:-1]:
        left = -0.46
        while left < style.rng.uniform(0.25, 0.42):
            width, top = style.rng.uniform(0.025, 0.05), z + style.rng.uniform(0.22, 0.31)
            parts.append(box((left, left + width), (0.05, 0.28), (z, top), style.any_colour()))
            parts.append(box((left, left + width), (0.28, 0.281), (top - 0.07, top - 0.05), WHITE))
            left += width + 0.003
    return parts


def wardrobe(style: Style) -> list[Part]:
    return [
        *_fronts((-0.6, 0.6), 0.58, (0.45, 2.0), 2, 1, style.wood),
        *_fronts((-0.6, 0.6), 0.58, (0.06, 0.45), 1, 1, style.wood),
        box((-0.63, 0.63), (0, 0.62), (2.0, 2.05), style.wood),
        box((-0.6, 0.6), (0, 0.55), (0, 0.06), BLACK),
    ]


def chest_of_drawers(style: Style) -> list[Part]:
    return [
        *_fronts((-0.45, 0.45), 0.45, (0.1, 0.95), 1, 4, style.wood),
        box((-0.47, 0.47), (0, 0.48), (0.95, 0.98), style.wood),
        *_legs((-0.4, 0.4), (0.05, 0.4), 0.1, style.wood),
    ]


def television(style: Style) -> list[Part]:
    """A television on a low cabinet."""
    return [
        *cupboard((-0.7, 0.7), 0.42, (0, 0.48), 3, style.wood),
        box((-0.6, 0.6), (0.18, 0.22), (0.56, 1.26), BLACK),
        front((-0.575, 0.575), 0.222, (0.59, 1.235), textures.landscape(style.rng) // 5 * 3),
        box((-0.05, 0.05), (0.15, 0.19), (0.48, 0.6), BLACK),
        box((-0.25, 0.25), (0.1, 0.32), (0.48, 0.5), BLACK),
    ]


def piano(style: Style) -> list[Part]:
    parts = [
        box((-0.74, 0.74), (0, 0.35), (0, 1.25), BLACK),
        box((-0.74, 0.74), (0.35, 0.62), (0.62, 0.72), BLACK),
        box((-0.2, 0.2), (0.35, 0.37), (0.88, 1.15), WHITE),
        *(box((x, x + 0.06), (0.53, 0.6), (0, 0.62), BLACK) for x in (-0.73, 0.67)),
        *(box((x, x + 0.04), (0.35, 0.47), (0.03, 0.05), (200, 165, 70)) for x in (-0.1, 0.06)),
    ]
    for key, x in enumerate(np.arange(-0.68, 0.66, 0.035)):
        parts.append(box((x, x + 0.031), (0.38, 0.625), (0.715, 0.745), WHITE))
        if key % 7 not in (2, 6):
            parts.append(box((x + 0.022, x + 0.044), (0.38, 0.53), (0.745, 0.765), BLACK))
    return parts


def fireplace(style: Style) -> list[Part]:
    bricks = textures.bricks(style.rng)
    return [
        *(box((x, x + 0.3), (0, 0.35), (0, 1.1), bricks) for x in (-0.7, 0.4)),
        box((-0.4, 0.4), (0, 0.35), (0.78, 1.1), bricks),
        box((-0.78, 0.78), (0, 0.42), (1.1, 1.18), style.wood),
        box((-0.75, 0.75), (0, 0.5), (0, 0.06), GREY),
        front((-0.4, 0.4), 0.2, (0.06, 0.78), textures.flames(style.rng)),
        rod((-0.28, 0.26, 0.11), (0.28, 0.3, 0.13), 0.05, (80, 52, 30)),
    ]


def cupboard(x: Span, depth: float, z: Span, doors: int, finish: Finish) -> list[Part]:
    """A carcass with a row of doors."""
    return _fronts(x, depth, z, doors, 1, finish)


def _fronts(x: Span, depth: float, z: Span, columns: int, rows: int, finish: Finish) -> list[Part]:
    """A carcass with doors, or with drawers if it is one column wide."""
    parts = [box(x, (0, depth - 0.02), z, finish)]
    parts.append(box((x[0] + 0.01, x[1] - 0.01), (0.1, depth - 0.015), (z[0], z[1] - 0.01), BLACK))
    width, height = (x[1] - x[0]) / columns, (z[1] - z[0]) / rows
    for column, row in np.ndindex(columns, rows):
        left, low = x[0] + column * width, z[0] + row * height
        face = (left + 0.007, left + width - 0.007), (low + 0.007, low + height - 0.007)
        parts.append(box(face[0], (depth - 0.02, depth), face[1], finish))
        across = left + width * (0.5 if columns == 1 else 0.12 if column % 2 else 0.88)
        middle = np.array([across, depth + 0.02, low + height / 2])
        reach = (0.09, 0, 0) if columns == 1 else (0, 0, min(0.12, height / 5))
        parts.append(rod((middle - reach).tolist(), (middle + reach).tolist(), 0.011, STEEL))
    return parts


def _chair(style: Style) -> list[Part]:
    parts = _table((-0.21, 0.21), (0, 0.42), 0.46, style.wood)
    parts += (box((x, x + 0.04), (0, 0.04), (0.46, 0.95), style.wood) for x in (-0.21, 0.17))
    parts += (box((-0.2, 0.2), (0, 0.03), (z, z + 0.07), style.wood) for z in (0.6, 0.74, 0.88))
    return parts


def _table(x: Span, y: Span, height: float, finish: Finish) -> list[Part]:
    legs = _legs((x[0] + 0.04, x[1] - 0.04), (y[0] + 0.04, y[1] - 0.04), height - 0.04, finish)
    return [box(x, y, (height - 0.04, height), finish), *legs]


def _legs(x: Span, y: Span, height: float, finish: Finish) -> list[Part]:
    return [
        box((a - 0.025, a + 0.025), (b - 0.025, b + 0.025), (0, height), finish)
        for a in x
        for b in y
    ]
