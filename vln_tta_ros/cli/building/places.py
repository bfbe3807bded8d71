"""List, export or import the places that a robot remembers."""

import argparse
import json
from pathlib import Path

from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.runtime.settings import state_folder

_WORDS = 6


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="a line for each place", allow_abbrev=False)
    listing.add_argument("--json", action="store_true", help="print JSON")
    export = actions.add_parser("export", help="write a building as one file", allow_abbrev=False)
    export.add_argument("--out", type=flags.path, required=True, metavar="FILE", help="a zip file")
    load = actions.add_parser("import", help="add an exported building", allow_abbrev=False)
    load.add_argument("file", type=flags.path, metavar="FILE")
    for own, act, about in (
        (listing, _list, "only this one"),
        (export, _export, "needed if there are several"),
        (load, _import, "a name for it here (default: the file's)"),
    ):
        own.add_argument("--building", default="", metavar="NAME", help=about)
        flags.add_state(own)
        own.set_defaults(act=act)


def run(args: argparse.Namespace) -> None:
    args.act(args)


def _buildings(state: Path, name: str) -> list[str]:
    from vln_tta_ros.storage.places import count_places

    known = list(count_places(state))
    if name and known and name not in known:
        raise unknown_name("building", name, known)
    return [name] if name and known else known


def _list(args: argparse.Namespace) -> None:
    from vln_tta_ros.policies.tokenizer import main_words
    from vln_tta_ros.storage.place_archive import remembered

    state, rows = flags.state(args), {}
    for building in _buildings(state, args.building):
        for seen in (each for own in remembered(state, building).values() for each in own):
            x, y, _ = seen.pose.position
            words = main_words(" ".join(seen.views.captions if seen.views else ()), _WORDS)
            ways = [each.place for each in seen.candidates]
            row = {"building": building, "place": seen.place, "x": x, "y": y}
            rows[building, seen.place] = row | {"ways": ways, "words": words}, " ".join(words)
    if args.json:
        print(json.dumps([row for row, _ in rows.values()]))
        return
    for row, text in rows.values():
        at = f"({row['x']:6.1f}, {row['y']:6.1f})"
        print(flags.printable(f"{row['building']}  {row['place']:<14}  {at}  {text}".rstrip()))
    print(f"{len(rows)} places" if rows else "No place is remembered. 'vln-tta tour' visits them.")


def _export(args: argparse.Namespace) -> None:
    from vln_tta_ros.storage.place_archive import export_places
    from vln_tta_ros.storage.places import is_temporary

    state = flags.state(args)
    buildings = [each for each in _buildings(state, args.building) if not is_temporary(each)]
    if not buildings:
        raise InputError(f"{state}: remembers no place of a map. Run 'vln-tta tour' first.")
    if len(buildings) > 1:
        raise InputError(f"{state}: has the buildings {', '.join(buildings)}. Add --building.")
    if args.out.exists():
        raise InputError(f"{args.out}: exists already. Choose another --out.")
    args.out.parent.mkdir(parents=True, exist_ok=True)
    count = export_places(state, buildings[0], args.out)
    print(flags.printable(f"Exported {count} places of '{buildings[0]}' to {args.out}"))


def _import(args: argparse.Namespace) -> None:
    from vln_tta_ros.storage.place_archive import import_places

    building, count = import_places(args.file, state_folder(args.state), args.building)
    print(flags.printable(f"Imported {count} new places of '{building}'."))
    print("Give the pilot that name as its building, and start it again if it runs.")
