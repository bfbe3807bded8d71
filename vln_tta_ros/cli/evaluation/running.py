"""The flags and the benchmark loop that demo, replay and eval share."""

import argparse
import importlib.util
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sim_bridge.datasets.registry import DATASETS
from sim_bridge.datasets.selection import (
    BODIES,
    ORDERS,
    SPL_LENGTHS,
    SUCCESS_RULES,
    RunMode,
    Selection,
)
from sim_bridge.shifts.names import VIEW_SHIFTS, WORDING_SHIFTS
from vln_tta_ros.cli import flags
from vln_tta_ros.configuration import settings
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError, RunError, SettingError
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.pilot.settings import CAMERAS, PilotSettings
from vln_tta_ros.policies.config import policy_folder, read_config

if TYPE_CHECKING:
    from sim_bridge.evaluation.benchmark import Benchmark
    from sim_bridge.robot.rig import RobotSpec

_INPUTS = {"annotations": "FILE", "connectivity": "DIR", "features": "PATH"}
_INPUTS |= {"objects": "FILE", "boxes": "PATH"}
_SETTING_FLAGS = ("policy", "adapt", "seed", "device")


def add_data_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dataset", choices=DATASETS, help="default: r2r")
    parser.add_argument("--split", metavar="NAME", help="default: val_unseen")
    flags.add_data(parser)
    for name, kind in _INPUTS.items():
        parser.add_argument(f"--{name}", metavar=kind, help="in place of the data root's")
    parser.add_argument(
        "--panoramas", metavar="DIR", help="panoramas or skyboxes, to send in place of features"
    )
    parser.add_argument("--language", metavar="CODES", help="for RxR, such as en or en-US,hi")
    parser.add_argument("--buildings", metavar="NAMES", help="only these, with commas between")
    parser.add_argument(
        "--once-per-route", action="store_true", help="keep one instruction for each route"
    )
    parser.add_argument(
        "--heading-error", type=int, metavar="DEGREES", help="turn the camera, in steps of 30"
    )
    parser.add_argument(
        "--spl", choices=SPL_LENGTHS, help="the length that SPL calls optimal (default: shortest)"
    )
    parser.add_argument(
        "--success",
        choices=SUCCESS_RULES,
        help="for CVDN: within 3 m of the path's end (the default), or in the goal region, as HAMT",
    )


def add_shift_flag(parser: argparse.ArgumentParser, more: str = "") -> None:
    parser.add_argument(
        "--shift",
        metavar="NAME",
        help=f"shift the views ({', '.join(VIEW_SHIFTS)}) or the wording "
        f"({', '.join(WORDING_SHIFTS)}) by a percentage, as in swap:70+typos:30{more}",
    )


def add_mode_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--body",
        choices=BODIES,
        default="graph",
        help="robot has the pilot drive the drivable routes on floor maps (default: graph)",
    )
    parser.add_argument(
        "--tour", action="store_true", help="tour and study each building before its first episode"
    )
    parser.add_argument(
        "--no-map", action="store_true", help="the robot finds its places with the laser alone"
    )


def run_mode(args: argparse.Namespace) -> RunMode:
    return options.build(RunMode, vars(args))


def add_run_flags(
    parser: argparse.ArgumentParser,
    out: str,
    adapt: str = "eam (the default), none, or several joined by +, as in eam+recall",
    order: str = "authors",
) -> None:
    add_setting_flags(parser, adapt)
    parser.add_argument("--order", choices=ORDERS, default=order, help=f"default: {order}")
    flags.add_limit(parser)
    parser.add_argument(
        "--out", type=flags.path, default=out, metavar="DIR", help=f"for results (default: {out})"
    )


def add_setting_flags(
    parser: argparse.ArgumentParser, adapt: str | None, policy: str = "the demo policy"
) -> None:
    """Add the flags that change settings. `adapt` is that flag's help; None leaves it out."""
    parser.add_argument("--policy", metavar="DIR", help=f"default: {policy}")
    if adapt is not None:
        parser.add_argument("--adapt", metavar="METHOD", help=adapt)
    parser.add_argument(
        "--config", type=flags.path, metavar="FILE", help="settings, as in config/params.yaml"
    )
    flags.add_set(parser, "eam.learning_rate=1e-4")
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    flags.add_device(parser)


