"""Keeping a building on its map: carrying all that is stored over to a remade one."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

from vln_tta_ros.core.errors import InputError, RunError, describe_error
from vln_tta_ros.memory.alignment.comparison import UnclearMap, compare_maps, describe
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.repair import repair
from vln_tta_ros.memory.snapshots import take_snapshot
from vln_tta_ros.memory.stores.floor_maps import encode_floor_map
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.perception.lidar.grid import Grid

REMEDY = (
    "What is stored is unchanged. If the map was made again, run 'vln-tta places align' with a "
    "hint. Otherwise load the building's own map, or give this one another building."
)
_log = logging.getLogger(__name__)


def follow_map(building: Building, grid: Grid, announce: Callable[[str], None]) -> bool:
    """Put a building on the robot's map, or raise `InputError`. Unexplored ground is unknown.

    Return False if the map is unrelated to the kept one, which only an empty building accepts.
    """
    revision = building.map_revision()
    kept = building.floor_map()
    if kept is None:
        _keep(building, grid, revision)
        return True
    try:
        comparison = compare_maps(kept, grid)
    except UnclearMap as error:
        if not building.is_empty():
            raise InputError(
                f"The building '{building.name}' does not match the map. {error} {REMEDY}"
            ) from error
        _keep(building, grid, revision)
        return False
    if comparison.has_moved:
        announce(carry_over(building, comparison.transform, grid, revision))
    elif comparison.has_changed:
        # Kept in the building's own frame, so that small shifts cannot add up unnoticed.
        origin = comparison.transform.inverse().matrix @ grid.origin
        _keep(building, replace(grid, origin=origin), revision)
    return True


def carry_over(building: Building, by: PlanarTransform, new_map: Grid, revision: object) -> str:
    """Move all that is stored to a new map, in one transaction. Return a sentence that says so.

    `revision` is the building's `map_revision` from before the transform was found.
    """
    for report in repair(Buildings(building.state)):
        _log.warning("%s", report)
    take_snapshot(building, "before new map")
    with building.edit() as edit:
        if building.map_revision() != revision:
            raise RunError(
                f"Another program has just changed the map of '{building.name}'. Try again."
            )
        moved = replace(Contents.of(building).moved(by), floor_map=new_map)
        edit.documents = moved.documents()
        edit.names = moved.names
        edit.moved = moved.observations
    building.note_refusal("")
    return (
        f"The building '{building.name}' is carried over to the new map, with "
        f"{len(moved.remembered())} places and {len(moved.names.named)} names. The old origin is "
        f"now at {describe(by)} ({math.degrees(by.yaw):.0f} degrees)."
    )


def _keep(building: Building, grid: Grid, revision: object) -> None:
    try:
        with building.locked():
            if building.map_revision() == revision:
                building.replace_file(Store.FLOOR_MAP, encode_floor_map(grid))
    except OSError as error:
        _log.warning("The map cannot be kept with its building. %s", describe_error(error))
