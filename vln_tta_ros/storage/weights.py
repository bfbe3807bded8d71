"""The adapter's weights and state: `adaptation/<encoder>/` in a state folder.

Each version of the weights is a file that never changes. `manifest.json`, renamed last, commits one
of them together with the methods' states and the cursor into the journal.
"""

import hashlib
import json
import os
import shutil
import struct
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from vln_tta_ros.core.errors import CorruptFileError, InputError, RunError, describe_error
from vln_tta_ros.core.learning import Weights
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_FOLDER, _MANIFEST = "adaptation", "manifest.json"
_SHELVES, _SHELVED_POLICIES = "policies", 4
_SPARE_VERSIONS = 3  # a navigator may be about to read one that is no longer the newest

Arrays = Mapping[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Manifest:
    """One commit of the adapter: the weights, the methods' state and its place in the journal."""

    weights: Weights
    cursor: int = 0
    """The number of the last journal entry that the adapter has dealt with."""
    kept_episodes: Sequence[str] = ()
    methods: Mapping[str, Any] = field(default_factory=dict)
    """Each method's plain values, by its name."""
    tensors_checksum: str = ""
    """Names the file of the methods' tensors, such as an optimiser's. Empty if there are none."""
    labels: int = 0
    """How many of the operator's verdicts it has dealt with."""
    last_label: int = 0
    """The episode of the last of those, which shows whether the journal is still the same."""


class WeightStore:
    """The versions of the auxiliary weights.

    One adapter writes, and holds the lock. Navigators read without it.
    """

    def __init__(self, state: Path, encoder: str, light: bool = False) -> None:
        # Apart, so that trying one mode loses nothing of the other.
        suffix = ".light" if light else ""
        self.folder = state / _FOLDER / f"{files.safe_name(encoder)}{suffix}"
        self._lock = FileLock(self.folder / ".lock", thread_local=False)

    def lock(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=0)
        except Timeout as error:
            raise RunError(
                f"{self.folder}: another adapter is using it. Stop that one, or choose another "
                "state_dir."
            ) from error
        files.remove_partials(self.folder)

    def unlock(self) -> None:
        self._lock.release()

    def manifest(self) -> Manifest | None:
        path = self.folder / _MANIFEST
        return _read_manifest(path) if path.exists() else None

    def set_aside(self) -> Path:
        """Move the manifest to `damaged/`, with copies of the weights, and return that folder."""
        aside = self.folder / "damaged"
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        _link(self.folder.glob("*.safetensors"), aside)
        (self.folder / _MANIFEST).rename(aside / _MANIFEST)
        return aside

    def switch_policy(self, manifest: Manifest, policy_checksum: str) -> Manifest | None:
        """Shelve another policy's commit. If this policy has a shelved one, commit that again.

        Its weights get a new version, and the place in the journal stays.
        """
        shelves = self.folder / _SHELVES
        own, other = (
            shelves / files.safe_name(each[:16])
            for each in (policy_checksum, manifest.weights.policy_checksum)
        )
        shutil.rmtree(other, ignore_errors=True)
        other.mkdir(parents=True)
        needed = (
            self._weights_file(manifest.weights.version),
            self._tensors_file(manifest.tensors_checksum),
        )
        _link([*filter(Path.exists, needed), self.folder / _MANIFEST], other)
        for shelf in sorted(shelves.iterdir(), key=os.path.getmtime)[:-_SHELVED_POLICIES]:
            if shelf != own:
                shutil.rmtree(shelf, ignore_errors=True)
        if (
            not (own / _MANIFEST).exists()
            or not (old := _read_manifest(own / _MANIFEST)).weights.version
        ):
            return None
        arrays = self._read(
            own / self._weights_file(old.weights.version).name, old.weights.checksum
        )
        checksum = old.tensors_checksum
        tensors = self._read(own / self._tensors_file(checksum).name, checksum) if checksum else {}
        weights = self.write_weights(arrays, policy_checksum, manifest.weights.version)
        kept = replace(
            manifest, weights=weights, kept_episodes=old.kept_episodes, methods=old.methods
        )
        self.commit(kept, tensors)
        return self.manifest()

    def write_navigator_state(
        self, robot: str, base: Weights, values: Mapping[str, Any], arrays: Arrays
    ) -> None:
        """Store what a navigator has learnt by itself, on top of the `base` weights."""
        metadata = {"format_version": str(FORMAT_VERSION), "base": base.checksum}
        data = safetensors.numpy.save(dict(arrays), metadata | {"values": json.dumps(values)})
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self._navigator_file(robot, base)
        files.remove_partials(self.folder, path.name)
        files.write_atomically(path, data)

    def read_navigator_state(self, robot: str, base: Weights) -> tuple[Any, Arrays] | None:
        """Return its values and tensors, or None if there are none for these weights."""
        if not (path := self._navigator_file(robot, base)).exists():
            return None
        try:
            arrays, metadata = safetensors.numpy.load(data := path.read_bytes()), _metadata(data)
            files.check_format(path, metadata.get("format_version"), FORMAT_VERSION)
            return (
                (json.loads(metadata["values"]), arrays)
                if metadata["base"] == base.checksum
                else None
            )
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise CorruptFileError(f"{path}: damaged ({error}).") from error

    def newest_version(self) -> int:
        return max(self._versions(), default=0)

    def write_weights(self, arrays: Arrays, policy_checksum: str, after: int) -> Weights:
        """Write a new version, numbered above `after` and above every earlier one."""
        version = max(self.newest_version(), after) + 1
        data = _serialise(arrays, policy_checksum)
        files.write_atomically(self._weights_file(version), data)
        self._prune()
        return Weights(version, hashlib.sha256(data).hexdigest(), policy_checksum)

    def read_weights(self, weights: Weights) -> Arrays:
        return self._read(self._weights_file(weights.version), weights.checksum)

    def read_tensors(self, manifest: Manifest) -> Arrays:
        checksum = manifest.tensors_checksum
        return self._read(self._tensors_file(checksum), checksum) if checksum else {}

    def commit(self, manifest: Manifest, tensors: Arrays) -> None:
        checksum = ""
        if tensors:  # older safetensors write a broken header when there are none
            data = _serialise(tensors, manifest.weights.policy_checksum)
            checksum = hashlib.sha256(data).hexdigest()
            files.write_atomically(self._tensors_file(checksum), data)
        entries = asdict(manifest) | {"tensors_checksum": checksum}
        files.write_json(
            self.folder / _MANIFEST, {"format_version": FORMAT_VERSION, **entries}, None
        )
        self._prune()

    def _prune(self) -> None:
        try:
            manifest = self.manifest()
        except CorruptFileError:
            return  # the next commit replaces it
        needed = {self._weights_file(version) for version in self._versions()[-_SPARE_VERSIONS:]}
        if manifest:
            needed.add(self._weights_file(manifest.weights.version))
            needed.add(self._tensors_file(manifest.tensors_checksum))
        for path in (*self.folder.glob("weights-*"), *self.folder.glob("methods-*")):
            if path not in needed and path.suffix == ".safetensors":
                path.unlink()

    def _versions(self) -> list[int]:
        numbers = (path.stem.removeprefix("weights-") for path in self.folder.glob("weights-*"))
        return sorted(int(number) for number in numbers if number.isdecimal())

    def _weights_file(self, version: int) -> Path:
        return self.folder / f"weights-{version:08d}.safetensors"

    def _tensors_file(self, checksum: str) -> Path:
        return self.folder / f"methods-{files.safe_name(checksum[:16])}.safetensors"

    def _navigator_file(self, robot: str, base: Weights) -> Path:
        name = files.safe_name(files.shortened(f"{base.policy_checksum[:16]}-{robot}", 200))
        return self.folder / f"navigator-{name}.safetensors"

    def _read(self, path: Path, checksum: str) -> Arrays:
        try:
            data = path.read_bytes()
        except FileNotFoundError as error:
            raise CorruptFileError(
                f"{path}: does not exist. The nodes must agree on state_dir and light."
            ) from error
        except OSError as error:
            raise InputError(describe_error(error)) from error
        if hashlib.sha256(data).hexdigest() != checksum:
            raise CorruptFileError(f"{path}: damaged, as its checksum differs.")
        files.check_format(path, _metadata(data).get("format_version"), FORMAT_VERSION)
        return safetensors.numpy.load(data)


def kept_episodes(state: Path) -> set[str]:
    """The episodes that some adapter of this state folder still replays."""
    return {each for manifest in _manifests(state).values() for each in manifest.kept_episodes}


def cursors(state: Path) -> dict[str, int]:
    """Return each adapter's committed place in the journal, by the name of its folder."""
    return {name: manifest.cursor for name, manifest in _manifests(state).items()}


def _manifests(state: Path) -> dict[str, Manifest]:
    found = {}
    for path in (state / _FOLDER).glob(f"*/{_MANIFEST}"):
        with suppress(CorruptFileError):  # its adapter starts without it
            found[path.parent.name] = _read_manifest(path)
    return found


def _link(paths: Iterable[Path], folder: Path) -> None:
    for path in paths:
        try:
            os.link(path, folder / path.name)
        except OSError:  # a file system without links
            shutil.copy(path, folder)


def _metadata(data: bytes) -> Any:
    [length] = struct.unpack_from("<Q", data)
    return json.loads(data[8 : 8 + length]).get("__metadata__", {})


def _serialise(arrays: Arrays, policy_checksum: str) -> bytes:
    metadata = {"format_version": str(FORMAT_VERSION), "policy_checksum": policy_checksum}
    return safetensors.numpy.save(dict(arrays), metadata)


def _read_manifest(path: Path) -> Manifest:
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        weights = stored["weights"]
        return Manifest(
            Weights(int(weights["version"]), weights["checksum"], weights["policy_checksum"]),
            int(stored["cursor"]),
            list(stored["kept_episodes"]),
            dict(stored["methods"]),
            str(stored["tensors_checksum"]),
            int(stored.get("labels", 0)),
            int(stored.get("last_label", 0)),
        )
    except (KeyError, TypeError, ValueError) as error:
        raise CorruptFileError(f"{path}: damaged ({error!r}).") from error
