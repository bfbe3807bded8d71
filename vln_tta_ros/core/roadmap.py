"""A roadmap: a building's places, and the ways between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

Point = tuple[float, float]
"""x and y in the map frame, in metres."""

_PASSING = " (in passing)"


@dataclass(frozen=True)
class Roadmap:
    """Places by id, and the pairs of ids that a robot can drive between, in both directions."""

    places: Mapping[str, Point]
    ways: Sequence[tuple[str, str]]

    @cached_property
    def neighbours(self) -> dict[str, list[str]]:
        found: dict[str, dict[str, None]] = {name: {} for name in self.places}
        for one, other in self.ways:
            found[one][other] = found[other][one] = None
        return {name: list(others) for name, others in found.items()}


def roadmap_of_graph(
    positions: Mapping[str, Sequence[float]], neighbours: Mapping[str, Iterable[str]]
) -> Roadmap:
    """Return a graph of viewpoints as a roadmap, without their heights."""
    ways = [(one, other) for one, others in neighbours.items() for other in others]
    return Roadmap({name: (at[0], at[1]) for name, at in positions.items()}, ways)


def place_name(x: float, y: float) -> str:
    """Return the id of a new place: its position, to a centimetre."""
    return f"{round(x, 2) + 0.0:.2f},{round(y, 2) + 0.0:.2f}"


def passing_name(x: float, y: float) -> str:
    """Return the id of a spot between places where the robot stands. No way leads back to it."""
    return place_name(x, y) + _PASSING


def is_passing(place: str) -> bool:
    return place.endswith(_PASSING)
