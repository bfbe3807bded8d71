"""Give a running robot an instruction, and follow its decisions. Ctrl-C cancels."""

import argparse

from vln_tta_ros.cli import flags, running
from vln_tta_ros.core import limits


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="+", metavar="TEXT")
    flags.add_robot(parser, wait=10)


def run(args: argparse.Namespace) -> None:
    limits.check_instruction(text := " ".join(args.instruction))
    running.require_ros()
    from vln_tta_ros.nodes.process import own_node
    from vln_tta_ros.nodes.say import say

    with own_node("say", args.namespace) as node:
        say(node, text, args.wait)
