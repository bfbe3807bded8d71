"""The navigator's and the adapter's settings: ROS parameters, --config and --set alike."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core import options
from vln_tta_ros.core.options import option
from vln_tta_ros.policies.config import has_speaker, policy_folder
from vln_tta_ros.runtime.parameter_file import ParameterFile
from vln_tta_ros.runtime.pilot.settings import PilotSettings, WatchdogSettings

DEVICES = ("auto", "cpu", "cuda")
Fields = dict[str, dataclasses.Field[Any]]


@dataclass(frozen=True)
class SharedSettings:
    """The settings that both the navigator and the adapter have."""

    policy: str = option("", "A folder, or an included policy's name. Empty means the demo policy.")
    adapt: str = option("eam", "The adaptation methods, joined by +; or none; or auto, the best.")
    state_dir: str = option("", "Holds journal and weights. Empty means $ROS_HOME/vln_tta.")
    device: str = option("auto", "Where the networks run.", choices=DEVICES)
    threads: int = option(1, "CPU threads for torch.", minimum=1)
    light: bool = option(False, "Adapt only the last cross layer and the heads, on a shared trunk.")
    seed: int = option(0, "Seeds the method's random choices.", minimum=0)


@dataclass(frozen=True)
class NavigatorSettings(SharedSettings):
    """The parameters of the navigator node."""

    robot_name: str = option("", "Opens each episode id. Empty means the namespace, or 'robot'.")
    encoder: str = option(
        "",
        "The view encoder. Empty means the policy's default; none, that the body sends features.",
    )
    encoder_weights: str = option("", "A folder or a hub name. Empty means the encoder's default.")
    encoder_phrases: str = option("", "A text file of phrases to add to the caption bank.")
    encoder_precision: str = option(
        "auto", "SigLIP's. auto is int8 on a CPU, and half on a GPU.", choices=("auto", "float32")
    )
    policy_precision: str = option(
        "float32", "auto is int8 on a CPU, and half on a GPU.", choices=("auto", "float32")
    )
    approximate: bool = option(False, "A quicker ViT, whose features are not quite the exact ones.")
    autostart: bool = option(True, "Configure and activate without a lifecycle manager.")
    lockstep: bool = option(False, "Wait for the adapter after each episode, as benchmarks do.")
    adapter_timeout: float = option(120.0, "Seconds for the adapter to appear.", minimum=0)
    look_timeout: float = option(10.0, "Seconds for the first observation to come.", minimum=0)
    move_timeout: float = option(300.0, "Seconds for the body to answer a waypoint.", minimum=0)
    ring_headings: int = option(
        0, "Without a body, choose among this many headings. 0 is off.", minimum=0, maximum=72
    )
    ring_distance: float = option(2.0, "Metres to an unchecked waypoint.", minimum=0.1)
    base_frame: str = option("base_link", "The frame of an unchecked waypoint.")
    sort_requests: bool = option(True, "False follows any text as a route, as benchmarks do.")
    least_confidence: float = option(
        0.0, "Below this, it offers choices and does not move.", minimum=0, maximum=1
    )
    journal_cap_mb: float = option(2000.0, "Megabytes that the journal may fill.", minimum=0)


@dataclass(frozen=True)
class AdapterSettings(SharedSettings):
    """The parameters of the adapter node."""

    commit_every: int = option(20, "Episodes between commits of the adapter's state.", minimum=1)
    publish_every: int = option(1, "Updates between writes of the weights.", minimum=1)
    study_share: float = option(
        0.5,
        "The share of the idle time that it may spend on study. 0 is off.",
        minimum=0,
        maximum=1,
    )
    gpu_share: float = option(
        1.0, "The share of the GPU's memory that it may take.", minimum=0.01, maximum=1
    )


def state_folder(state_dir: str) -> Path:
    default = Path(os.environ.get("ROS_HOME") or "~/.ros") / "vln_tta"
    return Path(state_dir or default).expanduser()


def methods_in_force(values: Mapping[str, object]) -> dict[str, type[Any]]:
    from vln_tta_ros.adaptation.method_chain import method_classes

    settings = options.build(SharedSettings, values)
    return method_classes(settings.adapt, has_speaker(policy_folder(settings.policy)))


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
