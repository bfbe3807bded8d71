"""Download the public graphs, annotations and captions. Run it again to resume."""

import argparse
import sys

from sim_bridge.datasets.fetch.catalogue import GROUPS, ON_REQUEST, TERMS, read_catalogue
from vln_tta_ros.cli import flags
from vln_tta_ros.core.errors import InputError


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_data(parser)
    parser.add_argument(
        "--only",
        nargs="+",
        choices=GROUPS + ON_REQUEST,
        default=list(GROUPS),
        help="default: all but floor-plans",
    )
    parser.add_argument("--accept-terms", action="store_true", help="do not ask")
    parser.add_argument("--mirror", metavar="URL", help="a server with GitHub's paths")


def run(args: argparse.Namespace) -> None:
    from sim_bridge.datasets.fetch.download import fetch_items, missing_items

    root = flags.data_root(args)
    if args.mirror and not args.mirror.startswith(("http://", "https://")):
        raise InputError(f"--mirror {args.mirror}: not a URL. Begin it with http:// or https://.")
    missing = missing_items(read_catalogue(args.only, args.mirror), root)
    if missing:
        print(TERMS)
        print(f"To fetch: {sum(item.size for item in missing) / 1e6:.0f} MB, into {root}")
        if not (args.accept_terms or _asked_and_accepted()):
            raise InputError("Nothing was fetched. If you accept the terms, add --accept-terms.")
        fetch_items(missing, root)
    print(f"{root} holds {', '.join(args.only)}, and all checksums match.")


def _asked_and_accepted() -> bool:
    print("Do you accept these terms? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
