"""A building's places as one file, so that one robot's tour serves the others.

It is a zip file of a state folder's `places.sqlite`, roadmap, map of places and names,
for that building.
"""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.memory.stores import place_map
from vln_tta_ros.memory.stores.place_names import editing_names, names_file, read_names
from vln_tta_ros.memory.stores.places import PlaceMemory, count_places, encoders_of
from vln_tta_ros.memory.stores.roadmaps import read_roadmap, roadmap_file
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_HEADER, _MEMORY, _ROADMAP, _LASER = "places.json", "places.sqlite", "roadmap.geojson", "map.json"
_NAMES = "names.json"
_REMEDY = "Give a file that 'vln-tta places export' wrote."


def remembered(state: Path, building: str) -> dict[str, list[Observation]]:
    """Return a building's stored observations, by their kind of view features."""
    found = {}
    for encoder in encoders_of(state, building):
        memory = PlaceMemory(state, encoder)
        memory.refresh()
        found[encoder] = [memory.observation(building, name) for name in memory.known(building)]
    return found


def export_places(state: Path, building: str, out: Path) -> int:
    """Write the archive, and return its number of places."""
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        folder = Path(scratch) / "archive"
        for encoder, observations in remembered(state, building).items():
            PlaceMemory(folder, encoder).store(observations)
        for name, path in (
            _graph_files(state, building) | {_NAMES: names_file(state, building)}
        ).items():
            if path.exists():
                shutil.copyfile(path, folder / name)
        files.write_json(folder / _HEADER, {"format_version": FORMAT_VERSION, "building": building})
        packed = shutil.make_archive(str(folder), "zip", folder)
        files.write_atomically(out, Path(packed).read_bytes())
        return count_places(folder)[building]


def import_places(archive: Path, state: Path, name: str = "") -> tuple[str, int]:
    """Add an archive's places, under the building's own name or this one. Return it, and a count.

    Nothing is written unless all of it can be read, and no place or name is replaced.
    """
    with _unpacked(archive) as folder:
        source = str(files.read_versioned_json(folder / _HEADER, FORMAT_VERSION).get("building"))
        if not (found := remembered(folder, source)):
            raise InputError(f"{archive}: holds no places. {_REMEDY}")
        for each in (each for observations in found.values() for each in observations):
            each.check()
            assert each.views is not None, "places are stored with their views"
            each.views.check()
        building, named = name or source, read_names(folder / _NAMES).named
        _install_graphs(folder, archive, state, building)
    if named:
        with editing_names(names_file(state, building)) as names:
            taken = set(map(str.casefold, names.named))
            names.named |= {n: pose for n, pose in named.items() if n.casefold() not in taken}
    count = 0
    for encoder, observations in found.items():
        memory = PlaceMemory(state, encoder)
        memory.refresh()
        new = [each for each in observations if each.place not in memory.known(building)]
        memory.store([replace(each, building=building) for each in new], on_tour=True)
        count += len(new)
    return building, count


def _install_graphs(folder: Path, archive: Path, state: Path, building: str) -> None:
    """The pilot must give the places the same ids, so it gets the archive's roadmap."""
    targets = _graph_files(state, building)
    given = {name: _place_ids(name, folder / name) for name in targets if (folder / name).exists()}
    own = {each.place for seen in remembered(state, building).values() for each in seen}
    if given and (lost := own.difference(*given.values())):
        raise InputError(
            f"{archive}: lacks {len(lost)} of the {len(own)} places that this robot remembers in "
            f"'{building}', so it is of another roadmap. Import it with another --building."
        )
    for name in given:
        targets[name].parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(targets[name], (folder / name).read_bytes())


def _place_ids(name: str, path: Path) -> set[str]:
    if name == _ROADMAP:
        return set(read_roadmap(path)[0].places)
    frame = files.read_versioned_json(path, place_map.FORMAT_VERSION).get("frame")
    return set(place_map.read_places(path, frame))


def _graph_files(state: Path, building: str) -> dict[str, Path]:
    return {_ROADMAP: roadmap_file(state, building), _LASER: place_map.map_file(state, building)}


@contextmanager
def _unpacked(archive: Path) -> Iterator[Path]:
    """Unpack the known members only. An error in one of them names the archive."""
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        try:
            with zipfile.ZipFile(archive) as packed:
                known = (_HEADER, _MEMORY, _ROADMAP, _LASER, _NAMES)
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
