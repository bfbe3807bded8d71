"""Mending a state folder's damaged buildings. The damaged files are kept beside the new ones."""

from collections.abc import Iterator
from contextlib import suppress

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.memory import snapshots
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.restoring import refill
from vln_tta_ros.memory.stores import place_database
from vln_tta_ros.memory.stores.transaction import Store, spare_of, stored_buildings
from vln_tta_ros.storage import files


def repair(buildings: Buildings, thorough: bool = True) -> list[str]:
    """Check what is stored, and mend it. Return what was done, and what is lost.

    Unless `thorough`, it mends only the damage that a glance or an earlier reader has found.
    """
    reports = list(_repair_places(buildings, thorough))
    for name in stored_buildings(buildings.state):
        if thorough or _without_spare(buildings[name]):
            reports += _repair_files(buildings[name])
    return reports


def _repair_places(buildings: Buildings, thorough: bool) -> Iterator[str]:
    state = buildings.state
    damage = place_database.find_damage(state, thorough)
    if damage is None:
        return
    with buildings[""].locked():  # all buildings share the lock
        aside = place_database.rebuild(state)
    if aside is None:  # another process has done it
        return
    refilled = 0
    for name in snapshots.buildings_with_snapshots(state):
        own = [each for each in damage.lost if files.safe_name(each[1]) == files.safe_name(name)]
        refilled += refill(buildings[name], [place for _, _, place in own])
    lost = len(damage.lost) - refilled
    yield (
        f"{state / place_database.FILE}: damaged, and kept as {aside.name}. "
        f"{damage.saved} places are saved from it, and {refilled} more from snapshots. "
        + (f"{lost} are lost. " if lost > 0 else "")
        + "A tour visits any that are missing."
    )


def _repair_files(building: Building) -> Iterator[str]:
    """Write each damaged file again, and each spare that is missing or out of date."""
    building.names()
    building.stored_roadmap()
    building.stored_laser_places()
    building.floor_map()
    has_anchor = False
    with suppress(CorruptFileError):  # only a snapshot has it
        has_anchor = bool(building.anchor())
    if not building.damaged_files and not _without_spare(building):
        return
    with building.locked():
        documents = Contents.of(building, None if has_anchor else PlanarTransform()).documents()
        damaged = building.damaged_files
        for store in damaged:
            if has_anchor or store is not Store.ANCHOR:
                building.replace_file(store, documents.get(store))
        for store in _without_spare(building):
            building.replace_file(store, building.file(store).read_bytes())
    for store, cost in damaged.items():
        yield f"{building.file(store)}: was damaged. {cost}"


def _without_spare(building: Building) -> list[Store]:
    """Return the sound files whose spare differs, as after an upgrade or an edit by hand."""
    found = []
    for store in Store:
        path = building.file(store)
        if path.exists() and store not in building.damaged_files:
            try:
                is_same = spare_of(path).read_bytes() == path.read_bytes()
            except OSError:
                is_same = False
            if not is_same:
                found.append(store)
    return found
