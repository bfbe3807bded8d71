"""Run a benchmark over ROS topics, with the nodes in separate processes."""

import argparse

from vln_tta_ros.cli.evaluation import running


def add_flags(parser: argparse.ArgumentParser) -> None:
    running.add_data_flags(parser)
    running.add_shift_flag(parser)
    running.add_run_flags(parser, "runs/replay")


def run(args: argparse.Namespace) -> None:
    running.require_ros()
    running.run_benchmark(args, over_topics=True)
