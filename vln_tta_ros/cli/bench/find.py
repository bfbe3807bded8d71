"""The flags of `bench find`."""

import argparse
import tempfile
from collections.abc import Mapping

from vln_tta_ros.adaptation.settings import NO_POLICY
from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files


def add_flags(parser: argparse.ArgumentParser) -> None:
    about = "its folder; or furnished, for the house that --seed generates"
    parser.add_argument("--world", required=True, metavar="DIR", help=about)
    parser.add_argument(
        "--out", type=flags.path, required=True, metavar="DIR", help="for answers.json"
    )
    running.add_setting_flags(parser, "default: auto", policy=NO_POLICY)
    running.add_robot_flags(parser)
    parser.add_argument("--depth", action="store_true", help="give a pinhole camera depth too")
    parser.add_argument("--limit", type=flags.positive, metavar="N", help="send only N requests")
    about = "first run N errands in other words, and then compare with a frozen finder"
    parser.add_argument("--practice", type=flags.positive, metavar="N", help=about)


def measure(args: argparse.Namespace) -> Mapping[str, object]:
    """Tour a textured world with no memory, and then ask for each of its things and rooms."""
    from sim_bridge.robot.finding import run_finding
    from sim_bridge.scenes.world_files import load_world

    values = running.run_settings(args, with_pilot=True, adapt=args.adapt or "auto")
    if values["state_dir"]:
        raise InputError("The bench starts with no memory. Leave out state_dir.")
    spec = running.robot_spec(args, values)
    world = load_world(args.world, spec.seed)
    if not world.requests:
        raise InputError(f"{args.world}: has no requests. List them in its requests.json.")
    with files.only_run_in(args.out), tempfile.TemporaryDirectory(prefix="vln-tta-") as state:
        values |= {"policy": values["policy"] or NO_POLICY, "state_dir": state, "lockstep": False}
        return run_finding(world, spec, values, args.out, args.limit, args.practice or 0)
