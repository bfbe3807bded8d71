"""Serve the robot to a language-model agent, with the Model Context Protocol on stdio."""

import argparse
import importlib.util

from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core.errors import RunError


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--read-only",
        action="store_true",
        help="offer no tool that moves the robot or names a place",
    )
    flags.add_robot(parser, wait=10)


def run(args: argparse.Namespace) -> None:
    running.require_ros()
    if not (importlib.util.find_spec("mcp") and importlib.util.find_spec("mcp.server.mcpserver")):
        raise RunError("This needs version 2 of the MCP SDK. Run: pip install 'mcp>=2'")
    from vln_tta_ros.nodes.clients.mcp.server import serve

    serve(args.namespace, args.wait, args.read_only)
