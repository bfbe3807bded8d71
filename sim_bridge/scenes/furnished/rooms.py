"""The kinds of room and of piece in a furnished house, and what people call them."""

from collections.abc import Callable
from typing import NamedTuple

from sim_bridge.scenes.furnished import belongings, fittings, furniture
from sim_bridge.scenes.furnished.style import Style
from sim_bridge.scenes.scene import Part


class Kind(NamedTuple):
    """A kind of piece."""

    build: Callable[[Style], list[Part]]
    names: tuple[str, ...]
    """Empty for one that nobody asks for."""
    has_legs: bool = False
    """The laser sees through it, so it is on the keep-out mask."""
    stands_free: bool = False


class RoomKind(NamedTuple):
    """A kind of room, with the pieces that each one has."""

    names: tuple[str, ...]
    pieces: tuple[Kind, ...]
    is_tiled: bool = False


SOFA = Kind(furniture.sofa, ("sofa", "couch"))
ARMCHAIR = Kind(furniture.armchair, ("armchair",))
BIN = Kind(belongings.rubbish_bin, ("bin", "trash can"))
PLANT = Kind(belongings.plant, ("plant", "potted plant"))
_BOOKSHELF = Kind(furniture.bookshelf, ("bookshelf", "bookcase"))
_WINDOW = Kind(belongings.window, ())

LIVING_ROOM = RoomKind(
    ("living room", "lounge"),
    (
        Kind(furniture.coffee_table, ("coffee table",), has_legs=True, stands_free=True),
        SOFA,
        Kind(furniture.television, ("television", "tv")),
        ARMCHAIR,
        _WINDOW,
    ),
)
KITCHEN = RoomKind(
    ("kitchen",),
    (
        Kind(fittings.kitchen_sink, ("kitchen sink",)),
        Kind(fittings.stove, ("stove", "oven")),
        Kind(fittings.fridge, ("fridge", "refrigerator")),
        Kind(fittings.microwave, ("microwave",)),
        BIN,
    ),
    is_tiled=True,
)
OTHER_ROOMS = (
    RoomKind(
        ("bedroom",),
        (
            Kind(furniture.bed, ("bed",)),
            Kind(furniture.wardrobe, ("wardrobe",)),
            Kind(furniture.chest_of_drawers, ("chest of drawers", "dresser")),
            _WINDOW,
        ),
    ),
    RoomKind(
        ("bathroom",),
        (
            Kind(fittings.bathtub, ("bathtub", "bath")),
            Kind(fittings.toilet, ("toilet",)),
            Kind(fittings.washbasin, ("washbasin",)),
            Kind(fittings.washing_machine, ("washing machine",)),
        ),
        is_tiled=True,
    ),
    RoomKind(
        ("office", "study"),
        (
            Kind(furniture.desk, ("desk", "computer"), has_legs=True),
            _BOOKSHELF,
            Kind(furniture.office_chair, ("office chair",), has_legs=True),
            BIN,
            _WINDOW,
        ),
    ),
    RoomKind(
        ("dining room",),
        (Kind(furniture.dining_table, ("dining table",), has_legs=True, stands_free=True), _WINDOW),
    ),
)
HALLWAY = RoomKind(("hallway", "corridor"), ())
EXTRAS = (
    PLANT,
    Kind(furniture.piano, ("piano",)),
    Kind(furniture.fireplace, ("fireplace",)),
    Kind(belongings.floor_lamp, ("lamp", "floor lamp")),
    Kind(belongings.guitar, ("guitar",)),
    Kind(belongings.bicycle, ("bicycle", "bike")),
    Kind(belongings.fire_extinguisher, ("fire extinguisher",)),
    Kind(belongings.suitcase, ("suitcase",)),
    Kind(belongings.ladder, ("ladder",)),
    Kind(belongings.teddy_bear, ("teddy bear",)),
    Kind(belongings.cardboard_boxes, ("cardboard boxes",)),
    Kind(belongings.clock, ("clock",)),
    Kind(belongings.painting, ("painting",)),
)
"""A house has some of these, in any of its untiled rooms."""
NEVER_THERE = ("treadmill", "aquarium", "staircase", "vending machine", "pool table", "printer")
