"""Make a fleet's TLS certificate and a key for each robot. Run it again to add robots."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.federate import common


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        action="append",
        default=[],
        metavar="NAME",
        help="the server's, as robots will give it; may be repeated (default: loopback)",
    )
    parser.add_argument(
        "--robot", action="append", required=True, metavar="NAME", help="may be repeated"
    )
    parser.add_argument("--out", type=flags.path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    common.require_flower()
    from vln_tta_ros.federated.deployment.keys import make_keys

    made = make_keys(args.out, args.host, args.robot)
    print("\n".join(f"Made {folder}" for folder in made) or "All these keys exist already.")
    print("Give the server and each robot its own folder as --keys, and no other's.")
