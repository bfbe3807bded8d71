"""What stands in kitchens and bathrooms. Each has its back at y = 0, and is centred on x = 0."""

from sim_bridge.scenes.furnished.furniture import cupboard
from sim_bridge.scenes.furnished.shapes import ball, box, cushion, lathe, ring, rod
from sim_bridge.scenes.furnished.style import BLACK, GLASS, GREY, STEEL, WHITE, Style
from sim_bridge.scenes.scene import Part

_WORKTOP = (70, 68, 66)


def fridge(style: Style) -> list[Part]:
    finish = style.choose([WHITE, STEEL])
    return [
        box((-0.36, 0.36), (0, 0.62), (0, 1.82), GREY),
        box((-0.365, 0.365), (0, 0.6), (0.04, 1.83), finish),
        cushion((-0.37, 0.37), (0.61, 0.7), (0.05, 1.2), finish, 0.08),
        cushion((-0.37, 0.37), (0.61, 0.7), (1.22, 1.83), finish, 0.08),
        rod((0.29, 0.74, 0.7), (0.29, 0.74, 1.15), 0.016, GREY),
        rod((0.29, 0.74, 1.27), (0.29, 0.74, 1.6), 0.016, GREY),
        box((-0.2, -0.05), (0.7, 0.703), (1.4, 1.6), (250, 235, 140)),
        ball((0.05, 0.7, 1.62), 0.025, style.any_colour()),
    ]


def stove(style: Style) -> list[Part]:
    parts = [
        box((-0.32, 0.32), (0, 0.6), (0, 0.88), STEEL),
        box((-0.32, 0.32), (0, 0.06), (0.88, 1.02), STEEL),
        box((-0.31, 0.31), (0.06, 0.59), (0.88, 0.89), WHITE),
        box((-0.29, 0.29), (0.6, 0.615), (0.18, 0.72), BLACK),
        box((-0.2, 0.2), (0.615, 0.618), (0.28, 0.58), GLASS),
        rod((-0.26, 0.65, 0.67), (0.26, 0.65, 0.67), 0.014, STEEL),
        lathe(
            (0.15, 0.2), [(0.1, 0.91), (0.105, 1.04), (0.02, 1.06), (0, 1.09)], style.any_colour()
        ),
    ]
    parts += (rod((x, 0.6, 0.8), (x, 0.64, 0.8), 0.024, BLACK) for x in (-0.22, -0.08, 0.08, 0.22))
    burners = [(x, y) for x in (-0.15, 0.15) for y in (0.2, 0.45)]
    parts += (rod((x, y, 0.89), (x, y, 0.91), 0.095, BLACK) for x, y in burners)
    return parts


def kitchen_sink(style: Style) -> list[Part]:
    """A sink in a run of cupboards."""
    return [
        *cupboard((-0.6, 0.6), 0.58, (0, 0.74), 2, WHITE),
        box((-0.6, -0.3), (0, 0.61), (0.74, 0.9), _WORKTOP),
        box((0.3, 0.6), (0, 0.61), (0.74, 0.9), _WORKTOP),
        box((-0.3, 0.3), (0, 0.14), (0.74, 0.905), STEEL),
        box((-0.3, 0.3), (0.56, 0.61), (0.74, 0.905), STEEL),
        *(box((x, x + 0.03), (0.14, 0.56), (0.74, 0.905), STEEL) for x in (-0.3, 0.27)),
        box((-0.3, 0.3), (0.14, 0.56), (0.74, 0.76), STEEL),
        rod((0, 0.35, 0.76), (0, 0.35, 0.765), 0.035, BLACK),
        *_tap(0.9, 0.3),
        *cupboard((-0.6, 0.6), 0.33, (1.5, 2.15), 2, WHITE),
    ]


def microwave(style: Style) -> list[Part]:
    """A microwave on a worktop."""
    parts = [
        *cupboard((-0.45, 0.45), 0.58, (0, 0.86), 2, WHITE),
        box((-0.46, 0.46), (0, 0.61), (0.86, 0.9), _WORKTOP),
        box((-0.28, 0.28), (0.08, 0.46), (0.91, 1.23), STEEL),
        box((-0.12, 0.26), (0.46, 0.465), (0.94, 1.2), BLACK),
        box((-0.07, 0.22), (0.465, 0.467), (0.98, 1.16), GLASS),
        box((-0.26, -0.15), (0.46, 0.465), (1.15, 1.2), (30, 110, 60)),
        rod((-0.1, 0.49, 0.96), (-0.1, 0.49, 1.18), 0.01, STEEL),
    ]
    parts += (rod((-0.205, 0.46, z), (-0.205, 0.48, z), 0.027, BLACK) for z in (0.99, 1.08))
    return parts


