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
    from vln_tta_ros.storage.episodes.journal import Journal

    entry = Journal(flags.state(args)).label(args.episode, args.verdict == "success")
    name = flags.printable(entry.episode_id)
    print(f"Episode {entry.number}, {name}, is labelled a {args.verdict}.")
    print("An adapter learns from routes and goals once its adapt setting includes feedback.")
