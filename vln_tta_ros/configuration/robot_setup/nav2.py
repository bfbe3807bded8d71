"""What Nav2's parameters say of a robot, whether they come from its nodes or from its files."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from vln_tta_ros.configuration.parameter_file import ParameterFile
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

GLOBAL_COSTMAP = "global_costmap/global_costmap"
LOCAL_COSTMAP = "local_costmap/local_costmap"
DOCKING_SERVER = "docking_server"
NODES = (GLOBAL_COSTMAP, LOCAL_COSTMAP, DOCKING_SERVER)
"""Those whose parameters count, beside the servers of costmap filters, which have any name."""
_READ = re.compile(
    r"global_frame|robot_base_frame|robot_radius|footprint|plugins?|filters|enabled|(map_)?topic"
    r"|observation_sources|(data_)?type|mask_topic|docks|dock_database"
)
_DEFAULT_LAYERS = ("static_layer", "obstacle_layer")
_DEFAULT_RADIUS_M = 0.1
_KEEPOUT_TYPE = 0

NodeParameters = dict[str, dict[str, Any]]
"""The parameters of each node, by its name within the robot's namespace."""


def is_read(parameter: str) -> bool:
    """Return whether a parameter of that name can matter here."""
    return bool(_READ.fullmatch(parameter.rpartition(".")[2]))


def read_file(path: Path, namespace: str) -> NodeParameters:
    """Read one of Nav2's parameter files. Its launch files put any into the robot's namespace."""
    root = ParameterFile(path, "/")
    own = ParameterFile(path, namespace)
    prefix = f"/{namespace.strip('/')}".rstrip("/")
    names = [name.removeprefix(f"{prefix}/").lstrip("/*") for name in root.section_names()]
    others = [name for name in names if name.endswith(f"/{GLOBAL_COSTMAP}")]
    if others and GLOBAL_COSTMAP not in names:
        other = others[0].removesuffix(f"/{GLOBAL_COSTMAP}")
        raise InputError(f"{path}: is for the robot /{other}. Add --namespace /{other}.")
    found: NodeParameters = {}
    for name in names:
        values = root.of_node(name) | own.of_node(name)
        if name in NODES or ("/" not in name and "mask_topic" in values):
            found[name] = values
    if not found:
        raise InputError(
            f"{path}: has no section for global_costmap. Give the file that Nav2's launch takes "
            "as params_file."
        )
    for name, values in found.items():
        try:
            Nav2Parameters({name: values}).outline()
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return found


class Nav2Parameters:
    """Answers questions about Nav2's set-up. A parameter that is not set has Nav2's default."""

    def __init__(self, nodes: NodeParameters) -> None:
        self._nodes = nodes
        self._costmaps = [nodes[name] for name in (GLOBAL_COSTMAP, LOCAL_COSTMAP) if name in nodes]

    def frames(self) -> dict[str, str]:
        """Return those of the pilot's three frames that the costmaps name, by their settings."""
        frames = {}
        if GLOBAL_COSTMAP in self._nodes:
            costmap = self._nodes[GLOBAL_COSTMAP]
            frames["map_frame"] = costmap.get("global_frame", "map")
            frames["base_frame"] = costmap.get("robot_base_frame", "base_link")
        local_frame = self._nodes.get(LOCAL_COSTMAP, {}).get("global_frame")
        if local_frame and local_frame != frames.get("map_frame"):
            frames["odom_frame"] = local_frame
        return {setting: str(frame).lstrip("/") for setting, frame in frames.items()}

    def outline(self) -> tuple[str, object] | None:
        """Return the setting that gives the robot's size, and its value, if there is a costmap."""
        if not self._costmaps:
            return None
        costmap = self._costmaps[0]
        corners = _read_corners(costmap.get("footprint", ""))
        if corners:  # Nav2 then ignores the radius
            return "footprint", json.dumps(corners)
        radius = costmap.get("robot_radius", _DEFAULT_RADIUS_M)
        if not isinstance(radius, (int, float)) or not 0 < radius < math.inf:
            raise InputError(
                f"The costmap's robot_radius is {radius!r}. Write it as 0.22, in metres."
            )
        return "robot_radius", float(radius)

    def sensor_topics(self, data_type: str) -> list[str]:
        """Return the costmaps' sources of obstacles that are a LaserScan, or a PointCloud2."""
        topics = []
        for costmap in self._costmaps:
            for layer in _layers(costmap):
                for source in str(costmap.get(f"{layer}.observation_sources", "")).split():
                    if costmap.get(f"{layer}.{source}.data_type", "LaserScan") == data_type:
                        topics.append(str(costmap.get(f"{layer}.{source}.topic", source)))
        return [topic.removeprefix("<robot_namespace>/") for topic in topics]

    def map_topics(self) -> list[str]:
        """Return the topics that the global costmap names for its map. The last is the default."""
        costmap = self._nodes.get(GLOBAL_COSTMAP, {})
        keys = [*(f"{layer}.map_topic" for layer in _layers(costmap)), "map_topic"]
        return [*(str(costmap[key]) for key in keys if costmap.get(key)), "map"]

    def has_keepout_filter(self) -> bool:
        """Return whether a costmap has a keep-out filter that is surely turned on."""
        return any(
            str(costmap.get(f"{layer}.plugin", "")).endswith("KeepoutFilter")
            and costmap.get(f"{layer}.enabled", True) is True  # a launch file may fill it in
            for costmap in self._costmaps
            for layer in _layers(costmap)
        )

    def keepout_masks(self) -> list[str]:
        """Return the topics of the masks that keep the robot out, and not those that slow it."""
        servers = (values for values in self._nodes.values() if "mask_topic" in values)
        return [
            str(values["mask_topic"])
            for values in servers
            if values.get("type", _KEEPOUT_TYPE) == _KEEPOUT_TYPE
        ]

    def docks(self) -> list[str]:
        """Return the ids of the docking server's docks, as far as this computer can tell."""
        server = self._nodes.get(DOCKING_SERVER, {})
        database = Path(str(server.get("dock_database") or ""))
        if database.is_file():
            return _names(files.read_yaml_mapping(database).get("docks"))
        return _names(server.get("docks"))


def _layers(costmap: Mapping[str, Any]) -> list[str]:
    """Return the names of a costmap's layers and filters that are not turned off."""
    names = _names(costmap.get("plugins", _DEFAULT_LAYERS)) + _names(costmap.get("filters"))
    return [name for name in names if costmap.get(f"{name}.enabled") is not False]


def _names(value: object) -> list[str]:
    return [str(name) for name in value] if isinstance(value, (list, tuple, dict)) else []


def _read_corners(footprint: object) -> list[list[float]]:
    """Read a footprint as Nav2 does, which also takes numbers such as -.2."""
    try:
        pairs: Any = yaml.safe_load(footprint) if isinstance(footprint, str) else footprint
        corners = [[float(x), float(y)] for x, y in pairs or []]
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise InputError(
            f"The costmap's footprint, {footprint!r}, is not a list of corners. Write it as "
            '"[[0.3, 0.2], [0.3, -0.2], [-0.3, -0.2], [-0.3, 0.2]]".'
        ) from error
    return corners if len(corners) >= 3 else []  # with fewer, Nav2 uses the radius too
