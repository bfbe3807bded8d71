"""The settings of all nodes together, as ROS parameters, --config and --set give them."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.adapter.settings import AdapterSettings
from vln_tta_ros.configuration.parameter_file import ParameterFile
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.pilot.settings import PilotSettings, WatchdogSettings

Fields = dict[str, dataclasses.Field[Any]]


def method_fields(adapt: str) -> Fields:
    from vln_tta_ros.adaptation.method_chain import method_classes  # imports torch

    return {
        key: field
        for name, kind in method_classes(adapt).items()
        for key, field in options.describe(kind.Settings, f"{name}.").items()
    }


def robot_fields() -> Fields:
    console = options.describe(ConsoleSettings)
    return console | options.describe(PilotSettings) | options.describe(WatchdogSettings)


def known_fields(adapt: str) -> Fields:
    """Return all settings that a file may hold: both nodes', and every built-in method's."""
    from vln_tta_ros.adaptation.method_chain import built_in_methods

    nodes = options.describe(NavigatorSettings) | options.describe(AdapterSettings)
    return nodes | method_fields(f"{built_in_methods()}+{adapt}")


def complete(values: Mapping[str, object]) -> dict[str, object]:
    """Return every setting in force, with defaults filled in, and types checked."""
    from vln_tta_ros.adaptation.method_chain import method_classes

    adapt = options.build(SharedSettings, values).adapt
    options.refuse_unknown("setting", values, known_fields(adapt))
    full = dataclasses.asdict(options.build(NavigatorSettings, values))
    full |= dataclasses.asdict(options.build(AdapterSettings, values))
    for name, kind in method_classes(adapt).items():
        own = dataclasses.asdict(options.build(kind.Settings, values, f"{name}."))
        full |= options.flatten(own, f"{name}.")
    return full


def read_settings(path: Path) -> dict[str, object]:
    """Read a parameter file for a benchmark, which gives navigator and adapter the same values.

    A setting of both nodes has the navigator's value. A method's comes from whichever node has a
    value of its own for it.
    """
    file = ParameterFile(path)
    values = file.of_node("any_node")
    common = values.copy()
    for node in ("adapter", "navigator"):
        values |= {key: own for key, own in file.of_node(node).items() if common.get(key) != own}
    own_names = options.describe(NavigatorSettings)
    values |= {key: own for key, own in file.of_node("navigator").items() if key in own_names}
    values.pop("use_sim_time", None)
    return values
