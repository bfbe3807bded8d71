"""The finishes that the furniture of one house shares."""

from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

from sim_bridge.scenes.furnished import textures
from sim_bridge.scenes.furnished.shapes import Colour
from vln_tta_ros.core.observation import Pixels

T = TypeVar("T")
WHITE, BLACK, STEEL, GREY = (244, 244, 242), (24, 24, 27), (190, 194, 200), (105, 107, 112)
RED, GLASS = (205, 28, 28), (45, 58, 72)
CLOTH_COLOURS = {
    "red": (175, 40, 42),
    "blue": (50, 85, 165),
    "green": (55, 125, 75),
    "yellow": (225, 185, 55),
    "grey": (135, 137, 142),
}
_WOODS = ((150, 104, 62), (110, 72, 44), (190, 150, 100))


class Style:
    """A house's wood, and the random choices of its furniture."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.wood = textures.wood(rng, self.choose(_WOODS))
        self.cloths = {name: textures.fabric(rng, each) for name, each in CLOTH_COLOURS.items()}
        self.colour = "grey"
        """Of the cloth on the next piece."""

    @property
    def cloth(self) -> Pixels:
        """The texture of the present `colour`."""
        return self.cloths[self.colour]

    def choose(self, choices: Sequence[T]) -> T:
        """Return one of the choices at random."""
        return choices[int(self.rng.integers(len(choices)))]

    def any_colour(self) -> Colour:
        """Return a random strong colour."""
        return self.choose(list(CLOTH_COLOURS.values()))
