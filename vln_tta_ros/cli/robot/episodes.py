"""List, show, draw, export or delete the episodes in a journal."""

from __future__ import annotations

import argparse
import dataclasses
import json
import logging
import shutil
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.matches import add_pictures_flag, match_line, match_rows, save_picture
from vln_tta_ros.core.errors import InputError

if TYPE_CHECKING:
    from vln_tta_ros.storage.episodes.journal import Entry, Journal, Summary

_NEWEST = 50  # in a report, unless episodes are named


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="a line for each episode", allow_abbrev=False)
    listing.add_argument("--json", action="store_true", help="print JSON")
    show = actions.add_parser("show", help="a search's evidence", allow_abbrev=False)
    add_pictures_flag(show)
    export = actions.add_parser("export", help="copy episodes out", allow_abbrev=False)
    export.add_argument("--out", type=flags.path, required=True, metavar="DIR")
    export.add_argument("--format", choices=("bag", "json"), default="bag", help="default: bag")
    report = actions.add_parser("report", help="draw their routes on a page", allow_abbrev=False)
    report.add_argument("--out", type=flags.path, required=True, metavar="FILE", help="the page")
    report.add_argument("--map", type=flags.path, metavar="MAP.yaml", help="to draw them on")
    delete = actions.add_parser("delete", help="remove episodes for good", allow_abbrev=False)
    delete.add_argument("--all", action="store_true", help="every episode, labelled ones too")
    acts = {listing: _list, show: _show, export: _export, report: _report, delete: _delete}
    for own, act in acts.items():
        own.add_argument("episodes", nargs="*", metavar="EPISODE", help="an id or a number")
        flags.add_state(own)
        own.set_defaults(act=act)


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.storage.episodes.journal import Journal

    state = flags.state(args)
    journal = Journal(state)
    entries = journal.entries()
    by_name = {name: e for e in entries for name in (e.episode_id, str(e.number), e.path.name)}
    for name in args.episodes:
        if name not in by_name:
            raise InputError(f"{state}: has no episode '{name}'. See 'vln-tta episodes list'.")
    args.act(args, journal, list(dict.fromkeys(map(by_name.get, args.episodes))) or entries)


def _list(args: argparse.Namespace, journal: Journal, entries: list[Entry]) -> None:
    rows = list(map(_row, entries, journal.summaries(entries)))
    if args.json:
        print(json.dumps(rows))
        return
    for row in rows:
        line = (
            f"{row['number']:>6}  {row['id']}  {row['started'][:19]:<19}  {row['ending']:<13}"
            f"{row['steps']:>3} steps  {' '.join((row['instruction'] or row['message']).split())}"
        )
        print(flags.printable(line))
    print(f"{len(rows)} episodes, {sum(row['bytes'] for row in rows) / 1e6:.1f} MB")


def _row(entry: Entry, summary: Summary) -> dict[str, Any]:
    row = {"number": entry.number, "id": entry.episode_id, "encoder": entry.encoder}
    row |= summary._asdict()
    del row["started_ns"]
    if summary.started_ns is None:
        return row | {"started": ""}
    started = datetime.fromtimestamp(summary.started_ns // 10**9, timezone.utc)
    return row | {"started": started.isoformat()}


def _show(args: argparse.Namespace, journal: Journal, entries: list[Entry]) -> None:
    from vln_tta_ros.memory.sightings.evidence import read_record

    for entry in entries if args.episodes else entries[-1:]:
        episode = entry.read()
        print(flags.printable(f"{entry.number}  {episode.instruction.text}  {episode.message}"))
        record = read_record(flags.state(args), entry.episode_id)
        if record is None:
            print("No search by sight is kept for it.")
            continue
        for row in match_rows(record.matches, args.pictures):
            print(match_line(row))
        if record.picture:
            path = save_picture(args.pictures, "arrival", record.picture)
            print(f"The picture from the arrival is {f'in {path}' if path else 'kept'}.")


def _export(args: argparse.Namespace, journal: Journal, entries: list[Entry]) -> None:
    from vln_tta_ros.storage.episodes import activations

    suffix = ".json" if args.format == "json" else ""
    targets = {entry: args.out / f"{entry.path.name}{suffix}" for entry in entries}
    for target in targets.values():
        if target.exists():
            raise InputError(f"{target}: exists already. Choose another --out.")
    args.out.mkdir(parents=True, exist_ok=True)
    damaged = 0
    for entry, target in targets.items():
        if args.format == "bag":
            shutil.copytree(entry.path, target, ignore=shutil.ignore_patterns(activations.FILE))
            continue
        try:
            episode = dataclasses.asdict(entry.read())
        except InputError as error:
            logging.getLogger(__name__).warning("Episode %d is left out. %s", entry.number, error)
            damaged += 1
            continue
        del episode["activations"]
        target.write_text(json.dumps(episode, default=lambda array: array.tolist()))
    print(f"Exported {len(entries) - damaged} episodes to {args.out}")
    if damaged:
        raise InputError(f"{damaged} damaged episodes are left out. The messages above name them.")


def _report(args: argparse.Namespace, journal: Journal, entries: list[Entry]) -> None:
    from sim_bridge.reports.episodes import episodes_page
    from vln_tta_ros.memory.roadmap.map_file import read_map
    from vln_tta_ros.storage import files

    grid, episodes = read_map(args.map) if args.map else None, []
    for entry in reversed(entries if args.episodes else entries[-_NEWEST:]):
        try:
            episodes.append(entry.read())
        except InputError as error:
            logging.getLogger(__name__).warning("Episode %d is left out. %s", entry.number, error)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    files.write_atomically(args.out, episodes_page(episodes, flags.state(args), grid))
    print(f"Report of {len(episodes)} episodes: {args.out.resolve()}")


def _delete(args: argparse.Namespace, journal: Journal, entries: list[Entry]) -> None:
    from vln_tta_ros.console.settings import ConsoleSettings
    from vln_tta_ros.console.tracks import Tracks
    from vln_tta_ros.memory.sightings.evidence import remove_records

    if args.all == bool(args.episodes):
        raise InputError("Nothing was deleted. Either name episodes, or add --all.")
    state, ids = flags.state(args), {entry.episode_id for entry in entries}
    remove_records(state, ids)
    Tracks(ConsoleSettings(state_dir=str(state)).folder).remove(ids)
    for entry in entries:
        journal.delete(entry)
    print(f"Deleted {len(entries)} episodes. What was learnt from them stays until a reset.")
