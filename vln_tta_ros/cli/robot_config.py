"""A robot's own parameter file, for the verbs that work beside its nodes."""

import argparse
from collections.abc import Mapping

from vln_tta_ros.cli import flags
from vln_tta_ros.core import options
from vln_tta_ros.runtime import settings
from vln_tta_ros.storage import files

_FLAGS = {"policy": "policy", "device": "device", "state": "state_dir"}


def add_flags(parser: argparse.ArgumentParser, with_state: bool) -> None:
    parser.add_argument("--config", type=flags.path, metavar="FILE", help="as config/robot.yaml")
    flags.add_set(parser, "camera=ring")
    parser.add_argument("--policy", metavar="DIR", help="default: the config's")
    devices = ("", *settings.DEVICES)  # a launch file gives an empty one
    parser.add_argument("--device", choices=devices, metavar="NAME", help="auto, cpu or cuda")
    if with_state:
        flags.add_state(parser)


def values(args: argparse.Namespace) -> dict[str, object]:
    """Flags beat --set, which beats the file."""
    stored = options.flatten(files.read_yaml_mapping(args.config)) if args.config else {}
    found = {key.rpartition("ros__parameters.")[2]: value for key, value in stored.items()}
    given = {name: getattr(args, flag, None) for flag, name in _FLAGS.items()}
    return found | flags.assignments(args.set) | {k: v for k, v in given.items() if v}


def refuse_unknown(values: Mapping[str, object]) -> None:
    own = options.describe(settings.NavigatorSettings) | options.describe(settings.AdapterSettings)
    known = [*own, *settings.robot_fields(), "use_sim_time"]
    options.refuse_unknown("setting", (key for key in values if "." not in key), known)


def checked_values(args: argparse.Namespace) -> dict[str, object]:
    refuse_unknown(found := values(args))
    return found


def uses_sim_time(values: Mapping[str, object]) -> bool:
    return str(values.get("use_sim_time")).lower() == "true"
