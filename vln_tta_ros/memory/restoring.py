"""Taking names and places back from a building's snapshots."""

import logging
from collections.abc import Collection

from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.memory.alignment.comparison import do_maps_fit
from vln_tta_ros.memory.archive import read_archive
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.merging import add_places
from vln_tta_ros.memory.snapshots import Snapshot, list_snapshots, take_snapshot
from vln_tta_ros.memory.stores.transaction import Store

_log = logging.getLogger(__name__)


def restore(building: Building, packed: Contents, snapshot: Snapshot) -> int:
    """Put back a snapshot's names and corrections, and add its places. Return how many.

    The building stays on its present map. If it has lost that, it gets the snapshot's.
    """
    try:
        anchor = building.anchor()
        has_frame = building.file(Store.ANCHOR).exists() or building.floor_map() is not None
        take_snapshot(building, "before restore")
    except CorruptFileError:
        has_frame = False
    with building.edit() as edit:
        own = Contents.of(building, anchor if has_frame else packed.anchor)
        packed = _in_present_frame(packed, own, snapshot)
        if not has_frame:
            edit.documents |= packed.documents(Store.ANCHOR)
        if own.floor_map is None:
            edit.documents |= packed.documents(Store.FLOOR_MAP)
        edit.names = packed.names
        return add_places(edit, building.name, own, packed, snapshot.path)


def refill(building: Building, lost: Collection[str]) -> int:
    """Add the places that are lost from the newest snapshot that can be read. Return how many.

    Those are the `lost` ids, and any of the building's roadmap or laser places.
    """
    for snapshot in list_snapshots(building):
        try:
            name, packed = read_archive(snapshot.path)
            named = Buildings(building.state)[name]  # a folder's name may be cut short
            with named.edit() as edit:
                own = Contents.of(named)
                wanted = {*lost, *own.graph_places()}
                packed = _in_present_frame(packed, own, snapshot)
                for encoder, observations in packed.observations.items():
                    new = wanted - {seen.place for seen in own.observations.get(encoder, ())}
                    edit.toured[encoder] = [seen for seen in observations if seen.place in new]
            return sum(map(len, edit.toured.values()))
        except InputError as error:
            _log.warning("%s", error)
    return 0


def _in_present_frame(packed: Contents, own: Contents, snapshot: Snapshot) -> Contents:
    """Return a snapshot's contents, carried over as the building has been since."""
    if packed.anchor != own.anchor:
        packed = packed.moved(own.anchor @ packed.anchor.inverse())
    if packed.floor_map and own.floor_map and not do_maps_fit(packed.floor_map, own.floor_map):
        raise InputError(
            f"{snapshot.path}: is of another map than the building has now. Choose another "
            "snapshot, or give this file to 'vln-tta places import'."
        )
    return packed
