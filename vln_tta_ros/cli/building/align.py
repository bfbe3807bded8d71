"""The action `places align`, which carries a building over to a remade map."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.building import common
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.alignment.carrying import carry_over
from vln_tta_ros.memory.alignment.comparison import Hint, UnclearMap, compare_maps, describe
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.roadmap.unexplored import without_unexplored
from vln_tta_ros.perception.lidar.grid import Grid

_MAX_METRES = 1e7


def run(args: argparse.Namespace) -> None:
    hint = _hint(args)
    state = flags.state(args)
    building = common.one_building(state, args.building)
    if building.is_empty():
        raise InputError(f"{state}: has no place or name to carry over. Check --state.")
    revision = building.map_revision()
    kept = building.floor_map()
    new = _read(args.new, kept)
    old = _read(args.old, kept) if args.old else kept
    if old is None:
        raise InputError(f"No map is kept with '{building.name}'. Give OLD.yaml too.")
    if kept and args.old and not _has_frame_of(kept, old):
        if not _has_frame_of(kept, new):
            raise InputError(
                f"{args.old}: is not the map of '{building.name}'. Leave it out, and the map that "
                "is kept with the building is used."
            )
        print(flags.printable(f"'{building.name}' is on {args.new} already. Nothing is changed."))
        if hint:
            print("If it lies wrongly there, leave out OLD.yaml, and hint from where it is now.")
        return
    transform = _transform(args, old, new, hint)
    if args.dry_run:
        print(f"The old origin is at {describe(transform)} on the new map. Nothing is changed.")
        return
    print(flags.printable(carry_over(building, transform, new, revision)))


def _hint(args: argparse.Namespace) -> Hint | None:
    spots = np.array([[0.0, 0.0, *args.hint[:2]]] if args.hint else args.spot or []).reshape(-1, 4)
    if args.hint and abs(args.hint[2]) > math.tau:
        raise InputError("--hint takes x and y in metres, and then a yaw in radians.")
    if np.abs(spots).max(initial=0) > _MAX_METRES:
        raise InputError("The hint lies on no map. Give it in metres.")
    if args.exact and not args.hint and len(np.unique(spots[:, :2], axis=0)) < 2:
        raise InputError("--exact needs --hint, or two different --spot.")
    yaw = args.hint[2] if args.hint else None
    return Hint(spots[:, :2], spots[:, 2:], yaw) if len(spots) else None


def _transform(
    args: argparse.Namespace, old: Grid, new: Grid, hint: Hint | None
) -> PlanarTransform:
    if hint and args.exact:
        return hint.transform()
    try:
        comparison = compare_maps(old, new, hint)
    except UnclearMap as error:
        remedy = (
            "Check the hint, add a --spot, or add --exact." if hint else "Add --hint or --spot."
        )
        raise InputError(
            f"{args.new}: cannot be aligned with the old map. {error} Nothing is changed. {remedy}"
        ) from error
    return comparison.transform if comparison.has_moved else PlanarTransform()


def _read(path: Path, kept: Grid | None) -> Grid:
    grid = without_unexplored(read_map(path))
    return replace(grid, frame=kept.frame) if kept else grid


def _has_frame_of(kept: Grid, grid: Grid) -> bool:
    try:
        return not compare_maps(kept, grid).has_moved
    except UnclearMap:
        return False
