"""List, name, export or import the places that a robot remembers."""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.building import common
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory import archive
from vln_tta_ros.memory.stores.place_names import editing_names, names_file, read_names
from vln_tta_ros.memory.stores.places import is_temporary
from vln_tta_ros.navigator.errands import naming
from vln_tta_ros.policies.tokenizer import main_words
from vln_tta_ros.storage.state import state_folder

_WORDS = 6


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, act: Any, about: str) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=about, description=about, allow_abbrev=False)
        own.add_argument("--building", default="", metavar="NAME", help="if there are several")
        flags.add_state(own)
        own.set_defaults(act=act)
        return own

    listing = add("list", _list, "a line for each place and each name")
    listing.add_argument("--json", action="store_true", help="print JSON")
    name = add("name", _name, "name the running robot's pose, or a given place")
    name.add_argument("name", nargs="+", metavar="NAME")
    given = name.add_mutually_exclusive_group()
    given.add_argument("--place", metavar="ID", help="a remembered place")
    given.add_argument(
        "--at", type=flags.finite, nargs="+", metavar="NUMBER", help="x and y, and a yaw in radians"
    )
    flags.add_robot(name, wait=10)
    rename = add("rename", _rename, "change a name")
    rename.add_argument("old", metavar="OLD")
    rename.add_argument("new", metavar="NEW")
    add("remove", _remove, "remove a name").add_argument("name", nargs="+", metavar="NAME")
    export = add("export", _export, "write a building's places and names as one file")
    export.add_argument("--out", type=flags.path, required=True, metavar="FILE", help="a zip file")
    load = add("import", _import, "add an exported building, or a YAML list of named poses")
    load.add_argument("file", type=flags.path, metavar="FILE")


def run(args: argparse.Namespace) -> None:
    args.act(args)


def _list(args: argparse.Namespace) -> None:
    state = flags.state(args)
    rows = [row for each in common.buildings(state, args.building) for row in _rows(state, each)]
    if args.json:
        print(json.dumps(rows))
        return
    for row in rows:
        at, about = f"({row['x']:6.1f}, {row['y']:6.1f})", row["name"] or " ".join(row["words"])
        label = "named" if row["name"] else row["place"]
        print(flags.printable(f"{row['building']}  {label:<14}  {at}  {about}".rstrip()))
    named = sum(bool(row["name"]) for row in rows)
    counts = f"{len(rows) - named} places, {named} names"
    print(counts if rows else "No place is remembered. 'vln-tta tour' visits them.")


def _rows(state: Path, building: str) -> Iterator[dict[str, Any]]:
    stored = archive.remembered(state, building).values()
    for seen in {each.place: each for own in stored for each in own}.values():
        x, y, _ = seen.pose.position
        words = main_words(" ".join(seen.views.captions if seen.views else ()), _WORDS)
        more = {"ways": [each.place for each in seen.candidates], "words": words}
        yield {"building": building, "place": seen.place, "name": "", "x": x, "y": y, **more}
    for name, pose in read_names(names_file(state, building)).named.items():
        at = {"x": pose.x, "y": pose.y, "yaw": pose.yaw}
        yield {
            "building": building,
            "place": pose.place,
            "name": name,
            **at,
            "ways": [],
            "words": [],
        }


def _name(args: argparse.Namespace) -> None:
    name = " ".join(args.name)
    if not args.place and not args.at:
        named = common.ask_navigator(args, "NamePlace", name=name)
        if not named.success:
            raise InputError(named.message)
        print(flags.printable(named.message))
        return
    state = state_folder(args.state)
    building = common.one_building(state, args.building)
    pose = _given_pose(args, state, building)
    with editing_names(names_file(state, building)) as names:
        name = naming.give_name(names, name, pose)
    print(flags.printable(f"({pose.x:.1f}, {pose.y:.1f}) of '{building}' is now called '{name}'."))


def _given_pose(args: argparse.Namespace, state: Path, building: str) -> PlaceMatch:
    if args.at:
        x, y, yaw = (*args.at, 0.0, 0.0)[:3]
        if len(args.at) not in (2, 3) or abs(yaw) > math.tau:
            raise InputError("--at takes x and y in metres, and then perhaps a yaw in radians.")
        return PlaceMatch("", x, y, yaw)
    for row in _rows(state, building):
        if row["place"] == args.place and not row["name"]:
            return PlaceMatch(args.place, row["x"], row["y"], 0.0)
    raise InputError(f"'{building}' has no place '{args.place}'. See 'vln-tta places list'.")


def _names_file(args: argparse.Namespace) -> Path:
    state = flags.state(args)
    return names_file(state, common.one_building(state, args.building))


def _rename(args: argparse.Namespace) -> None:
    with editing_names(_names_file(args)) as names:
        naming.rename(names, args.old, args.new)
    print(flags.printable(f"'{args.old}' is now called '{args.new}'."))


def _remove(args: argparse.Namespace) -> None:
    with editing_names(_names_file(args)) as names:
        pose = naming.remove_name(names, " ".join(args.name))
    print(flags.printable(f"Removed the name '{pose.name}', of ({pose.x:.1f}, {pose.y:.1f})."))


def _export(args: argparse.Namespace) -> None:
    state = flags.state(args)
    building = common.one_building(state, args.building)
    if is_temporary(building) or not archive.remembered(state, building):
        raise InputError(f"{state}: remembers no place of a map. Run 'vln-tta tour' first.")
    if args.out.exists():
        raise InputError(f"{args.out}: exists already. Choose another --out.")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    count = archive.export_places(state, building, args.out)
    print(flags.printable(f"Exported {count} places of '{building}' to {args.out}"))


def _import(args: argparse.Namespace) -> None:
    state = state_folder(args.state)
    if args.file.suffix.lower() in (".yaml", ".yml"):
        poses = naming.read_pose_list(args.file)
        building = args.building or common.one_building(state, "")
        with editing_names(names_file(state, building)) as names:
            for name, pose in poses.items():
                naming.give_name(names, name, pose)
        print(flags.printable(f"Imported {len(poses)} names of '{building}'."))
        return
    building, count = archive.import_places(args.file, state, args.building)
    print(flags.printable(f"Imported {count} new places of '{building}'."))
    print("Give the pilot that name as its building, and start it again if it runs.")
