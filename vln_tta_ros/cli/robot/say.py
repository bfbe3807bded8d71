"""Give a running robot an instruction, and follow its decisions. Ctrl-C cancels."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core import limits


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("instruction", nargs="+", metavar="TEXT")
    flags.add_robot(parser, wait=10)


def run(args: argparse.Namespace) -> None:
    limits.check_instruction(text := " ".join(args.instruction))
    running.require_ros()
    from vln_tta_ros.nodes.clients.say import say
    from vln_tta_ros.nodes.common.process import own_node

    with own_node("say", args.namespace) as node:
        say(node, text, args.wait)
