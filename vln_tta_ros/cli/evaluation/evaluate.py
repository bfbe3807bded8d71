"""Run a benchmark in one process, without ROS."""

import argparse

from vln_tta_ros.cli.evaluation import running


def add_flags(parser: argparse.ArgumentParser) -> None:
    running.add_data_flags(parser)
    running.add_shift_flag(parser)
    running.add_mode_flags(parser)
    running.add_run_flags(parser, "runs/eval")


def run(args: argparse.Namespace) -> None:
    running.run_benchmark(args, over_topics=False)
