"""Run a benchmark over ROS topics, with the nodes in separate processes."""

import argparse

from vln_tta_ros.cli import running
from vln_tta_ros.core.errors import RunError


def add_flags(parser: argparse.ArgumentParser) -> None:
    running.add_data_flags(parser)
    running.add_run_flags(parser, "runs/replay")


def run(args: argparse.Namespace) -> None:
    if not running.ros_is_available():
        raise RunError(
            "rclpy or this package's messages cannot be found. Source the colcon workspace, "
            "use './run replay', or use 'eval', which needs no ROS."
        )
    running.run_benchmark(args, over_topics=True)
