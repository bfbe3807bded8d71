"""Filling a state folder with many copies of one place, to measure what a large building costs."""

import math
from dataclasses import replace
from itertools import product

from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.sightings.store import SightingStore

SPACING = 1.8
Cell = tuple[int, int]


def cells_of(places: int) -> list[Cell]:
    """Return the rows and columns of a square of so many places."""
    side = math.ceil(math.sqrt(places))
    return [divmod(place, side) for place in range(places)]


def copy_look(store: SightingStore, cells: list[Cell]) -> None:
    """Store the first look again at each cell, with its pictures."""
    [model] = store.models()
    first, *others = store.shots(store.ids(model))
    shots = [first, *(shot for shot in others if shot.look == first.look)]
    pictures = [store.picture(shot.id) for shot in shots]
    for row, column in cells:
        moved = [shot.moved(planar(row * SPACING, column * SPACING, 0)) for shot in shots]
        store.add_look(model, moved, pictures, ())


def copy_place(building: Building, cells: list[Cell]) -> None:
    """Store the first place's views again at each cell, with ways to the cells around it."""
    [(encoder, [first, *_])] = building.observations_by_encoder().items()
    ways = {cell: _way_to(cell) for cell in cells}

    def copy_at(row: int, column: int) -> Observation:
        own = ways[row, column]
        around = (ways.get((row + a, column + b)) for a, b in product((-1, 0, 1), repeat=2))
        others = tuple(each for each in around if each and each is not own)
        return replace(first, place=own.place, pose=Pose(own.position), candidates=others)

    with building.edit() as edit:
        edit.toured[encoder] = [copy_at(*cell) for cell in cells]


def _way_to(cell: Cell) -> Candidate:
    row, column = cell
    return Candidate(f"copy-{row}-{column}", (row * SPACING, column * SPACING, 0.0))
