"""Learn as a fleet, in which each building keeps its data."""

import argparse

from vln_tta_ros.cli import (
    federate_back,
    federate_join,
    federate_keys,
    federate_report,
    federate_serve,
    federate_simulate,
    flags,
)


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = {
        "simulate": federate_simulate,
        "keys": federate_keys,
        "serve": federate_serve,
        "join": federate_join,
        "back": federate_back,
        "report": federate_report,
    }
    flags.add_verbs(parser, actions, "ACTION")
