"""Run the nodes in a generated house: offline for a report, or furnished with the console."""

import argparse
import logging
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vln_tta_ros.adaptation.settings import NO_POLICY
from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.cli.robot import console
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError

_ROBOT_EPISODES = 5


def add_flags(parser: argparse.ArgumentParser) -> None:
    running.add_run_flags(parser, "runs/demo")
    parser.add_argument(
        "--robot", action="store_true", help="a simulated robot tours the house, then runs errands"
    )
    running.add_robot_flags(parser)
    parser.add_argument(
        "--console", action="store_true", help="drive the simulated robot yourself, in a browser"
    )
    parser.add_argument(
        "--map", type=flags.path, metavar="MAP.yaml", help="for --console: your own Nav2 map"
    )
    parser.add_argument(
        "--world",
        metavar="DIR",
        help="for --console: a textured world (default: a furnished house)",
    )
    console.add_server_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.console:
        _serve_console(args)
        return
    if args.map or args.world or console.server_values(args):
        raise InputError(
            "--map, --world and the web server's flags are for the console. Add --console."
        )
    over_topics = running.ros_is_available()
    if not over_topics:
        logging.getLogger(__name__).warning("ROS is not set up, so the demo runs in one process.")
    if args.robot:
        _drive(args, over_topics)
    elif args.camera or args.camera_height or args.pose_noise:
        raise InputError("Only the simulated robot has a camera and a pose. Add --robot.")
    else:
        running.run_benchmark(args, over_topics, dataset="house", split="demo")


def _serve_console(args: argparse.Namespace) -> None:
    from sim_bridge.scenes.world_files import FURNISHED, load_world
    from vln_tta_ros.memory.roadmap.map_file import read_map

    if args.map and args.world:
        raise InputError("A world has a map of its own. Leave out --map or --world.")
    values = running.run_settings(args, with_pilot=True, adapt=args.adapt or "auto")
    values |= {"lockstep": False, "benchmark": False}
    settings = options.build(ConsoleSettings, console.server_values(args))
    spec = replace(running.robot_spec(args, values), has_map=True)
    scenery = read_map(args.map) if args.map else load_world(args.world or FURNISHED, spec.seed)
    values["policy"] = values["policy"] or ("demo" if args.map else NO_POLICY)
    running.require_ros(for_pilot=True)
    from sim_bridge.nodes.console_demo import run_console_demo

    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch, suppress(KeyboardInterrupt):
        values["state_dir"] = values["state_dir"] or f"{scratch}/state"
        settings = replace(settings, state_dir=str(values["state_dir"]))
        run_console_demo(spec, values, settings, scenery, Path(scratch), args.out / "nodes.log")


def _drive(args: argparse.Namespace, over_topics: bool) -> None:
    from sim_bridge.house.splits import generate_split
    from sim_bridge.reports.robot import write_results
    from sim_bridge.robot.runs import run_offline
    from sim_bridge.robot.trial import assignments

    values = running.run_settings(args)
    spec = replace(running.robot_spec(args, values), has_map=True)
    selection = running.selection(args, seed=values["seed"], limit=args.limit or _ROBOT_EPISODES)
    dataset, houses = generate_split("demo", selection.seed)
    by_task = {each.task: each for each in assignments(dataset, houses.values())}
    stream = [by_task[task] for task in selection.stream(dataset.tasks)]
    args.out.mkdir(parents=True, exist_ok=True)
    if over_topics:
        running.require_ros(for_pilot=True)
        from sim_bridge.nodes.robot_stack import run_over_topics

        with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
            trial = run_over_topics(spec, values, stream, Path(scratch))
    else:
        trial = run_offline(spec, values, [stream])
    print(write_results(trial, spec, values, args.out))
