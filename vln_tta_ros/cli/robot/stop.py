"""Stop the robot, and drop its instruction. This is not an emergency stop."""

import argparse

from vln_tta_ros.cli.robot import control

add_flags = control.add_flags


def run(args: argparse.Namespace) -> None:
    control.call(args, "stop")
