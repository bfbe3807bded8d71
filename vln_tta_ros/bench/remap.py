"""How often a building is carried over to a remade map, and where its names land."""

import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from vln_tta_ros.bench.remade_maps import cell_centres, remake
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.transforms import Points
from vln_tta_ros.memory.alignment.carrying import follow_map
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.roadmap.unexplored import without_unexplored
from vln_tta_ros.perception.lidar.grid import Grid

_NAMES = 20
_WRONG_M = 0.3


def carry_names(
    maps: Sequence[Path], count: int, seed: int, drift_m: float, scratch: Path
) -> dict[str, object]:
    """Name spots on each map in turn, and show the building a remade one.

    Each building is also shown the remade map of the floor before it, which it must refuse.
    """
    rng = np.random.default_rng(seed)
    errors, seconds, others_accepted = [], [], []
    previous: tuple[Path, Grid] | None = None
    for number, path in enumerate(islice(cycle(maps), count)):
        old = without_unexplored(read_map(path))
        if not old.free_cells().any():
            raise InputError(f"{path}: has no free cell. Leave it out.")
        spots = rng.choice(cell_centres(old, old.free_cells()), _NAMES)
        remade = remake(old, rng, drift_m)
        building = _named_building(scratch / str(number), old, spots)
        started = time.process_time()
        if _follows(building, remade.grid):
            landed = np.array([(pose.x, pose.y) for pose in building.names().named.values()])
            errors.append(np.linalg.norm(landed - remade.true_positions(spots), axis=1).max())
        seconds.append(time.process_time() - started)
        if previous and previous[0] != path:
            other = _named_building(scratch / f"{number}-other", old, spots)
            others_accepted.append(_follows(other, previous[1]))
        previous = path, remade.grid
    wrong = sum(bool(each > _WRONG_M) for each in errors)
    return {
        "maps": count,
        "carried": len(errors) - wrong,
        "refused": count - len(errors),
        "wrong": wrong,
        "median_worst_name_m": float(np.median(errors or [0.0])),
        "worst_name_m": float(max(errors, default=0.0)),
        "other_floors": len(others_accepted),
        "other_floors_accepted": sum(others_accepted),
        "median_cpu_s": float(np.median(seconds)),
        "max_cpu_s": max(seconds),
    }


def _named_building(state: Path, grid: Grid, spots: Points) -> Building:
    building = Buildings(state)["building"]
    _follows(building, grid)
    with building.edit() as edit:
        poses = [PlaceMatch("", x, y, 0.0) for x, y in spots.tolist()]
        edit.names.give({f"spot {number}": pose for number, pose in enumerate(poses)})
    return building


def _follows(building: Building, grid: Grid) -> bool:
    try:
        return follow_map(building, grid, announce=lambda text: None)
    except InputError:
        return False
