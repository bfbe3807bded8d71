"""Smaller things, and those on a wall. Each has its back at y = 0, and is centred on x = 0."""

import math

import numpy as np

from sim_bridge.scenes.furnished import textures
from sim_bridge.scenes.furnished.shapes import ball, box, cushion, front, lathe, ring, rod
from sim_bridge.scenes.furnished.style import BLACK, GREY, RED, STEEL, WHITE, Style
from sim_bridge.scenes.scene import Part
from vln_tta_ros.core.transforms import planar, rigid

_CARDBOARD, _FUR = (190, 148, 98), (165, 112, 62)


def plant(style: Style) -> list[Part]:
    rng = style.rng
    pot = [(0.13, 0), (0.18, 0.3), (0.2, 0.3), (0.2, 0.35), (0.17, 0.35), (0.17, 0.31)]
    parts = [
        lathe((0, 0.35), pot, (185, 98, 60)),
        lathe((0, 0.35), [(0.17, 0.32), (0, 0.32)], (55, 38, 26)),
        rod((0, 0.35, 0.3), (0, 0.35, 1.1), 0.014, (80, 70, 35)),
    ]
    for height in np.linspace(0.5, 1.15, 36):
        green = style.choose([(40, 110, 45), (60, 140, 55), (30, 90, 40)])
        leaf = cushion((0.02, 0.34), (-0.055, 0.055), (-0.004, 0.004), green, 1.3)
        rise = rigid((0, 0, 0), (rng.normal(0, 0.2), -rng.uniform(0, 0.55), 0, 1))
        parts.append(leaf.moved(planar(0, 0.35, rng.uniform(0, math.tau), height) @ rise))
    return parts


def floor_lamp(style: Style) -> list[Part]:
    return [
        lathe((0, 0.25), [(0.16, 0), (0.15, 0.03), (0.014, 0.05), (0.014, 1.4)], BLACK),
        lathe((0, 0.25), [(0.24, 1.3), (0.14, 1.64), (0, 1.64)], (255, 240, 195)),
    ]


def rubbish_bin(style: Style) -> list[Part]:
    return [
        lathe((0, 0.2), [(0.18, 0), (0.18, 0.05)], BLACK),
        lathe((0, 0.2), [(0.175, 0.05), (0.175, 0.58)], STEEL),
        lathe((0, 0.2), [(0.183, 0.57), (0.183, 0.61)], BLACK),
        lathe((0, 0.2), [(0.18, 0.61), (0.13, 0.66), (0, 0.68)], STEEL),
        box((-0.05, 0.05), (0.36, 0.44), (0.02, 0.04), BLACK),
    ]


def guitar(style: Style) -> list[Part]:
    spruce, rosewood = (215, 150, 70), (62, 38, 24)
    parts = [
        rod((0, 0.08, 0.25), (0, 0.18, 0.25), 0.2, spruce),
        rod((0, 0.08, 0.47), (0, 0.179, 0.47), 0.145, spruce),
        rod((0, 0.1, 0.43), (0, 0.183, 0.43), 0.05, BLACK),
        box((-0.08, 0.08), (0.18, 0.19), (0.22, 0.25), rosewood),
        box((-0.027, 0.027), (0.15, 0.187), (0.49, 0.98), rosewood),
        box((-0.04, 0.04), (0.15, 0.18), (0.98, 1.13), spruce),
        *(rod((x, 0, 0.01), (x, 0.3, 0.03), 0.012, BLACK) for x in (-0.12, 0.12)),
    ]
    parts += (rod((x, 0.192, 0.24), (x, 0.192, 1.0), 0.002, STEEL) for x in (-0.018, 0, 0.018))
    parts += (rod((-0.06, 0.165, z), (0.06, 0.165, z), 0.008, STEEL) for z in (1.01, 1.05, 1.09))
    return parts


def bicycle(style: Style) -> list[Part]:
    paint = style.any_colour()
    rear, crank, hub = (-0.52, 0.25, 0.35), (-0.08, 0.25, 0.3), (0.54, 0.25, 0.35)
    seat, head = (-0.22, 0.25, 0.82), (0.38, 0.25, 0.85)
    tubes = [(rear, crank), (rear, seat), (crank, seat), (seat, head), (crank, head), (head, hub)]
    parts = [rod(start, end, 0.02, paint) for start, end in tubes]
    for x, y, z in (rear, hub):
        parts.append(ring((x, y, z), 0.325, 0.025, BLACK))
        for angle in np.arange(8) * math.pi / 8:
            dx, dz = 0.31 * math.cos(angle), 0.31 * math.sin(angle)
            parts.append(rod((x - dx, y, z - dz), (x + dx, y, z + dz), 0.003, GREY))
    return [
        *parts,
        ring(crank, 0.08, 0.012, GREY),
        rod(seat, (-0.25, 0.25, 0.93), 0.013, STEEL),
        cushion((-0.38, -0.12), (0.18, 0.32), (0.92, 0.98), BLACK, 0.8),
        rod(head, (0.35, 0.25, 1.02), 0.014, STEEL),
        rod((0.35, 0, 1.02), (0.35, 0.5, 1.02), 0.016, BLACK),
    ]


