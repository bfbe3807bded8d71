"""Learn as a fleet, in which each building keeps its data."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.federate import back, join, keys, report, serve, simulate


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = {
        "simulate": simulate,
        "keys": keys,
        "serve": serve,
        "join": join,
        "back": back,
        "report": report,
    }
    flags.add_subcommands(parser, actions, "ACTION")
