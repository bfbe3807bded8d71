"""List, name, share, repair or carry over the places that a robot remembers."""

import argparse
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.building import backups, common, recordings
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.building import Building, Buildings, Edit
from vln_tta_ros.memory.names import NameInUse
from vln_tta_ros.memory.pose_files import POSE_SUFFIXES, read_poses
from vln_tta_ros.memory.sightings.transfer import count_sightings
from vln_tta_ros.memory.snapshots import take_snapshot
from vln_tta_ros.memory.stores.place_database import find_damage
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.policies.tokenizer import main_words
from vln_tta_ros.storage.state import state_folder

_BAG_FILES = (".mcap", ".db3", ".zstd", "metadata.yaml")
_LISTED_WORDS = 6
_REPLACE = "move a name that another place has"


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, act: Any, about: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=about, description=about, allow_abbrev=False)
        action.add_argument("--building", default="", metavar="NAME", help="if there are several")
        flags.add_state(action)
        action.set_defaults(act=act)
        return action

    listing = add("list", _list, "a line for each place and each name")
    listing.add_argument("--json", action="store_true", help="print JSON")
    name = add("name", _name, "name the running robot's pose, or a given place")
    name.add_argument("name", nargs="+", metavar="NAME")
    name.add_argument("--replace", action="store_true", help=_REPLACE)
    given = name.add_mutually_exclusive_group()
    given.add_argument("--place", metavar="ID", help="a remembered place")
    given.add_argument(
        "--at", type=flags.finite, nargs="+", metavar="NUMBER", help="x and y, and a yaw in radians"
    )
    flags.add_robot(name, wait=10)
    rename = add("rename", _rename, "change a name")
    rename.add_argument("old", metavar="OLD")
    rename.add_argument("new", metavar="NEW")
    remove = add("remove", _remove, "remove a name")
    remove.add_argument("name", nargs="+", metavar="NAME")
    add("corrections", _corrections, "list what an operator has ruled out")
    undo = add("undo", _undo, "undo the corrections of a description")
    undo.add_argument("phrase", nargs="+", metavar="TEXT")
    export = add("export", backups.run_export, "write a building's places and names as one file")
    export.add_argument("--out", type=flags.path, required=True, metavar="FILE", help="a zip file")
    load = add("import", _import, "add a rosbag2 recording, an export, or a file of named poses")
    load.add_argument("file", type=flags.path, metavar="FILE")
    load.add_argument("--replace", action="store_true", help=_REPLACE)
    load.add_argument(
        "--frame",
        default=PilotSettings.map_frame,
        metavar="NAME",
        help=f"the pilot's map_frame, which poses must be in (default: {PilotSettings.map_frame})",
    )
    recordings.add_flags(load)
    _add_align_flags(add("align", _align, "carry a building over to a remade map"))
    add("repair", backups.run_repair, "check all buildings, and mend what is damaged")
    add("snapshots", backups.run_snapshots, "list the automatic snapshots")
    restore = add("restore", backups.run_restore, "put back a snapshot's names and places")
    restore.add_argument(
        "number", type=flags.positive, nargs="?", metavar="NUMBER", help="default: the newest"
    )


def _add_align_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        type=flags.path,
        nargs="?",
        metavar="OLD.yaml",
        help="the building's map so far (default: the copy that is kept with it)",
    )
    parser.add_argument("new", type=flags.path, metavar="NEW.yaml", help="the remade map")
    hint = parser.add_mutually_exclusive_group()
    hint.add_argument(
        "--hint",
        type=flags.finite,
        nargs=3,
        metavar=("X", "Y", "YAW"),
        help="roughly where the old map's origin lies on the new one, in metres and radians",
    )
    hint.add_argument(
        "--spot",
        type=flags.finite,
        nargs=4,
        action="append",
        metavar=("OLD_X", "OLD_Y", "NEW_X", "NEW_Y"),
        help="roughly where one spot is on both maps; may be repeated",
    )
    parser.add_argument(
        "--exact", action="store_true", help="take the hint as it is, whatever the walls say"
    )
    parser.add_argument("--dry-run", action="store_true", help="only print the transform")


def run(args: argparse.Namespace) -> None:
    args.act(args)


def _list(args: argparse.Namespace) -> None:
    find_damage(flags.state(args))
    buildings = common.buildings(flags.state(args), args.building)
    rows = [row for building in buildings for row in _rows(building)]
    if args.json:
        print(json.dumps(rows))
        return
    for row in rows:
        label = "named" if row["name"] else row["place"]
        at = f"({row['x']:6.1f}, {row['y']:6.1f})"
        about = row["name"] or " ".join(row["words"])
        print(flags.printable(f"{row['building']}  {label:<14}  {at}  {about}".rstrip()))
    named = sum(bool(row["name"]) for row in rows)
    counts = f"{len(rows) - named} places, {named} names"
    if shots := sum(map(count_sightings, buildings)):
        counts += f", and the sightings of {shots} pictures"
    print(counts if rows or shots else "No place is remembered. 'vln-tta tour' visits them.")


