"""The vln-tta command. A subcommand imports torch and ROS only when it runs."""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from vln_tta_ros import __version__
from vln_tta_ros.cli import flags
from vln_tta_ros.cli.standard_output import reserve_standard_output
from vln_tta_ros.core.errors import VlnTtaError, describe_error
from vln_tta_ros.core.signals import ending_signals

_SUBCOMMANDS = {
    "demo": "evaluation.demo",
    "replay": "evaluation.replay",
    "eval": "evaluation.evaluate",
    "compare": "evaluation.compare",
    "reproduce": "reproduce",
    "score": "evaluation.score",
    "import": "policy.import_checkpoint",
    "train": "policy.train",
    "roadmap": "building.roadmap",
    "tour": "robot.tour",
    "places": "building.places",
    "where": "building.where",
    "say": "robot.say",
    "stop": "robot.stop",
    "pause": "robot.pause",
    "resume": "robot.resume",
    "console": "robot.console",
    "see": "robot.see",
    "teach": "robot.teach",
    "mcp": "robot.mcp",
    "init": "robot.init",
    "doctor": "robot.doctor",
    "status": "robot.status",
    "feedback": "robot.feedback",
    "federate": "federate",
    "episodes": "robot.episodes",
    "data": "data",
    "bench": "bench",
}


def build_parser(subcommand: str = "") -> argparse.ArgumentParser:
    """Return the parser. If a subcommand is named, it imports and knows that one alone."""
    names = [subcommand] if subcommand in _SUBCOMMANDS else list(_SUBCOMMANDS)
    modules = {
        name: importlib.import_module(f"vln_tta_ros.cli.{_SUBCOMMANDS[name]}") for name in names
    }
    parser = argparse.ArgumentParser(
        prog="vln-tta", description="Vision-and-language navigation with test-time adaptation."
    )
    parser.add_argument("--version", action="version", version=__version__)
    flags.add_subcommands(parser, modules, "SUBCOMMAND")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    words = sys.argv[1:] if arguments is None else arguments
    args = build_parser(words[0] if words else "").parse_args(words)
    reserve_standard_output()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # instructions come in any script
    logging.basicConfig(format="%(message)s")
    for package in ("vln_tta_ros", "sim_bridge"):
        logging.getLogger(package).setLevel(logging.INFO)
    # So that a plain kill or a lost terminal also cancels, stops the nodes and saves the results.
    previous = {
        number: signal.signal(number, signal.default_int_handler) for number in ending_signals()
    }
    try:
        args.run(args)
    except BrokenPipeError:  # as into head: nothing is wrong, and nothing more can be printed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (VlnTtaError, OSError) as error:
        print(f"vln-tta: {describe_error(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("vln-tta: interrupted.", file=sys.stderr)
        return 130
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return 0
