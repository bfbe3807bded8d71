"""Flags that several verbs share."""

import argparse
import os
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.runtime.settings import DEVICES


def path(text: str) -> Path:
    return Path(text).expanduser()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=path,
        default=os.environ.get("VLN_TTA_DATA") or None,
        metavar="DIR",
        help="the data root (default: $VLN_TTA_DATA)",
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, help="where the networks run (default: auto)")


def add_set(parser: argparse.ArgumentParser, example: str) -> None:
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
