"""Reading a ROS parameter file as rclpy does: by node name, namespace and wildcard."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.included_models import included_folder

NODES = ("navigator", "adapter", "pilot", "watchdog")
_PARAMETERS = "ros__parameters"
_ANY_NAMESPACE = "/robot"


def shipped_robot_config() -> Path:
    """Return config/robot.yaml, which robot.launch.xml applies before a user's own config."""
    return included_folder("config") / "robot.yaml"


class ParameterFile:
    """The sections of a parameter file. A plain mapping of settings counts as `/**`."""

    def __init__(self, path: Path, namespace: str | None = None) -> None:
        """Without a `namespace`, the file's own is used, and it may name only one."""
        self._path, tree = path, files.read_yaml_mapping(path)
        self._sections = list(self._find_sections(tree, "")) or [("/**", options.flatten(tree))]
        given = self._only_namespace() if namespace is None else namespace
        self._namespace = f"/{given.strip('/')}".rstrip("/")

    def of_node(self, node: str) -> dict[str, object]:
        """Return the parameters that reach a node. A later section overrides an earlier one."""
        values: dict[str, object] = {}
        for name, own in self._sections:
            pattern = re.escape(name).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
            if re.fullmatch(pattern, f"{self._namespace}/{node}"):
                values |= own
        return values

    def section_names(self) -> list[str]:
        """Return each section's node name or wildcard, from the root namespace."""
        return [name for name, _ in self._sections]

    def check_namespaces(self) -> None:
        """Refuse a section such as `pilot:`, which ROS silently ignores in a namespace."""
        for name, _ in self._sections:
            if self._namespace and (node := name[1:]) in NODES:
                raise InputError(
                    f"{self._path}: the section '{node}' does not reach {self._namespace}/{node}. "
                    f"Name it '/**/{node}'."
                )

    def _find_sections(
        self, tree: Mapping[Any, Any], name: str
    ) -> Iterator[tuple[str, dict[str, object]]]:
        for key, value in tree.items():
            if key == _PARAMETERS:
                if not isinstance(value, Mapping):
                    raise InputError(
                        f"{self._path}: {_PARAMETERS} of '{name}' holds no parameters. "
                        "Indent them under it."
                    )
                yield name or "/**", options.flatten(value)
            elif isinstance(value, Mapping):
                yield from self._find_sections(value, f"{name}/{str(key).strip('/')}")
            elif _PARAMETERS in tree:
                raise InputError(
                    f"{self._path}: '{key}' stands beside {_PARAMETERS}. Indent it under that."
                )

    def _only_namespace(self) -> str:
        names = (name.rpartition("/") for name, _ in self._sections)
        found = {
            namespace or "/"
            for namespace, _, node in names
            if "*" not in namespace and (node in NODES or (namespace and "*" in node))
        }
        if len(found) > 1:
            raise InputError(
                f"{self._path}: has sections for several namespaces: {', '.join(sorted(found))}. "
                "Give a file of one robot, or add --namespace where the command has it."
            )
        return found.pop() if found else _ANY_NAMESPACE
