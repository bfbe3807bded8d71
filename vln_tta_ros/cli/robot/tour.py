"""Send a running robot to every place that it does not remember yet. Ctrl-C stops it."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core.errors import InputError


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--renew", action="store_true", help="look again at remembered places too")
    parser.add_argument(
        "--around",
        type=flags.finite,
        nargs=3,
        metavar=("X", "Y", "METRES"),
        help="renew only the places this near to a point of the map",
    )
    flags.add_robot(parser, wait=10)


def run(args: argparse.Namespace) -> None:
    x, y, radius = args.around or (0.0, 0.0, 0.0)
    if args.around and radius <= 0:
        raise InputError(f"--around: the radius is {radius:g}. Give more than 0 metres.")
    running.require_ros()
    from vln_tta_ros.nodes.clients.tour import tour
    from vln_tta_ros.nodes.common.process import own_node

    with own_node("tour", args.namespace) as node:
        tour(node, args.wait, renew=args.renew or bool(args.around), x=x, y=y, radius=radius)
