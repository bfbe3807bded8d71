"""What the subcommands about places share: choosing a building, and asking the navigator."""

import argparse
from pathlib import Path
from typing import Any

from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core.errors import InputError, RunError, unknown_name
from vln_tta_ros.memory.stores.place_names import named_buildings, names_file
from vln_tta_ros.memory.stores.places import count_places, is_temporary
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage.files import safe_name


def buildings(state: Path, name: str) -> list[str]:
    """Return the building of that name, or all of a state folder's."""
    # A long name is shortened in the name of its file, so the places' own comes last and wins.
    found = (
        *named_buildings(state),
        *count_places(state),
        *([name] * names_file(state, name).exists()),
    )
    known = sorted({safe_name(each): each for each in found}.values())
    if name and known and name not in known:
        raise unknown_name("building", name, known)
    return [name] if name else known


def one_building(state: Path, name: str) -> str:
    """Return the named building, the only one, or in an empty folder the pilot's default."""
    found = buildings(state, name)
    if len(found := [each for each in found if not is_temporary(each)] or found) > 1:
        raise InputError(f"{state}: has the buildings {', '.join(found)}. Add --building.")
    return found[0] if found else PilotSettings.building


def ask_navigator(args: argparse.Namespace, service: str, **fields: object) -> Any:
    """Call the navigator's `Where` or `NamePlace` service, and return the response."""
    running.require_ros()
    from vln_tta_ros import srv
    from vln_tta_ros.nodes.clients.services import call
    from vln_tta_ros.nodes.common import topics
    from vln_tta_ros.nodes.common.process import own_node

    kind, name = getattr(srv, service), topics.WHERE if service == "Where" else topics.NAME_PLACE
    with own_node(f"{name}_client", args.namespace) as node:
        if (response := call(node, kind, name, kind.Request(**fields), args.wait)) is None:
            raise RunError(
                f"No navigator answered {node.resolve_service_name(name)} within {args.wait} s. "
                "Check --namespace. 'where --state' and 'places name --at' need no robot."
            )
    return response
