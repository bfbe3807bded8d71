"""Stop the robot, whoever drives it, and drop its instruction. This is not an emergency stop."""

import argparse

from vln_tta_ros.cli.deferred_import import deferring
from vln_tta_ros.cli.robot import control

add_flags = control.add_flags


def run(args: argparse.Namespace) -> None:
    """Stop the robot, and fail unless its odometry shows a standstill."""
    # ROS's messages import NumPy, which takes a third of the time until the cancel goes out.
    with deferring("numpy"):
        control.require_ros()
        from vln_tta_ros.nodes.common.process import own_node
        from vln_tta_ros.nodes.stopping.client import StopClient

        with own_node("stop", args.namespace) as node:
            print(StopClient(node, args.wait).stop())
