"""What `stop`, `pause` and `resume` share: each calls the pilot's service of its name."""

import argparse

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_robot(parser, wait=5)


def call(args: argparse.Namespace, service: str) -> None:
    running.require_ros()
    from vln_tta_ros.nodes.clients.services import trigger
    from vln_tta_ros.nodes.common.process import own_node

    with own_node(service, args.namespace) as node:
        print(trigger(node, service, args.wait))
