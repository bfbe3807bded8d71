"""Run the nodes in a generated house, offline: for a report, or with the console."""

import argparse
import logging
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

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
    console.add_server_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.console:
        _serve_console(args)
        return
    if args.map or console.server_values(args):
        raise InputError("--map and the web server's flags are for the console. Add --console.")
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
    from vln_tta_ros.memory.roadmap.map_file import read_map

    values = running.run_settings(args, adapt=args.adapt or "auto") | {
        "lockstep": False,
        "benchmark": False,
    }
    settings = options.build(ConsoleSettings, console.server_values(args))
    grid = read_map(args.map) if args.map else None
    spec = replace(running.robot_spec(args, values), has_map=True)
    running.require_ros(for_pilot=True)
    from sim_bridge.nodes.console_demo import run_console_demo

    args.out.mkdir(parents=True, exist_ok=True)
    print("Starting the robot's nodes.", flush=True)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch, suppress(KeyboardInterrupt):
        values["state_dir"] = values["state_dir"] or f"{scratch}/state"
        settings = replace(settings, state_dir=str(values["state_dir"]))
        run_console_demo(spec, values, settings, grid, Path(scratch), args.out / "nodes.log")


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
