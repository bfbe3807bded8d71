"""Hold the robot where it is, until resume."""

import argparse

from vln_tta_ros.cli.robot import control

add_flags = control.add_flags


def run(args: argparse.Namespace) -> None:
    control.call(args, "pause")
