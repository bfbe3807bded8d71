"""What `stop`, `pause` and `resume` share."""

import argparse
import importlib.util

from vln_tta_ros.cli import flags


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that name the robot."""
    flags.add_robot(parser, wait=5)


def require_ros() -> None:
    """Raise `RunError` if ROS is missing. If it is there, this imports nothing that is slow."""
    if not all(map(importlib.util.find_spec, ("rclpy", "vln_tta_ros.msg"))):
        from vln_tta_ros.cli.evaluation import running

        running.require_ros()


def call(args: argparse.Namespace, service: str) -> None:
    """Call one of the pilot's services, and print its answer."""
    require_ros()
    from vln_tta_ros.nodes.clients.services import trigger
    from vln_tta_ros.nodes.common.process import own_node

    with own_node(service, args.namespace) as node:
        print(trigger(node, service, args.wait))
