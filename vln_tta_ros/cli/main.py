"""The vln-tta command. A subcommand imports torch and ROS only when it runs."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from vln_tta_ros import __version__
from vln_tta_ros.cli import bench, data, federate, flags, reproduce
from vln_tta_ros.cli.building import places, roadmap, where
from vln_tta_ros.cli.evaluation import compare, demo, evaluate, replay, score
from vln_tta_ros.cli.policy import import_checkpoint, train
from vln_tta_ros.cli.robot import (
    console,
    doctor,
    episodes,
    feedback,
    pause,
    resume,
    say,
    see,
    status,
    stop,
    teach,
    tour,
)
from vln_tta_ros.core.errors import VlnTtaError, describe_error

_SUBCOMMANDS = {
    "demo": demo,
    "replay": replay,
    "eval": evaluate,
    "compare": compare,
    "reproduce": reproduce,
    "score": score,
    "import": import_checkpoint,
    "train": train,
    "roadmap": roadmap,
    "tour": tour,
    "places": places,
    "where": where,
    "say": say,
    "stop": stop,
    "pause": pause,
    "resume": resume,
    "console": console,
    "see": see,
    "teach": teach,
    "doctor": doctor,
    "status": status,
    "feedback": feedback,
    "federate": federate,
    "episodes": episodes,
    "data": data,
    "bench": bench,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vln-tta", description="Vision-and-language navigation with test-time adaptation."
    )
    parser.add_argument("--version", action="version", version=__version__)
    flags.add_subcommands(parser, _SUBCOMMANDS, "SUBCOMMAND")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # instructions come in any script
    logging.basicConfig(format="%(message)s")
    for package in ("vln_tta_ros", "sim_bridge"):
        logging.getLogger(package).setLevel(logging.INFO)
    # So that a plain kill also stops the nodes and saves what has been run.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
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
        signal.signal(signal.SIGTERM, previous)
    return 0
