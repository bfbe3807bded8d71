"""What the subcommands about places share: choosing a building, and asking the navigator."""

import argparse
from pathlib import Path
from typing import Any

from vln_tta_ros.cli.evaluation import running
from vln_tta_ros.core.errors import InputError, RunError, unknown_name
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.stores.places import is_temporary
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.storage.files import safe_name


def buildings(state: Path, name: str) -> list[Building]:
    """Return the building of that name, or all of a state folder's."""
    stored = Buildings(state)
    known = stored.known()
    if not name:
        return [stored[each] for each in known]
    if known and safe_name(name) not in map(safe_name, known):
        raise unknown_name("building", name, known)
    return [stored[name]]


def one_building(state: Path, name: str) -> Building:
    """Return the named building, the only one, or in an empty folder the pilot's default."""
    found = buildings(state, name)
    found = [each for each in found if not is_temporary(each.name)] or found
    if len(found) > 1:
        names = ", ".join(each.name for each in found)
        raise InputError(f"{state}: has the buildings {names}. Add --building.")
    return found[0] if found else Buildings(state)[PilotSettings.building]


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
