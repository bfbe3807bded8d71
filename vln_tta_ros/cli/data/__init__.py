"""Fill a data root: fetch the public files, derive benchmarks, or extract view features."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.data import derive, features, fetch


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = {"fetch": fetch, "derive": derive, "features": features}
    flags.add_subcommands(parser, actions, "ACTION")
