"""A building as one file, so that one robot's tour serves the others.

It is a zip file of that building's share of a state folder: its places, its roadmap, its laser
places and its names.
"""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.language.plan import HOME
from vln_tta_ros.memory.building import Building, Buildings
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.stores import place_map
from vln_tta_ros.memory.stores.place_names import read_names
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.memory.stores.roadmaps import read_roadmap
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_HEADER = "places.json"
_MEMORY = "places.sqlite"
_MEMBERS = {
    Store.ROADMAP: "roadmap.geojson",
    Store.LASER_PLACES: "map.json",
    Store.NAMES: "names.json",
}
_REMEDY = "Give a file that 'vln-tta places export' wrote."

_Observations = dict[str, list[Observation]]
"""By their kind of view features."""


class Imported(NamedTuple):
    """What an import has done."""

    building: str
    new_places: int
    kept_names: list[str]
    """The names that the archive has for another pose, and that were left as they were."""


def export_places(building: Building, out: Path) -> int:
    """Write the archive, and return its number of places."""
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        folder = Path(scratch) / "archive"
        for encoder, observations in building.observations_by_encoder().items():
            PlaceMemory(folder, encoder).store(observations)
        for store, member in _MEMBERS.items():
            if building.file(store).exists():
                shutil.copyfile(building.file(store), folder / member)
        header = {"format_version": FORMAT_VERSION, "building": building.name}
        files.write_json(folder / _HEADER, header)
        packed = shutil.make_archive(str(folder), "zip", folder)
        files.write_atomically(out, Path(packed).read_bytes())
        return Buildings(folder).place_counts()[building.name]


def import_places(
    archive: Path, buildings: Buildings, name: str = "", may_replace: bool = False
) -> Imported:
    """Add an archive's building in one transaction, under its own name or this one.

    No remembered place is replaced, and a name only if `may_replace`.
    """
    with _unpacked(archive) as folder:
        source = str(files.read_versioned_json(folder / _HEADER, FORMAT_VERSION).get("building"))
        observations = _read_observations(Buildings(folder)[source], archive)
        names = read_names(folder / _MEMBERS[Store.NAMES])
        graphs = _read_graphs(folder)
        documents = {store: (folder / _MEMBERS[store]).read_bytes() for store in graphs}
    building = buildings[name or source]
    with building.edit() as edit:
        own = building.observations_by_encoder()
        _check_same_roadmap(own, list(graphs.values()), archive, building.name)
        # The pilot must give the places the same ids, so it gets the archive's roadmap.
        edit.documents = documents
        for encoder, found in observations.items():
            known = {each.place for each in own.get(encoder, ())}
            new = (each for each in found if each.place not in known)
            edit.toured[encoder] = [replace(each, building=building.name) for each in new]
        kept_names = _merge_names(edit.names, names, may_replace)
    return Imported(building.name, sum(map(len, edit.toured.values())), kept_names)


def _read_observations(packed: Building, archive: Path) -> _Observations:
    found = packed.observations_by_encoder()
    if not found:
        raise InputError(f"{archive}: holds no places. {_REMEDY}")
    for observations in found.values():
        for each in observations:
            each.check()
            assert each.views is not None, "places are stored with their views"
            each.views.check()
    return found


def _read_graphs(folder: Path) -> dict[Store, set[str]]:
    """Return the ids of the places in the roadmap and the laser places, where there are any."""
    graphs = {}
    roadmap = folder / _MEMBERS[Store.ROADMAP]
    if roadmap.exists():
        graphs[Store.ROADMAP] = set(read_roadmap(roadmap)[0].places)
    laser = folder / _MEMBERS[Store.LASER_PLACES]
    if laser.exists():
        frame = files.read_versioned_json(laser, place_map.FORMAT_VERSION).get("frame")
        graphs[Store.LASER_PLACES] = set(place_map.read_places(laser, frame))
    return graphs


def _check_same_roadmap(
    own: _Observations, graphs: list[set[str]], archive: Path, building: str
) -> None:
    remembered = {each.place for observations in own.values() for each in observations}
    lost = remembered.difference(*graphs)
    if graphs and lost:
        raise InputError(
            f"{archive}: lacks {len(lost)} of the {len(remembered)} places that this robot "
            f"remembers in '{building}', so it is of another roadmap. Import it with another "
            "--building."
        )


def _merge_names(own: Names, packed: Names, may_replace: bool) -> list[str]:
    """Add the archive's names, home and corrections. Return the names that were not replaced."""
    # Looked up first, so that two of the archive's own names never displace each other.
    taken = {name: own.find(name) for name in packed.named}
    kept = []
    for name, pose in packed.named.items():
        earlier = taken[name]
        if earlier and may_replace:
            own.named.pop(earlier.name, None)
        if earlier is None or may_replace:
            own.named[name] = pose
        elif (earlier.x, earlier.y) != (pose.x, pose.y):
            kept.append(earlier.name)
    limits.check(len(own.named), limits.NAMES, "named places", "Remove some.")
    if HOME in packed.noted:  # where another robot last set off from means nothing here
        own.noted.setdefault(HOME, packed.noted[HOME])
    for phrase, points in packed.corrections.items():
        for point in points:
            own.rule_out(phrase, point)
    return kept


@contextmanager
def _unpacked(archive: Path) -> Iterator[Path]:
    """Unpack the known members only. An error in one of them names the archive."""
    known = (_HEADER, _MEMORY, *_MEMBERS.values())
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        try:
            with zipfile.ZipFile(archive) as packed:
                members = [each for each in packed.infolist() if each.filename in known]
                size = sum(each.file_size for each in members)
                limits.check(size, limits.ARCHIVE_BYTES, f"bytes in {archive}", _REMEDY)
                if _HEADER not in packed.namelist():
                    raise zipfile.BadZipFile(f"it has no {_HEADER}")
                packed.extractall(scratch, members)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{archive}: cannot be unpacked ({error}). {_REMEDY}") from error
        try:
            yield Path(scratch)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}/", f"{archive}, ")) from error
