"""Report on fleets' runs: paired scores, curves, buildings, gates and bytes sent."""

import argparse

from vln_tta_ros.cli import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        type=flags.path,
        metavar="RUN",
        help="the --out of simulate or serve; the others are paired with the first",
    )
    parser.add_argument("--out", type=flags.path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from sim_bridge.reports.fleet import write_report

    print(write_report(args.runs, args.out))
    print(f"Report: {args.out / 'report.html'}")
