"""Checkpoints of federated learning: the server's last round, and a client's own weights.

Each is one safetensors file, so it changes whole or not at all.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.numpy

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.weights import Arrays

FORMAT_VERSION = 1
_PROGRESS = "round.safetensors"
_BEFORE = "before/"

Round = dict[str, Any]


class Progress(NamedTuple):
    """The server's shared weights, and its record of each round."""

    backbone: Arrays
    history: list[Round]


class Personal(NamedTuple):
    """A client's own weights, and its optimiser's moments."""

    weights: Arrays
    moments: Arrays


def write_progress(folder: Path, fingerprint: str, method: str, progress: Progress) -> None:
    entries = {"policy": fingerprint, "method": method, "history": json.dumps(progress.history)}
    _write(folder / _PROGRESS, progress.backbone, entries)


def read_progress(folder: Path, fingerprint: str, method: str) -> Progress | None:
    path = folder / _PROGRESS
    if not path.exists():
        return None
    backbone, entries = _read(path)
    if (entries.get("policy"), entries.get("method")) != (fingerprint, method):
        raise InputError(
            f"{path}: is of a fleet with another policy or method ({entries.get('method')}). "
            "Give those again, or choose another --out."
        )
    return Progress(backbone, json.loads(entries["history"]))


def read_history(folder: Path) -> tuple[str, list[Round]]:
    """A server's method and rounds."""
    if not (folder / _PROGRESS).exists():
        raise InputError(f"{folder}: holds no fleet's rounds. Give the --out of simulate or serve.")
    _, entries = _read(folder / _PROGRESS)
    return entries["method"], json.loads(entries["history"])


def personal_file(folder: Path, method: str, identity: object) -> Path:
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return folder / f"{files.safe_name(method)}-{digest[:16]}.safetensors"


def write_personal(path: Path, round_number: int, after: Personal, before: Personal | None) -> None:
    """Write a client's state. The previous one is kept too, as a broken round is repeated."""
    arrays = {
        f"{start}{kind}/{name}": each
        for start, personal in (("", after), (_BEFORE, before))
        for kind, part in (personal._asdict() if personal else {}).items()
        for name, each in part.items()
    }
    _write(path, arrays, {"round": str(round_number)})


def read_personal(path: Path, before_round: int | None = None) -> Personal | None:
    """Read a client's state, as it was before that round. Return None for a new client."""
    if not path.exists():
        return None
    arrays, entries = _read(path)
    start = _BEFORE if entries.get("round") == str(before_round) else ""
    parts = [
        {
            name.removeprefix(prefix): each
            for name, each in arrays.items()
            if name.startswith(prefix)
        }
        for prefix in (f"{start}{kind}/" for kind in Personal._fields)
    ]
    return Personal(*parts) if any(parts) else None


def _write(path: Path, arrays: Arrays, entries: dict[str, str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    files.remove_partials(path.parent, path.name)
    metadata = {"format_version": str(FORMAT_VERSION), **entries}
    files.write_atomically(path, safetensors.numpy.save(dict(arrays), metadata))


def _read(path: Path) -> tuple[Arrays, dict[str, str]]:
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            entries = stored.metadata() or {}
            files.check_format(path, entries.get("format_version"), FORMAT_VERSION)
            return {name: stored.get_tensor(name) for name in stored.keys()}, entries  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path}: damaged ({error}). Restore it, or remove it to learn its part again."
        ) from error
