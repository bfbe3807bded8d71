"""Fill a data root: fetch the public files, derive benchmarks, or extract view features."""

import argparse

from vln_tta_ros.cli import data_derive, data_features, data_fetch, flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    actions = {"fetch": data_fetch, "derive": data_derive, "features": data_features}
    flags.add_verbs(parser, actions, "ACTION")
