"""Adding an archive's contents to a building, in that building's frame."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.language.names import NameIndex, name_key
from vln_tta_ros.language.plan import HOME
from vln_tta_ros.memory.alignment.comparison import UnclearMap, compare_maps
from vln_tta_ros.memory.building import Building, Edit
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.matching import check_unmoved
from vln_tta_ros.memory.stores.transaction import Store

_SAME_PLACE_M = 0.01
_SAME_NAME_M = 0.05
_MIN_SHARED_PLACES = 3
_MIN_SHARED_SHARE = 0.5
_THIN_ROBOT_M = 0.1
_OTHER_BUILDING = "Import it with another --building."


class Merged(NamedTuple):
    """What an import has done."""

    new_places: int
    kept_names: list[str]
    """The names that the archive has for another pose, and that were left as they were."""
    to_own_map: PlanarTransform


def merge(building: Building, packed: Contents, source: Path, may_replace: bool = False) -> Merged:
    """Add an archive's contents in one transaction. Errors name `source`.

    No remembered place is replaced, and a name only if `may_replace`.
    """
    with building.edit() as edit:
        own = Contents.of(building)
        to_own_map = PlanarTransform()
        if packed.floor_map and building.is_empty():
            # The pilot compares this map with its own, and carries the building over if need be.
            edit.documents = packed.documents(Store.FLOOR_MAP, Store.ANCHOR)
        else:
            to_own_map = _to_own_frame(packed, own, source)
            packed = packed.moved(to_own_map)
            if own.floor_map is None:
                edit.documents = packed.documents(Store.FLOOR_MAP)
        new_places = add_places(edit, building.name, own, packed, source)
        kept_names = _merge_names(edit.names, packed.names, may_replace)
    return Merged(new_places, kept_names, to_own_map)


def add_places(edit: Edit, building: str, own: Contents, packed: Contents, source: Path) -> int:
    """Add the places that the building lacks, and their roadmap if need be. Return their number."""
    own_graph, packed_graph = own.graph_places().keys(), packed.graph_places().keys()
    wanted = packed.remembered()
    unknown = own.remembered() - packed_graph
    if not own_graph or (not unknown and not wanted <= own_graph):
        if packed_graph and wanted and unknown:
            raise _of_another_roadmap(source, building, own, len(unknown))
        # The pilot must give the places the same ids, so it gets the archive's roadmap.
        edit.documents |= packed.documents(Store.ROADMAP, Store.LASER_PLACES)
    elif packed_graph:
        if 2 * len(wanted & own_graph) < len(wanted):
            raise _of_another_roadmap(source, building, own, len(unknown))
        wanted &= own_graph
    for encoder, observations in packed.observations.items():
        new = wanted - {seen.place for seen in own.observations.get(encoder, ())}
        edit.toured[encoder] = [
            replace(seen, building=building) for seen in observations if seen.place in new
        ]
    return sum(map(len, edit.toured.values()))


def _of_another_roadmap(source: Path, building: str, own: Contents, unknown: int) -> InputError:
    return InputError(
        f"{source}: lacks {unknown} of the {len(own.remembered())} places that this robot "
        f"remembers in '{building}', so it is of another roadmap. {_OTHER_BUILDING}"
    )


def _to_own_frame(packed: Contents, own: Contents, source: Path) -> PlanarTransform:
    """Return the transform from the archive's map to the building's."""
    by_anchors = own.anchor @ packed.anchor.inverse()
    if _is_earlier_state(packed.moved(by_anchors), own):
        return by_anchors
    if own.floor_map is None or packed.floor_map is None:
        floor_map = own.floor_map or packed.floor_map
        stored = packed.roadmap if own.floor_map else own.roadmap
        if floor_map and stored:
            space = FreeSpace(floor_map, _THIN_ROBOT_M)
            check_unmoved(stored.roadmap, space, source, _OTHER_BUILDING)
        return PlanarTransform()
    try:
        comparison = compare_maps(packed.floor_map, own.floor_map)
    except UnclearMap as error:
        raise InputError(
            f"{source}: is of another map than the building. {error} {_OTHER_BUILDING} "
            "'vln-tta places align' can then carry it over."
        ) from error
    return comparison.transform if comparison.has_moved else PlanarTransform()


def _is_earlier_state(moved: Contents, own: Contents) -> bool:
    """Return whether contents that the anchors have moved are this building's own.

    That settles what the maps alone may not, as in a symmetric building.
    """
    theirs, ours = moved.graph_places(), own.graph_places()
    shared = theirs.keys() & ours.keys()
    if len(shared) < max(_MIN_SHARED_PLACES, _MIN_SHARED_SHARE * len(theirs)):
        return False
    return all(math.dist(theirs[name], ours[name]) <= _SAME_PLACE_M for name in shared)


def _merge_names(own: Names, packed: Names, may_replace: bool) -> list[str]:
    """Add the archive's names, home and corrections. Return the names that were not replaced."""
    # Looked up first, so that two of the archive's own names never displace each other.
    index = NameIndex(own.named)
    taken = {name: own.named.get(index.find(name)) for name in packed.named}
    kept = []
    for name, pose in packed.named.items():
        earlier = taken[name]
        if earlier and may_replace:
            own.named.pop(earlier.name, None)
        if earlier is None or may_replace:
            own.named[name] = pose
        elif math.dist((earlier.x, earlier.y), (pose.x, pose.y)) > _SAME_NAME_M:
            kept.append(earlier.name)
    limits.check(len(own.named), limits.NAMES, "named places", "Remove some.")
    if HOME in packed.noted:  # where another robot last set off from means nothing here
        own.noted.setdefault(HOME, packed.noted[HOME])
    phrases = {name_key(phrase): phrase for phrase in own.corrections}
    for phrase, points in packed.corrections.items():
        known = own.corrections.setdefault(phrases.setdefault(name_key(phrase), phrase), [])
        known += [at for at in points if all(math.dist(at, to) > _SAME_NAME_M for to in known)]
    return kept
