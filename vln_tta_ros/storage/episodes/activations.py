"""The frozen branch's activations, beside an episode's bag. They can be computed again."""

import zlib
from pathlib import Path

import safetensors.numpy

from vln_tta_ros.core.episode import Activations

FILE = "activations.safetensors"
_LAYOUT = 1


def write_activations(folder: Path, arrays: Activations) -> None:
    if arrays:
        (folder / FILE).write_bytes(
            safetensors.numpy.save(dict(arrays), _checksum_metadata(arrays))
        )


def read_activations(folder: Path) -> Activations:
    """Read them, or return none if they are missing, damaged or of another release's layout."""
    try:
        with safetensors.safe_open(folder / FILE, "np") as stored:
            arrays = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
            return arrays if stored.metadata() == _checksum_metadata(arrays) else {}
    except (OSError, TypeError, safetensors.SafetensorError):
        return {}


def _checksum_metadata(arrays: Activations) -> dict[str, str]:
    crc = 0
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(f"{name}{array.shape}".encode() + array.tobytes(), crc)
    return {"format_version": str(_LAYOUT), "crc32": str(crc)}