def _rows(building: Building) -> Iterator[dict[str, Any]]:
    stored = building.observations_by_encoder().values()
    places = {seen.place: seen for observations in stored for seen in observations}
    for seen in places.values():
        captions = " ".join(seen.views.captions if seen.views else ())
        yield {
            "building": building.name,
            "place": seen.place,
            "name": "",
            "x": seen.pose.position[0],
            "y": seen.pose.position[1],
            "ways": [each.place for each in seen.candidates],
            "words": main_words(captions, _LISTED_WORDS),
        }
    for name, pose in building.names().named.items():
        yield {
            "building": building.name,
            "place": pose.place,
            "name": name,
            "x": pose.x,
            "y": pose.y,
            "yaw": pose.yaw,
            "ways": [],
            "words": [],
        }


def _name(args: argparse.Namespace) -> None:
    name = " ".join(args.name)
    if not args.place and not args.at:
        named = common.ask_navigator(args, "NamePlace", name=name, replace=args.replace)
        if not named.success:
            raise InputError(named.message)
        print(flags.printable(named.message))
        return
    building = common.one_building(state_folder(args.state), args.building)
    pose = _given_pose(args, building)
    [name] = _give_names(building, {name: pose}, args.replace)
    at = f"({pose.x:.1f}, {pose.y:.1f})"
    print(flags.printable(f"{at} of '{building.name}' is now called '{name}'."))


def _given_pose(args: argparse.Namespace, building: Building) -> PlaceMatch:
    if args.at:
        x, y, yaw = (*args.at, 0.0, 0.0)[:3]
        if len(args.at) not in (2, 3) or abs(yaw) > math.tau:
            raise InputError("--at takes x and y in metres, and then perhaps a yaw in radians.")
        return PlaceMatch("", x, y, yaw)
    for row in _rows(building):
        if row["place"] == args.place and not row["name"]:
            return PlaceMatch(args.place, row["x"], row["y"], 0.0)
    raise InputError(f"'{building.name}' has no place '{args.place}'. See 'vln-tta places list'.")


def _give_names(building: Building, poses: Mapping[str, PlaceMatch], replace: bool) -> list[str]:
    try:
        with _editing(building) as edit:
            return edit.names.give(poses, replace)
    except NameInUse as error:
        raise InputError(f"{error} Nothing is changed. Add --replace to move it.") from error


@contextmanager
def _editing(building: Building) -> Iterator[Edit]:
    """Edit a building, with a daily snapshot from before the change or, if it is new, after."""
    take_snapshot(building)
    with building.edit() as edit:
        yield edit
    take_snapshot(building)


def _chosen_building(args: argparse.Namespace) -> Building:
    return common.one_building(flags.state(args), args.building)


def _rename(args: argparse.Namespace) -> None:
    with _editing(_chosen_building(args)) as edit:
        edit.names.rename(args.old, args.new)
    print(flags.printable(f"'{args.old}' is now called '{args.new}'."))


def _remove(args: argparse.Namespace) -> None:
    with _editing(_chosen_building(args)) as edit:
        pose = edit.names.remove(" ".join(args.name))
    print(flags.printable(f"Removed the name '{pose.name}', of ({pose.x:.1f}, {pose.y:.1f})."))


def _corrections(args: argparse.Namespace) -> None:
    lines = [
        f"{building.name}  ({x:6.1f}, {y:6.1f})  is not '{phrase}'"
        for building in common.buildings(flags.state(args), args.building)
        for phrase, points in building.names().corrections.items()
        for x, y in points
    ]
    for line in lines or ["Nothing is ruled out."]:
        print(flags.printable(line))


def _undo(args: argparse.Namespace) -> None:
    phrase = " ".join(args.phrase)
    with _editing(_chosen_building(args)) as edit:
        points = edit.names.undo_corrections(phrase)
    spots = ", ".join(f"({x:.1f}, {y:.1f})" for x, y in points)
    print(flags.printable(f"Asked for '{phrase}', the robot may go to {spots} again."))


def _align(args: argparse.Namespace) -> None:
    from vln_tta_ros.cli.building import align  # imports OpenCV and SciPy

    align.run(args)


def _import(args: argparse.Namespace) -> None:
    if args.file.is_dir() or args.file.name.endswith(_BAG_FILES):
        recordings.run(args)
    elif args.file.suffix.lower() in POSE_SUFFIXES:
        _import_poses(args)
    else:
        backups.run_import(args)


def _import_poses(args: argparse.Namespace) -> None:
    poses = read_poses(args.file, args.frame)
    state = state_folder(args.state)
    building = Buildings(state)[args.building] if args.building else common.one_building(state, "")
    if args.replace:
        take_snapshot(building, "before import")
    _give_names(building, poses, args.replace)
    print(flags.printable(f"Imported {len(poses)} names of '{building.name}'."))
