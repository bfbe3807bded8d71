"""Measure the parts: their speed, their faults, and the simulated robot's success."""

import argparse
import json
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from vln_tta_ros.bench.faults import kinds
from vln_tta_ros.cli import flags
from vln_tta_ros.cli.bench import find, speed
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.core.plugins import require_extra
from vln_tta_ros.pilot.settings import PilotSettings

Figures = Mapping[str, object]
_KINDS = f"may be repeated: {', '.join(kinds.KINDS)}"


def add_flags(parser: argparse.ArgumentParser) -> None:
    benches = parser.add_subparsers(required=True, metavar="BENCH")

    def add(name: str, measure: Callable[[argparse.Namespace], Figures]) -> argparse.ArgumentParser:
        about = measure.__doc__
        own = benches.add_parser(name, help=about, description=about, allow_abbrev=False)
        own.add_argument("--json", action="store_true", help="print JSON")
        own.set_defaults(measure=measure)
        return own

    speed.add_flags(add("speed", speed.measure))
    own = add("faults", _faults)
    own.add_argument("--only", action="append", choices=kinds.KINDS, metavar="KIND", help=_KINDS)
    own.add_argument("--runs", type=flags.positive, metavar="N", help="of each kind")
    own.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    own = add("waypoints", _waypoints)
    own.add_argument("--scans", type=flags.path, required=True, metavar="FILE")
    own.add_argument("--connectivity", type=flags.path, required=True, metavar="FILE")
    own.add_argument("--radius", default=0.22, metavar="METRES", help="the robot's (default: 0.22)")
    for name, measure, limit in (
        ("robot", _robot, 100),
        ("stay", _stay, 500),
        ("errands", _errands, 100),
    ):
        own = add(name, measure)
        running.add_setting_flags(own, f"default: {'none' if name == 'robot' else 'auto'}")
        running.add_robot_flags(own)
        flags.add_limit(own, limit)
    find.add_flags(add("find", find.measure))
    own = add("remap", _remap)
    own.add_argument("maps", type=flags.path, nargs="+", metavar="MAP.yaml")
    own.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    own.add_argument(
        "--drift", type=flags.finite, default=0.05, metavar="METRES", help="default: 0.05"
    )
    flags.add_limit(own, 100)
    own = add("cancel", _cancel)
    flags.add_limit(own, 20)
    flags.add_limit(add("journal", _journal), 100_000)
    add("gpu", _gpu)
    flags.add_limit(add("console", _console), 20)
    running.add_setting_flags(add("recall", _recall), None)


def run(args: argparse.Namespace) -> None:
    figures = args.measure(args)
    if args.json:
        print(json.dumps(figures))
    for name, value in () if args.json else figures.items():
        for row in value if isinstance(value, list) else [{name: value}]:
            print("  ".join(f"{key} {_short(each)}" for key, each in row.items()))
    if figures.get("failed"):
        raise RunError(f"These do not match the CPU: {figures['failed']}.")
    if figures.get("lost"):
        raise RunError(f"Something was lost in {figures['lost']} of the faults.")


def _short(value: object) -> str:
    if isinstance(value, Mapping):
        return f"({', '.join(f'{key} {_short(each)}' for key, each in value.items())})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _faults(args: argparse.Namespace) -> Figures:
    """Kill our own nodes, corrupt their files and messages, and count what is lost."""
    plan = kinds.plan(args.only, args.runs, args.seed)
    running.require_ros(for_pilot=True)
    from vln_tta_ros.bench.faults.campaign import run_campaign

    return run_campaign(plan, args.seed)


def _waypoints(args: argparse.Namespace) -> Figures:
    """Count the edges of a graph that waypoints from recorded laser scans find."""
    from sim_bridge.simulator.graph import read_graph
    from vln_tta_ros.bench.waypoints import read_scans, score_waypoints

    pilot = options.build(PilotSettings, {"robot_radius": args.radius})
    scans, graph = read_scans(args.scans), read_graph(args.connectivity)
    return score_waypoints(scans, graph, pilot.robot_radius, pilot.most_waypoints)


def _robot(args: argparse.Namespace) -> Figures:
    """Compare the simulated robot in unseen houses with the same policy on the graph."""
    from sim_bridge.robot.runs import run_unseen

    settings = running.run_settings(args, adapt=args.adapt or "none")
    return run_unseen(running.robot_spec(args, settings), settings, args.limit)


def _stay(args: argparse.Namespace) -> Figures:
    """Measure adaptation over many episodes in one house, with restarts and moved furniture."""
    from sim_bridge.robot.runs import run_stay

    settings = running.run_settings(args, adapt=args.adapt or "auto")
    if args.limit < 10 or settings["state_dir"]:
        raise InputError(
            "A stay starts from nothing. Leave out state_dir; give --limit 10 or more."
        )
    return run_stay(running.robot_spec(args, settings), settings, args.limit)


def _errands(args: argparse.Namespace) -> Figures:
    """Ask for rooms, furniture and named places in toured houses, and time that against Nav2."""
    from sim_bridge.robot.errand_runs import run_errands

    settings = running.run_settings(args, adapt=args.adapt or "auto")
    if args.limit > 200 or settings["state_dir"]:
        raise InputError("It has 20 new houses. Leave out state_dir; give --limit 200 or less.")
    return run_errands(running.robot_spec(args, settings), settings, args.limit)


def _remap(args: argparse.Namespace) -> Figures:
    """Make maps again, as SLAM would, and measure where their names are carried to."""
    from vln_tta_ros.bench.remap import carry_names

    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        return carry_names(args.maps, args.limit, abs(args.seed), args.drift, Path(scratch))


def _cancel(args: argparse.Namespace) -> Figures:
    """Time a cancel and a stop from the client to Nav2, across processes, during inference."""
    running.require_ros(for_pilot=True)
    from vln_tta_ros.bench.cancel import time_cancels

    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        return time_cancels({}, args.limit, Path(scratch))


def _console(args: argparse.Namespace) -> Figures:
    """Time Stop from a browser to Nav2, with five pages open, and the console's load when idle."""
    require_extra("browser", "playwright", "This bench")
    running.require_ros(for_pilot=True)
    from vln_tta_ros.bench.console import time_console

    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        return time_console(args.limit, Path(scratch))


def _journal(args: argparse.Namespace) -> Figures:
    """Time a long journal against a short one, and count what an episode writes to the disk."""
    from vln_tta_ros.bench.journal import time_journal

    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        return time_journal(args.limit, Path(scratch))


def _gpu(args: argparse.Namespace) -> Figures:
    """Check each CUDA path against the CPU, and time it, with no ROS and no download."""
    from vln_tta_ros.bench.gpu import check_device
    from vln_tta_ros.bench.speed import image_rows, policy_rows
    from vln_tta_ros.inference.device import prepare_device

    paths = check_device(prepare_device("cuda", threads=1))
    if failed := [each["path"] for each in paths if not each["ok"]]:
        return {"paths": paths, "failed": ", ".join(failed)}
    waypoint, update = image_rows.waypoint("cuda", 5), policy_rows.measure(True, False, "cuda", 5)
    return {"paths": paths, "waypoint": waypoint, "update": update}


def _recall(args: argparse.Namespace) -> Figures:
    """Time recall and a search by words, in a typical building and in far larger ones."""
    from vln_tta_ros.bench.recall import time_recall

    settings = running.run_settings(args, adapt="recall")
    sizes = (121, 2025, 12100)
    return {"buildings": [{"places": n, **time_recall(settings, n)} for n in sizes]}
