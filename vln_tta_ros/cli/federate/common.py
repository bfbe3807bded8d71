"""The flags and checks that the actions of `federate` share."""

import argparse
import importlib.util
import sys
from pathlib import Path

from vln_tta_ros.cli import flags
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.federated.deployment.address import DEFAULT
from vln_tta_ros.federated.plan import METHOD_DEFAULTS, METHODS, Plan
from vln_tta_ros.storage import files


def require_flower() -> None:
    if importlib.util.find_spec("flwr") is None:
        newer = " into an environment with Python 3.11" if sys.version_info < (3, 11) else ""
        raise RunError(f"This needs Flower. Install the extra 'federated'{newer}: docs/fleet.md.")


def add_plan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, help="default: fednasp")
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    parser.add_argument("--config", type=flags.path, metavar="FILE", help="settings, in YAML")
    flags.add_set(parser, "local_epochs=2")


def plan_values(args: argparse.Namespace, **earlier: object) -> dict[str, object]:
    """Return the fleet's settings. Flags beat --set, which beats the file.

    Below the file come the settings of an `earlier` run that is resumed, and then the method's.
    """
    values = options.flatten(files.read_yaml_mapping(args.config)) if args.config else {}
    given = {name: getattr(args, name) for name in ("method", "seed")}
    values |= flags.assignments(args.set) | {k: v for k, v in given.items() if v is not None}
    return METHOD_DEFAULTS.get(str(values.get("method", Plan.method)), {}) | earlier | values


def add_connection(parser: argparse.ArgumentParser, flag: str, keys: str) -> None:
    parser.add_argument(flag, default=DEFAULT, metavar="HOST:PORT", help=f"default: {DEFAULT}")
    parser.add_argument(
        "--keys", default="", metavar="DIR", help=f"{keys}, from 'keys'; needed beyond loopback"
    )


def key_folder(args: argparse.Namespace) -> Path | None:
    return flags.path(args.keys) if args.keys else None
