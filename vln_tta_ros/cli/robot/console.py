"""Serve the operator's web page for a running robot. Ctrl-C ends it."""

import argparse
import threading
from contextlib import suppress

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options

_FLAGS = {
    "host": ("ADDRESS", "to listen on; 0.0.0.0 admits phones, with a token (default: 127.0.0.1)"),
    "port": ("N", "0 takes any free one (default: 8080)"),
    "names": ("NAMES", "further host names that browsers may use, with commas between"),
    "certificate": ("FILE", "a PEM certificate, to serve TLS"),
    "key": ("FILE", "its private key, if that is in another file"),
}


def add_server_flags(parser: argparse.ArgumentParser) -> None:
    for name, (kind, about) in _FLAGS.items():
        parser.add_argument(f"--{name}", metavar=kind, help=about)


def server_values(args: argparse.Namespace) -> dict[str, object]:
    given = {f"console_{name}": getattr(args, name) for name in _FLAGS}
    return {name: value for name, value in given.items() if value is not None}


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_server_flags(parser)
    parser.add_argument("--map", default="", metavar="MAP.yaml", help="in place of the topic map")
    parser.add_argument("--namespace", default="/", metavar="NAME", help="the robot's (default: /)")
    flags.add_state(parser)


def run(args: argparse.Namespace) -> None:
    values = server_values(args) | {"map_file": args.map, "state_dir": args.state}
    settings = options.build(ConsoleSettings, values)
    running.require_ros()
    from vln_tta_ros.nodes.common.process import own_node
    from vln_tta_ros.nodes.console.node import serve

    failed = threading.Event()
    with own_node("console", args.namespace, failed) as node, suppress(KeyboardInterrupt):
        serve(node, settings, failed)
