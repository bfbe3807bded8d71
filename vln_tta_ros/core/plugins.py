"""Finding optional parts: a policy, a method or an encoder by name, or an extra."""

import importlib.util
import pkgutil
from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from vln_tta_ros.core.errors import InputError, RunError, unknown_name


def find_class(kind: str, name: str, built_in: Mapping[str, str], group: str) -> type[Any]:
    """Import the class of this name: a built-in one, a `module:Class`, or an entry point.

    `built_in` maps names to 'module:Class', because a colcon install has no entry points.
    """
    targets = dict(built_in) | ({name: name} if ":" in name else {})
    if name not in targets:
        targets |= {point.name: point.value for point in entry_points(group=group)}
    if name not in targets:
        raise unknown_name(kind, name, targets)
    try:
        found: type[Any] = pkgutil.resolve_name(targets[name])
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The {kind} '{name}' ({targets[name]}) cannot be loaded: {error}. "
            "Install what it needs."
        ) from error
    return found


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Say which of the package's extras an optional part needs, if its module is missing."""
    if importlib.util.find_spec(module) is None:
        raise RunError(f"{purpose} needs {module}. Install the extra '{extra}': docs/install.md.")
