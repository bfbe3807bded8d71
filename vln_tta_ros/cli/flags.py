"""Flags that several subcommands share."""

import argparse
import math
import os
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from vln_tta_ros.adaptation.settings import DEVICES
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage.state import state_folder


def path(text: str) -> Path:
    return Path(text).expanduser()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def finite(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number")


def printable(line: str) -> str:
    """Escape control characters, so that no stored text can steer the terminal."""
    if line.isprintable():
        return line
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=path,
        default=os.environ.get("VLN_TTA_DATA") or None,
        metavar="DIR",
        help="the data root (default: $VLN_TTA_DATA)",
    )


def data_root(args: argparse.Namespace) -> Path:
    if args.data is None:
        raise InputError("There is no data root. Add --data DIR, or set VLN_TTA_DATA.")
    return Path(args.data)


def add_limit(parser: argparse.ArgumentParser, default: int | None = None) -> None:
    about = f"run only N episodes (default: {default})" if default else "run only N episodes"
    parser.add_argument("--limit", type=positive, default=default, metavar="N", help=about)


def add_robot(parser: argparse.ArgumentParser, wait: int) -> None:
    parser.add_argument("--namespace", default="/", metavar="NAME", help="the robot's (default: /)")
    parser.add_argument(
        "--wait",
        type=positive,
        default=wait,
        metavar="SECONDS",
        help=f"for its nodes to be found (default: {wait})",
    )


def add_state(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--state", default="", metavar="DIR", help="the state_dir (default: $ROS_HOME/vln_tta)"
    )


def state(args: argparse.Namespace) -> Path:
    folder = state_folder(args.state)
    if not folder.is_dir():
        raise InputError(f"{folder}: does not exist. Name the navigator's state_dir with --state.")
    return folder


def add_subcommands(
    parser: argparse.ArgumentParser, modules: Mapping[str, ModuleType], kind: str
) -> None:
    """Add a subcommand for each module, which has `add_flags` and, for a leaf, `run`."""
    subparsers = parser.add_subparsers(required=True, metavar=kind)
    for name, module in modules.items():
        # An abbreviation that works today would break when a later release adds a flag.
        own = subparsers.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_flags(own)
        if hasattr(module, "run"):
            own.set_defaults(run=module.run)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, help="where the networks run (default: auto)")


def add_set(parser: argparse._ActionsContainer, example: str) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"override one setting, as in {example}; may be repeated",
    )


def assignments(texts: list[str]) -> dict[str, object]:
    """The values of --set."""
    values: dict[str, object] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set {text}: has no value. Write --set KEY=VALUE.")
        values[key.strip()] = value.strip()
    return values
