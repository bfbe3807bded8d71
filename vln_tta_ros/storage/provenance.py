"""Identifying the code that made a result, so that no run goes on from other code's work."""

import hashlib
import importlib.metadata
import importlib.util
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from vln_tta_ros import __version__
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

_OWN_PACKAGES = ("vln_tta_ros", "sim_bridge")
_GENERATED = ("action", "msg", "srv")  # by rosidl, so that an install has them and a checkout not
_LIBRARIES = ("numpy", "scipy", "torch")


def is_plug_in(kind: type) -> bool:
    """Return whether another package defines this class."""
    return _package_of(kind) not in _OWN_PACKAGES


def code_checksum(*classes: type) -> str:
    """Return a checksum of our source, the classes' packages, and the libraries' versions."""
    packages = sorted(set(map(_package_of, classes)).difference(_OWN_PACKAGES))
    parts = [_own_checksum(), *map(_source_checksum, packages)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def code_stamp(*classes: type) -> dict[str, str]:
    """Return what unfinished work stores for `refuse_other_code`: the checksum, by release."""
    return {__version__: code_checksum(*classes)}


def refuse_other_code(path: Path, stored: Mapping[str, str], stamp: Mapping[str, str]) -> None:
    """Refuse to resume work whose code was edited. An earlier release's work always resumes."""
    if any(stored.get(release, checksum) != checksum for release, checksum in stamp.items()):
        raise InputError(
            f"{path}: is from a run with other code, or another version of torch, NumPy or SciPy. "
            "Undo that change, or choose another --out."
        )


def _package_of(kind: type) -> str:
    return kind.__module__.partition(".")[0]


@cache  # a process keeps running the code that it has imported
def _own_checksum() -> str:
    versions = map(importlib.metadata.version, _LIBRARIES)
    return " ".join([*map(_source_checksum, _OWN_PACKAGES), *versions])


def _source_checksum(package: str) -> str:
    spec = importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        paths = [path for folder in folders for path in _sources(folder)]
    else:
        paths = [Path(spec.origin)] if spec and spec.origin else []
    return files.checksum(filter(Path.is_file, paths))


def _sources(folder: Path) -> list[Path]:
    paths = sorted(folder.rglob("*.py"))
    return [path for path in paths if path.relative_to(folder).parts[0] not in _GENERATED]
