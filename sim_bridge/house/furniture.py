"""The kinds of room, and their furniture as coloured boxes."""

from typing import NamedTuple

Colour = tuple[int, int, int]
Span = tuple[float, float]


class Box(NamedTuple):
    """A coloured box, in metres. In a piece of furniture, x runs along the wall, and y out."""

    x: Span
    y: Span
    z: Span
    colour: Colour


_WHITE, _BLACK, _STEEL = (245, 245, 245), (28, 28, 32), (140, 142, 146)
_OAK, _WALNUT, _RED = (196, 140, 72), (92, 44, 24), (200, 36, 40)
_BLUE, _GREEN, _YELLOW = (44, 84, 200), (36, 140, 44), (250, 226, 70)
_PURPLE, _ORANGE, _AQUA = (136, 44, 146), (246, 128, 24), (88, 200, 236)
_PINK, _TEAL, _LIME = (244, 132, 190), (20, 136, 140), (146, 226, 40)


def _box(width: float, y: Span, z: Span, colour: Colour, middle: float = 0.0) -> Box:
    return Box((middle - width / 2, middle + width / 2), y, z, colour)


def _table(width: float, depth: float, height: float, colour: Colour) -> list[Box]:
    return [_box(width, (0.05, depth), (height - 0.08, height), colour)] + [
        _box(0.08, (y, y + 0.08), (0, height - 0.08), colour, side * (width / 2 - 0.06))
        for side in (-1, 1)
        for y in (0.07, depth - 0.1)
    ]


def _seat(width: float, colour: Colour) -> list[Box]:
    arms = [_box(0.18, (0, 0.85), (0, 0.65), colour, side * (width / 2 - 0.09)) for side in (-1, 1)]
    back = _box(width - 0.36, (0, 0.25), (0.45, 0.95), colour)
    return [_box(width - 0.36, (0, 0.8), (0, 0.45), colour), back, *arms]


FURNITURE: dict[str, list[Box]] = {
    "sofa": _seat(1.5, _RED),
    "armchair": _seat(0.9, _PURPLE),
    "television": [
        _box(1.2, (0, 0.4), (0, 0.4), _OAK),
        _box(0.2, (0.15, 0.22), (0.4, 0.55), _BLACK),
        _box(1.3, (0.15, 0.22), (0.55, 1.3), _BLACK),
    ],
    "bed": [
        _box(1.4, (0, 0.1), (0, 1.0), _WALNUT),
        _box(1.4, (0.1, 1.15), (0, 0.55), _BLUE),
        *(_box(0.5, (0.12, 0.42), (0.55, 0.68), _WHITE, side) for side in (-0.33, 0.33)),
    ],
    "wardrobe": [
        _box(1.2, (0, 0.55), (0, 2.0), _PINK),
        _box(0.02, (0.55, 0.56), (0.05, 1.95), _WALNUT),
        *(_box(0.04, (0.55, 0.6), (0.9, 1.2), _WHITE, side) for side in (-0.1, 0.1)),
    ],
    "lamp": [
        _box(0.35, (0.2, 0.55), (0, 0.05), _BLACK),
        _box(0.05, (0.35, 0.4), (0.05, 1.3), _BLACK),
        _box(0.55, (0.1, 0.65), (1.3, 1.8), _YELLOW),
    ],
    "fridge": [
        _box(0.8, (0, 0.7), (0, 1.9), _WHITE),
        _box(0.8, (0.7, 0.71), (1.25, 1.28), _STEEL),
        _box(0.04, (0.7, 0.75), (0.7, 1.15), _STEEL, 0.3),
    ],
    "stove": [
        _box(0.9, (0, 0.65), (0, 0.9), _STEEL),
        _box(0.6, (0.65, 0.66), (0.25, 0.65), _BLACK),
        *(_box(0.25, (0.2, 0.45), (0.9, 0.93), _BLACK, side) for side in (-0.22, 0.22)),
        _box(0.9, (0, 0.5), (1.7, 1.95), _STEEL),
    ],
    "counter": [_box(1.4, (0, 0.6), (0, 0.85), _LIME), _box(1.5, (0, 0.65), (0.85, 0.9), _WHITE)],
    "bathtub": [
        _box(1.5, (0, 0.8), (0, 0.55), _WHITE),
        _box(1.3, (0.1, 0.7), (0.55, 0.56), _AQUA),
        _box(1.5, (0, 0.03), (0.55, 1.4), _AQUA),
    ],
    "towels": [
        _box(1.1, (0, 0.08), (1.5, 1.55), _STEEL),
        *(_box(0.42, (0.02, 0.12), (0.6, 1.5), _ORANGE, side) for side in (-0.26, 0.26)),
    ],
    "table": _table(1.4, 1.0, 0.78, _OAK),
    "piano": [
        _box(1.4, (0, 0.4), (0, 1.25), _WALNUT),
        _box(1.4, (0.4, 0.65), (0.6, 0.72), _WALNUT),
        _box(1.3, (0.42, 0.63), (0.72, 0.75), _WHITE),
    ],
    "desk": [*_table(1.3, 0.7, 0.75, _TEAL), _box(0.5, (0.15, 0.2), (0.75, 1.15), _WHITE)],
    "bookshelf": [
        _box(1.1, (0, 0.3), (0, 1.9), _OAK),
        *(
            _box(
                0.3,
                (0.3, 0.33),
                (0.15 + 0.45 * policy_store, 0.45 + 0.45 * policy_store),
                colour,
                side,
            )
            for policy_store in range(4)
            for side, colour in ((-0.34, _RED), (0, _TEAL), (0.34, _BLUE))
        ),
    ],
    "plant": [
        _box(0.35, (0.25, 0.6), (0, 0.4), _WALNUT),
        _box(0.06, (0.4, 0.46), (0.4, 0.7), _WALNUT),
        _box(0.8, (0.05, 0.8), (0.7, 1.25), _GREEN),
        _box(0.45, (0.2, 0.65), (1.25, 1.6), _GREEN),
    ],
}


class RoomKind(NamedTuple):
    """A type of room: its names, colours and furniture."""

    names: tuple[str, ...]
    wall: Colour
    floor: Colour
    furniture: tuple[str, ...]


ROOM_KINDS = (
    RoomKind(
        ("living room", "lounge"),
        (238, 226, 186),
        (146, 98, 62),
        ("sofa", "television", "plant", "lamp"),
    ),
    RoomKind(("bedroom",), (190, 186, 240), (96, 92, 142), ("bed", "wardrobe", "lamp", "armchair")),
    RoomKind(
        ("kitchen",), (190, 236, 184), (190, 188, 184), ("fridge", "stove", "counter", "table")
    ),
    RoomKind(
        ("bathroom", "washroom"), (184, 232, 242), (88, 142, 190), ("bathtub", "towels", "plant")
    ),
    RoomKind(("dining room",), (242, 188, 180), (140, 72, 74), ("table", "piano", "plant", "lamp")),
    RoomKind(
        ("office", "study"),
        (196, 192, 142),
        (80, 92, 84),
        ("desk", "bookshelf", "armchair", "plant"),
    ),
)
