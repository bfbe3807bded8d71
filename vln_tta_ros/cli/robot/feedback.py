"""Tell the robot whether an episode ended where it should."""

import argparse

from vln_tta_ros.cli import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("verdict", choices=("success", "failure"))
    parser.add_argument(
        "episode", nargs="?", default="", help="an id or a number (default: the last errand)"
    )
    flags.add_state(parser)


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.memory.sightings.lessons import note_label
    from vln_tta_ros.storage.episodes.journal import Journal

    state, is_success = flags.state(args), args.verdict == "success"
    entry = Journal(state).label(args.episode, is_success)
    note_label(state, entry, is_success)
    name = flags.printable(entry.episode_id)
    print(f"Episode {entry.number}, {name}, is labelled a {args.verdict}.")
    print("A search heeds it at once. Routes learn from it if the adapt setting includes feedback.")
