"""The actions of `places` that export, import, repair and restore a building."""

import argparse
import sys
import tempfile
from pathlib import Path

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.building import common
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory import snapshots
from vln_tta_ros.memory.archive import read_archive, write_archive
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.sightings.transfer import export_sightings, import_sightings
from vln_tta_ros.memory.stores.place_database import find_damage
from vln_tta_ros.memory.stores.places import is_temporary
from vln_tta_ros.storage.files import safe_name
from vln_tta_ros.storage.state import state_folder


def run_export(args: argparse.Namespace) -> None:
    state = flags.state(args)
    damage = find_damage(state)
    building = common.one_building(state, args.building)
    if is_temporary(building.name) or building.is_empty():
        raise InputError(f"{state}: has no place or name on a map. Run 'vln-tta tour' first.")
    if args.out.exists():
        raise InputError(f"{args.out}: exists already. Choose another --out.")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    contents = _read_without_lock(building)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        sightings = Path(scratch, "sightings")
        shots = export_sightings(building, contents.anchor, sightings)
        count = write_archive(args.out, building.name, contents, sightings)
    held = f"{count} places and {len(contents.names.named)} names"
    print(flags.printable(f"Exported {held} of '{building.name}' to {args.out}"))
    if shots:
        print(f"It holds the sightings of {shots} pictures, and not the pictures themselves.")
    if damage or building.damaged_files:
        print("The store is damaged, so the file has only what can be read.", file=sys.stderr)


def run_import(args: argparse.Namespace) -> None:
    from vln_tta_ros.memory.merging import merge
    from vln_tta_ros.memory.repair import repair

    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        sightings = Path(scratch, "sightings")
        source, packed = read_archive(args.file, sightings)
        buildings = Buildings(state_folder(args.state))
        building = buildings[args.building or source]
        _print(repair(buildings))
        snapshots.take_snapshot(building, "before import")
        merged = merge(building, packed, args.file, args.replace)
        if shots := import_sightings(building, sightings, merged.to_own_map):
            print(f"Imported the sightings of {shots} pictures.")
    snapshots.take_snapshot(building)
    count = len(packed.names.named) - len(merged.kept_names)
    _print([f"Imported {merged.new_places} new places and {count} names of '{building.name}'."])
    if merged.kept_names:
        kept = ", ".join(merged.kept_names)
        _print([f"These names stay as they were, unless you add --replace: {kept}."])
    print("Give the pilot that name as its building, and start it again if it runs.")


def run_repair(args: argparse.Namespace) -> None:
    from vln_tta_ros.memory.repair import repair

    _print(repair(Buildings(flags.state(args))) or ["Nothing is damaged."])


def run_snapshots(args: argparse.Namespace) -> None:
    lines = [
        f"{building.name}  {snapshot.describe()}  {snapshot.path}"
        for building in _with_snapshots(args)
        for snapshot in snapshots.list_snapshots(building)
    ]
    _print(lines or ["There is no snapshot yet."])


def run_restore(args: argparse.Namespace) -> None:
    from vln_tta_ros.memory.repair import repair
    from vln_tta_ros.memory.restoring import restore

    state = flags.state(args)
    buildings = _with_snapshots(args)
    if len(buildings) > 1:
        names = ", ".join(each.name for each in buildings)
        raise InputError(f"{state}: has snapshots of {names}. Add --building.")
    found = snapshots.list_snapshots(buildings[0]) if buildings else []
    chosen = next((each for each in found if args.number in (None, each.number)), None)
    if chosen is None:
        raise InputError(f"{state}: has no such snapshot. See 'vln-tta places snapshots'.")
    described = chosen.describe()
    name, packed = read_archive(chosen.path)  # it has the name in full, and is read before it goes
    _print(repair(Buildings(state)))
    added = restore(Buildings(state)[name], packed, chosen)
    held = f"{len(packed.names.named)} names, and {added} places that were missing"
    _print([f"Restored {described} of '{name}': {held}."])


def _with_snapshots(args: argparse.Namespace) -> list[Building]:
    state = flags.state(args)
    names = snapshots.buildings_with_snapshots(state)
    if args.building:
        names = [each for each in names if safe_name(each) == safe_name(args.building)]
    return [Buildings(state)[name] for name in names]


def _read_without_lock(building: Building) -> Contents:
    """Read a building again if it was carried over meanwhile. A lock would need a writable disk."""
    while True:
        revision = building.map_revision()
        contents = Contents.of(building)
        if building.map_revision() == revision:
            return contents


def _print(lines: list[str]) -> None:
    for line in lines:
        print(flags.printable(line))
