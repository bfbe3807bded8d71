"""Reading a robot's parameter file, for the subcommands that work beside its nodes."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass

from vln_tta_ros.adaptation.settings import DEVICES
from vln_tta_ros.adapter.settings import AdapterSettings
from vln_tta_ros.cli import flags
from vln_tta_ros.configuration import settings
from vln_tta_ros.configuration.parameter_file import NODES, ParameterFile, shipped_robot_config
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.settings import NavigatorSettings

_FLAGS = {"policy": "policy", "device": "device", "state": "state_dir"}


@dataclass(frozen=True)
class _RosSettings:
    use_sim_time: bool = options.option(False, "Every ROS node has it.")


def add_flags(parser: argparse.ArgumentParser, with_state: bool) -> None:
    parser.add_argument("--config", type=flags.path, metavar="FILE", help="as config/robot.yaml")
    flags.add_set(parser, "camera=ring")
    parser.add_argument("--policy", metavar="DIR", help="default: the config's")
    devices = ("", *DEVICES)  # a launch file gives an empty one
    parser.add_argument("--device", choices=devices, metavar="NAME", help="auto, cpu or cuda")
    if with_state:
        flags.add_state(parser)


def add_namespace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--namespace",
        metavar="NAME",
        help="whose sections to read (default: the config's only one)",
    )


def values(args: argparse.Namespace, node: str) -> dict[str, object]:
    """Return the settings of one node. Flags beat --set, which beats the file."""
    stored: dict[str, object] = {}
    if args.config:  # it need hold only what differs from the shipped one, as for the launch file
        stored = ParameterFile(shipped_robot_config()).of_node(node)
        if getattr(args, "default_policy", ""):
            stored["policy"] = args.default_policy
        stored |= _file(args).of_node(node)
    given = {name: getattr(args, flag, None) for flag, name in _FLAGS.items()}
    return stored | flags.assignments(args.set) | {k: v for k, v in given.items() if v}


def node_fields() -> settings.Fields:
    """Return the settings of all nodes, apart from those of the adaptation methods."""
    own = options.describe(NavigatorSettings) | options.describe(AdapterSettings)
    return own | settings.robot_fields() | options.describe(_RosSettings)


def check(args: argparse.Namespace) -> None:
    """Refuse misspelt settings, and sections that miss the robot's namespace."""
    keys = (key for node in NODES for key in values(args, node) if "." not in key)
    options.refuse_unknown("setting", keys, node_fields())
    if args.config:
        _file(args).check_namespaces()


def require_section(args: argparse.Namespace) -> None:
    """Refuse a config that gives none of our nodes a setting, such as Nav2's own."""
    if not args.config:
        return
    file = _file(args)
    if not any(key != "use_sim_time" for node in NODES for key in file.of_node(node)):
        raise InputError(
            f"{args.config}: has no section for {', '.join(NODES)} or '/**', so every setting "
            "keeps its default. Give a copy of config/robot.yaml, and check --namespace."
        )


def checked_values(args: argparse.Namespace) -> dict[str, object]:
    """Return the navigator's settings, once all nodes' have been checked."""
    check(args)
    return values(args, "navigator")


def _file(args: argparse.Namespace) -> ParameterFile:
    return ParameterFile(args.config, getattr(args, "namespace", None))


def uses_sim_time(values: Mapping[str, object]) -> bool:
    return str(values.get("use_sim_time")).lower() == "true"