def fire_extinguisher(style: Style) -> list[Part]:
    return [
        lathe((0, 0.13), [(0.1, 0), (0.1, 0.5), (0.075, 0.57), (0.03, 0.61), (0, 0.61)], RED),
        lathe((0, 0.13), [(0.102, 0.22), (0.102, 0.38)], WHITE),
        rod((0, 0.13, 0.6), (0, 0.13, 0.68), 0.02, STEEL),
        rod((0.02, 0.13, 0.68), (-0.13, 0.13, 0.74), 0.012, BLACK),
        rod((0.02, 0.13, 0.66), (-0.13, 0.13, 0.65), 0.012, BLACK),
        rod((0, 0.13, 0.65), (0.13, 0.13, 0.6), 0.013, BLACK),
        rod((0.13, 0.13, 0.6), (0.14, 0.15, 0.22), 0.015, BLACK),
    ]


def suitcase(style: Style) -> list[Part]:
    shell = style.any_colour()
    parts = [
        cushion((-0.24, 0.24), (0.02, 0.3), (0.06, 0.74), shell, 0.22),
        rod((-0.11, 0.06, 1.02), (0.11, 0.06, 1.02), 0.016, BLACK),
    ]
    parts += (rod((x, 0.06, 0.7), (x, 0.06, 1.02), 0.009, STEEL) for x in (-0.1, 0.1))
    parts += (rod((x, 0.295, 0.14), (x, 0.295, 0.66), 0.014, shell) for x in (-0.13, 0, 0.13))
    parts += (ball((x, y, 0.035), 0.035, BLACK) for x in (-0.18, 0.18) for y in (0.07, 0.25))
    return parts


def ladder(style: Style) -> list[Part]:
    parts = [rod((x, 0.45, 0), (x, 0.04, 1.9), 0.025, STEEL) for x in (-0.22, 0.22)]
    for share in np.linspace(0.12, 0.92, 7):
        y, z = 0.45 - 0.41 * share, 1.9 * share
        parts.append(rod((-0.22, y, z), (0.22, y, z), 0.02, STEEL))
    return parts


def teddy_bear(style: Style) -> list[Part]:
    fur, muzzle = textures.fabric(style.rng, _FUR), (225, 190, 145)
    parts = [
        cushion((-0.17, 0.17), (0.03, 0.33), (0, 0.42), fur, 1.0),
        ball((0, 0.19, 0.52), 0.145, fur),
        ball((0, 0.31, 0.49), 0.06, muzzle),
        ball((0, 0.365, 0.505), 0.02, BLACK),
    ]
    for side in (-1, 1):
        parts += [
            ball((0.115 * side, 0.18, 0.64), 0.055, fur),
            ball((0.055 * side, 0.315, 0.56), 0.016, BLACK),
            rod((0.13 * side, 0.18, 0.34), (0.25 * side, 0.28, 0.24), 0.052, fur),
            ball((0.25 * side, 0.28, 0.24), 0.056, fur),
            rod((0.08 * side, 0.22, 0.07), (0.17 * side, 0.43, 0.07), 0.065, fur),
            ball((0.17 * side, 0.43, 0.08), 0.072, muzzle),
        ]
    return parts


def cardboard_boxes(style: Style) -> list[Part]:
    parts = []
    for half, low, high in ((0.3, 0.0, 0.42), (0.22, 0.42, 0.75)):
        depth = 0.25 + half
        parts.append(box((-half, half), (0.02, depth), (low, high), _CARDBOARD))
        parts.append(
            box((-0.03, 0.03), (0, depth + 0.002), (high - 0.12, high + 0.002), (150, 108, 62))
        )
        parts.append(box((0.07, 0.19), (0.1, depth + 0.002), (low + 0.06, low + 0.15), WHITE))
    return parts


def clock(style: Style) -> list[Part]:
    height = 1.7
    parts = [
        rod((0, 0, height), (0, 0.03, height), 0.24, WHITE),
        ring((0, 0.03, height), 0.24, 0.02, BLACK),
        rod((0, 0.04, height), (0.1, 0.04, height + 0.07), 0.011, BLACK),
        rod((0, 0.04, height), (-0.15, 0.04, height + 0.1), 0.008, BLACK),
    ]
    for angle in np.arange(12) * math.tau / 12:
        ends = [(r * math.sin(angle), 0.032, height + r * math.cos(angle)) for r in (0.17, 0.21)]
        parts.append(rod(ends[0], ends[1], 0.008, BLACK))
    return parts


def painting(style: Style) -> list[Part]:
    return [
        box((-0.48, 0.48), (0, 0.04), (1.2, 1.92), (175, 135, 55)),
        front((-0.41, 0.41), 0.042, (1.27, 1.85), textures.landscape(style.rng)),
    ]


def window(style: Style) -> list[Part]:
    """A window between curtains. Its view is a picture."""
    view = textures.landscape(style.rng) // 2 + 127
    parts = [front((-0.55, 0.55), 0.01, (0.95, 2.1), view)]
    parts += (box((x - 0.03, x + 0.03), (0, 0.05), (0.95, 2.1), WHITE) for x in (-0.55, 0, 0.55))
    parts += (box((-0.58, 0.58), (0, 0.06), (z - 0.03, z + 0.03), WHITE) for z in (0.95, 1.55, 2.1))
    folds = [side * (0.6 + 0.05 * fold) for side in (-1, 1) for fold in range(4)]
    parts += (rod((x, 0.05, 0.75), (x, 0.05, 2.25), 0.032, (205, 190, 165)) for x in folds)
    return parts