def washing_machine(style: Style) -> list[Part]:
    return [
        cushion((-0.31, 0.31), (0, 0.6), (0, 0.87), WHITE, 0.08),
        ring((0, 0.6, 0.4), 0.2, 0.035, STEEL),
        cushion((-0.19, 0.19), (0.56, 0.64), (0.21, 0.59), GLASS, 1.0),
        box((-0.3, 0.3), (0.59, 0.603), (0.705, 0.712), GREY),
        rod((0, 0.59, 0.78), (0, 0.63, 0.78), 0.04, STEEL),
        box((-0.25, -0.09), (0.59, 0.603), (0.755, 0.805), BLACK),
        box((0.1, 0.26), (0.59, 0.603), (0.745, 0.815), STEEL),
    ]


def toilet(style: Style) -> list[Part]:
    bowl = [(0.13, 0), (0.11, 0.15), (0.18, 0.32), (0.19, 0.4), (0.14, 0.4), (0.08, 0.26)]
    seat = [(0.2, 0.405), (0.2, 0.43), (0.13, 0.435), (0.13, 0.405)]
    return [
        lathe((0, 0.45), bowl, WHITE, (1, 1.3)),
        lathe((0, 0.45), seat, WHITE, (1, 1.3)),
        lathe((0, 0.45), [(0.1, 0.29), (0, 0.29)], (150, 185, 205), (1, 1.3)),
        cushion((-0.12, 0.12), (0.05, 0.4), (0, 0.4), WHITE),
        cushion((-0.22, 0.22), (0, 0.2), (0.38, 0.8), WHITE, 0.2),
        cushion((-0.235, 0.235), (0, 0.215), (0.79, 0.83), WHITE, 0.2),
        rod((0.1, 0.22, 0.72), (0.18, 0.22, 0.72), 0.012, STEEL),
        rod((0.3, 0.07, 0.65), (0.42, 0.07, 0.65), 0.055, WHITE),
    ]


def bathtub(style: Style) -> list[Part]:
    outside = [(0, 0.1), (0.27, 0.1), (0.34, 0.3), (0.36, 0.56), (0.39, 0.57), (0.39, 0.6)]
    inside = [(0.33, 0.6), (0.3, 0.36)]
    return [
        lathe((0, 0.45), [*outside, *inside], WHITE, (2.1, 1)),
        lathe((0, 0.45), [(0.31, 0.4), (0, 0.4)], (165, 210, 230), (2.1, 1)),
        *(ball((x, y, 0.06), 0.06, STEEL) for x in (-0.42, 0.42) for y in (0.28, 0.62)),
        rod((0, 0.05, 0), (0, 0.05, 0.6), 0.018, STEEL),
        *_tap(0.6, 0.22),
    ]


def washbasin(style: Style) -> list[Part]:
    basin = [
        (0.09, 0),
        (0.07, 0.62),
        (0.2, 0.72),
        (0.24, 0.86),
        (0.2, 0.86),
        (0.12, 0.75),
        (0, 0.73),
    ]
    return [
        lathe((0, 0.27), basin, WHITE, (1.25, 1)),
        cushion((-0.28, 0.28), (0, 0.13), (0.76, 0.87), WHITE, 0.2),
        *_tap(0.87, 0.14),
        box((-0.3, 0.3), (0, 0.02), (1.15, 1.85), GREY),
        box((-0.28, 0.28), (0.02, 0.022), (1.17, 1.83), (200, 220, 228)),
    ]


def _tap(base: float, height: float) -> list[Part]:
    top = base + height
    return [
        rod((0, 0.07, base), (0, 0.07, top), 0.016, STEEL),
        rod((0, 0.06, top), (0, 0.25, top), 0.016, STEEL),
        rod((0, 0.24, top), (0, 0.24, top - 0.05), 0.016, STEEL),
        *(rod((x, 0.07, base), (x, 0.07, base + 0.06), 0.024, STEEL) for x in (-0.1, 0.1)),
    ]
