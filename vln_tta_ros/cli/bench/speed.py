"""The flags and the rows of `bench speed`."""

import argparse
import logging
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from sim_bridge.datasets.selection import Selection
from vln_tta_ros.adaptation.settings import DEVICES
from vln_tta_ros.cli import flags
from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.configuration import settings
from vln_tta_ros.core.errors import VlnTtaError

Row = Mapping[str, object]
_NETWORK_ROWS = (
    "camera_step",
    "step",
    "fast_step",
    "update",
    "light_step",
    "light_update",
    "panorama",
)
USUAL_ROWS = (*_NETWORK_ROWS, "evaluation", "ros", "simulator")
_ROBOT_ROWS = ("start", "size", "large_size", "first_goal", "idle_pilot")
_FINDING_ROWS = ("look", "search")
OTHER_ROWS = (*_FINDING_ROWS, "waypoint", "captioner", "contention", "idle", "memory", *_ROBOT_ROWS)
_GPU_ROWS = (*_NETWORK_ROWS, "waypoint")
# The first two updates of a process are slow, as its heap still grows.
_RUNS = {"step": 9, "fast_step": 9, "light_step": 9, "ros": 9, "update": 5, "light_update": 7}
_log = logging.getLogger(__name__)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only", action="append", choices=USUAL_ROWS + OTHER_ROWS, help="may be repeated"
    )
    parser.add_argument(
        "--runs", type=flags.positive, metavar="N", help="timed runs of a side (default: 3 to 9)"
    )
    parser.add_argument("--policy", metavar="DIR", help="for R2R (default: r2r-captions)")
    parser.add_argument("--device", choices=DEVICES, default="cpu", help="default: cpu")
    parser.add_argument(
        "--against",
        type=flags.path,
        metavar="DIR",
        help=f"another version's source, to measure in turns in {', '.join(_ROBOT_ROWS)}",
    )
    flags.add_data(parser)


def measure(args: argparse.Namespace) -> dict[str, Row]:
    """Time camera steps, policy steps, updates, topics and the simulator against baselines."""
    from vln_tta_ros.inference.device import prepare_device

    args.device, rows = prepare_device(args.device, threads=1).type, {}
    for name in args.only or (USUAL_ROWS if args.device == "cpu" else _GPU_ROWS):
        _log.info("Measuring %s.", name)
        try:
            with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
                rows[name] = _row(name, args, args.runs or _RUNS.get(name, 3), Path(scratch))
        except VlnTtaError as error:
            if args.only == [name]:
                raise
            rows[name] = {"skipped": str(error)}  # the other rows took minutes
    return rows


def _row(name: str, args: argparse.Namespace, runs: int, scratch: Path) -> Row:
    from vln_tta_ros.bench.speed import (
        camera_row,
        evaluation_row,
        finding_rows,
        image_rows,
        policy_rows,
        simulator_row,
    )

    if name in ("step", "update", "light_step", "light_update"):
        update, light = name.endswith("update"), name.startswith("light")
        return policy_rows.measure(update, light, args.device, runs)
    offline: dict[str, Callable[[], Row]] = {
        "camera_step": lambda: camera_row.measure(args.data, args.device, runs),
        "fast_step": lambda: policy_rows.measure_fast_step(args.device, runs),
        "evaluation": lambda: evaluation_row.measure(*_r2r(args, "none")),
        "panorama": lambda: image_rows.panorama(args.data, args.device, runs),
        "look": lambda: finding_rows.look(args.data, args.device, runs, scratch),
        "search": lambda: finding_rows.search(args.data, args.device, scratch),
        "waypoint": lambda: image_rows.waypoint(args.device, runs),
        "captioner": lambda: image_rows.captions(args.device, runs),
        "simulator": lambda: simulator_row.measure(*_r2r(args, "none")),
    }
    if name in offline:
        return offline[name]()
    running.require_ros(for_pilot=name in ("idle", *_ROBOT_ROWS))
    if name in _ROBOT_ROWS:
        return _robot_row(name, args.against, runs, scratch)
    from vln_tta_ros.bench.speed import ros_rows

    over_topics: dict[str, Callable[[], Row]] = {
        "ros": lambda: ros_rows.topics_cost(runs, scratch),
        "contention": lambda: ros_rows.contention(runs, scratch),
        "idle": lambda: ros_rows.idle(scratch),
        "memory": lambda: ros_rows.memory(*_r2r(args, "eam"), scratch),
    }
    return over_topics[name]()


def _robot_row(name: str, against: Path | None, runs: int, scratch: Path) -> Row:
    from vln_tta_ros.bench.speed import robot_rows

    if name == "start":
        return robot_rows.navigator_start(against, runs, scratch)
    if name == "size":
        return robot_rows.navigator_size(against, scratch)
    if name == "large_size":
        return robot_rows.large_size(against, scratch)
    if name == "first_goal":
        return robot_rows.first_goal(against, scratch)
    return robot_rows.idle_pilot(against, runs, scratch)


def _r2r(args: argparse.Namespace, adapt: str) -> tuple[Selection, dict[str, object]]:
    values = {"policy": args.policy or "r2r-captions", "adapt": adapt, "device": args.device}
    selection = Selection(data=str(flags.data_root(args)))
    return selection, settings.complete(values | {"lockstep": True, "benchmark": True})
