"""Copying a building's sightings to and from an export, without their pictures."""

from itertools import groupby
from pathlib import Path

from vln_tta_ros.core.transforms import Transform
from vln_tta_ros.memory.building import Building
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.memory.sightings.store import SightingStore


def export_sightings(building: Building, anchor: PlanarTransform, out: Path) -> int:
    """Write the shots to a new file, in the frame of the present map. Return their number."""
    return _copy(_store(building), SightingStore(out), anchor.matrix)


def import_sightings(building: Building, packed: Path, to_own_map: PlanarTransform) -> int:
    """Add the looks of such a file that the building lacks. Return the number of their shots."""
    to_anchor = building.anchor().inverse() @ to_own_map
    return _copy(SightingStore(packed), _store(building), to_anchor.matrix)


def count_sightings(building: Building) -> int:
    """Return the number of a building's shots."""
    store = _store(building)
    return sum(len(store.ids(model)) for model in store.models())


def _store(building: Building) -> SightingStore:
    return SightingStore(sightings_file(building.state, building.name))


def _copy(source: SightingStore, target: SightingStore, transform: Transform) -> int:
    count = 0
    for model in source.models():
        known = {shot.seen_at for shot in target.shots(target.ids(model))}
        new = (shot for shot in source.shots(source.ids(model)) if shot.seen_at not in known)
        for _, look in groupby(new, key=lambda shot: shot.look):
            shots = [shot.moved(transform) for shot in look]
            target.add_look(model, shots, [], replaced=())
            count += len(shots)
    return count
