"""Stop the robot, whoever drives it, and drop its instruction. This is not an emergency stop."""

import argparse

from vln_tta_ros.cli.robot import control
from vln_tta_ros.cli.slow_imports import deferring, hiding

_MESSAGE_COMPILER = "rosidl_generator_py.generate_py_impl"  # optional, outside a build

add_flags = control.add_flags


def run(args: argparse.Namespace) -> None:
    """Stop the robot, and fail unless its odometry shows a standstill."""
    # ROS would spend half of the time until the cancel on importing these three.
    with deferring("numpy"), deferring("yaml"), hiding(_MESSAGE_COMPILER):
        control.require_ros()
        from vln_tta_ros.nodes.stopping.new_node import stop_from_new_node

        print(stop_from_new_node(args.namespace, args.wait))
