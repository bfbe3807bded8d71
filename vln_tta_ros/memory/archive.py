"""A building as one zip file: for a backup, a snapshot, or another robot."""

import logging
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.sightings.store import SightingStore
from vln_tta_ros.memory.stores import (
    anchors,
    floor_maps,
    place_database,
    place_map,
    place_names,
    places,
    roadmaps,
)
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_HEADER = "places.json"
_SIGHTINGS = "sightings.sqlite"
_MEMBERS = {
    Store.ROADMAP: "roadmap.geojson",
    Store.LASER_PLACES: "map.json",
    Store.NAMES: "names.json",
    Store.FLOOR_MAP: "floor.npz",
    Store.ANCHOR: "anchor.json",
}
_REMEDY = "Give a file that 'vln-tta places export' wrote."
_log = logging.getLogger(__name__)

T = TypeVar("T")


def write_archive(
    out: Path, building: str, contents: Contents, sightings: Path | None = None
) -> int:
    """Write an archive that `read_archive` accepts, and return its number of places."""
    header = {"format_version": FORMAT_VERSION, "building": building}
    written = set()
    with (
        tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch,
        files.replacing(out) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
    ):
        packed.writestr(_HEADER, files.encode_json(header))
        for store, document in contents.documents().items():
            packed.writestr(_MEMBERS[store], document)
        for encoder, observations in contents.observations.items():
            usable = list(filter(_is_usable, observations))
            places.PlaceMemory(Path(scratch), encoder).store(usable)
            written |= {seen.place for seen in usable}
        if written:
            packed.write(Path(scratch, place_database.FILE), place_database.FILE)
        if sightings and sightings.exists():
            packed.write(sightings, _SIGHTINGS)
    return len(written)


def read_archive(archive: Path, sightings: Path | None = None) -> tuple[str, Contents]:
    """Return an archive's building and its contents. Any damage refuses all of it.

    Its sightings, if it has any, are unpacked to that path.
    """
    with _unpacked(archive) as folder:
        if sightings and (folder / _SIGHTINGS).exists():
            SightingStore(folder / _SIGHTINGS).models()  # refuses one that is damaged, or too new
            shutil.move(folder / _SIGHTINGS, sightings)

        def read(store: Store, reader: Callable[[Path], T]) -> T | None:
            path = folder / _MEMBERS[store]
            return reader(path) if path.exists() else None

        building = str(files.read_versioned_json(folder / _HEADER, FORMAT_VERSION).get("building"))
        if (folder / place_database.FILE).exists():
            place_database.check_sound(folder)
        contents = Contents(
            read(Store.NAMES, place_names.read_names) or Names(),
            places.read_observations(folder, building),
            read(Store.ROADMAP, roadmaps.read_stored_roadmap),
            read(Store.LASER_PLACES, place_map.read_places),
            read(Store.FLOOR_MAP, floor_maps.read_floor_map),
            read(Store.ANCHOR, anchors.read_anchor) or PlanarTransform(),
        )
        for observations in contents.observations.values():
            for seen in observations:
                _check(seen)
    return building, contents


def _check(seen: Observation) -> None:
    assert seen.views is not None, "places are stored with their views"
    seen.check()
    seen.views.check()


def _is_usable(seen: Observation) -> bool:
    try:
        _check(seen)
    except InputError as error:
        _log.warning("The place %s is left out. %s", seen.place, error)
        return False
    return True


@contextmanager
def _unpacked(archive: Path) -> Iterator[Path]:
    """Unpack the known members only. An error in one of them names the archive."""
    known = (_HEADER, _SIGHTINGS, place_database.FILE, *_MEMBERS.values())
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
            problem = str(error).replace(f"{scratch}/", f"{archive}, ")
            if isinstance(error, CorruptFileError):
                problem = f"{problem.removesuffix(f' {place_database.REPAIR}')} {_REMEDY}"
            raise InputError(problem) from error