def add_robot_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--camera", choices=CAMERAS, help="default: equirectangular")
    parser.add_argument("--camera-height", metavar="METRES", help="default: 1.4")
    parser.add_argument("--pose-noise", metavar="METRES", help="default: 0.03")


def robot_spec(args: argparse.Namespace, values: Mapping[str, object]) -> "RobotSpec":
    from sim_bridge.robot.rig import RobotSpec

    given = {key: value for key, value in vars(args).items() if value is not None}
    return options.build(RobotSpec, given | {"seed": values["seed"]})


def selection(args: argparse.Namespace, **fixed: object) -> Selection:
    given = {key: str(value) for key, value in vars(args).items() if value is not None}
    return options.build(Selection, given | fixed)


def ros_is_available() -> bool:
    return all(importlib.util.find_spec(name) for name in ("rclpy", "vln_tta_ros.msg"))


def require_ros(for_pilot: bool = False) -> None:
    if not ros_is_available():
        raise RunError(
            "rclpy or this package's messages cannot be found. Source the colcon workspace, or "
            "use './run'. 'eval' and 'compare' need no ROS."
        )
    if for_pilot and not all(map(importlib.util.find_spec, ("nav2_msgs", "map_msgs", "tf2_msgs"))):
        raise RunError(
            "The pilot needs nav2_msgs, map_msgs and tf2_msgs. Install them with rosdep."
        )


def prepare_benchmark(
    args: argparse.Namespace, **fixed: object
) -> tuple["Benchmark", dict[str, object]]:
    """Return the benchmark that the flags ask for, and its settings."""
    from sim_bridge.evaluation.benchmark import Benchmark

    values = run_settings(args)
    chosen = selection(args, seed=values["seed"], **fixed)
    if chosen.dataset == "house":
        _refuse_unasked_captioner(values)
    return Benchmark(chosen, values, args.out, run_mode(args)), values


def run_benchmark(args: argparse.Namespace, over_topics: bool, **fixed: object) -> None:
    benchmark, values = prepare_benchmark(args, **fixed)
    with (
        tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch,
        benchmark.resumable(Path(scratch)) as state,
    ):
        # Unless told otherwise, a benchmark starts from nothing and leaves a robot's state alone.
        values["state_dir"] = values["state_dir"] or str(state)
        if over_topics:
            from sim_bridge.nodes.replay import replay

            print(replay(benchmark, values, Path(scratch)))
        elif benchmark.can_batch:
            print(benchmark.run_batched())
        else:
            from sim_bridge.evaluation.lockstep import Lockstep

            with Lockstep(values) as both:
                print(benchmark.run_in_process(both))


def _refuse_unasked_captioner(values: Mapping[str, object]) -> None:
    """A caption policy in the generated house is probably a mistake, and needs a download."""
    encoder = read_config(policy_folder(str(values["policy"]))).view_encoder
    if encoder == CAPTIONS and not (values["encoder"] or values["encoder_weights"]):
        raise InputError(
            "The policy reads captions, and the house has none. Leave out --policy to use the "
            "demo policy, or describe its pictures with --set encoder=siglip."
        )


def run_settings(
    args: argparse.Namespace, *, with_pilot: bool = False, **fixed: object
) -> dict[str, object]:
    """Return the settings: flags beat --set, which beats the file. They are a benchmark's.

    `with_pilot` admits the pilot's settings too, and returns those that are given.
    """
    from_file = settings.read_settings(args.config) if args.config else {}
    given = flags.assignments(args.set)
    given |= {
        name: getattr(args, name)
        for name in _SETTING_FLAGS
        if getattr(args, name, None) is not None
    }
    fixed |= {"lockstep": True, "benchmark": True, "autostart": True, "ring_headings": 0}
    values = from_file | given | fixed
    pilots = options.describe(PilotSettings).keys() - options.describe(NavigatorSettings).keys()
    pilot = {key: values.pop(key) for key in pilots & values.keys() if with_pilot}
    try:
        options.build(PilotSettings, pilot)
        return settings.complete(values) | pilot
    except SettingError as error:
        if any(key in from_file and key not in given for key in error.keys):
            raise InputError(f"{args.config}: {error}") from error
        raise
