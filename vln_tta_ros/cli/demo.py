"""Run the three nodes in a generated house, offline, and write a report."""

import argparse
import logging

from vln_tta_ros.cli import running


def add_flags(parser: argparse.ArgumentParser) -> None:
    running.add_run_flags(parser, "runs/demo")


def run(args: argparse.Namespace) -> None:
    over_topics = running.ros_is_available()
    if not over_topics:
        logging.getLogger(__name__).warning("ROS is not set up, so the demo runs in one process.")
    running.run_benchmark(args, over_topics, dataset="house", split="demo")
