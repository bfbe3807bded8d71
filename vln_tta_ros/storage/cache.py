"""Files that are slow to compute, and can be computed again: the user's cache folder."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

_MANIFEST = "manifest.json"


def cache_root() -> Path:
    """Return our folder in the XDG cache."""
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "vln_tta_ros"


@contextmanager
def cached_folder(name: str, key: str, build: Callable[[Path], None]) -> Iterator[Path]:
    """Yield a folder that `build` has filled, now or earlier with the same `key`.

    It is built again if the key has changed, or a file is damaged. A manifest, renamed last,
    commits it. Within the block no other process changes it. Raise `OSError` if it must be built,
    and cannot be written.
    """
    folder = cache_root() / name
    with ExitStack() as stack:
        with suppress(OSError):  # a read-only cache needs no lock, and may well be whole
            folder.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder.with_name(f"{name}.lock")))
        if not _is_whole(folder, key):
            _rebuild(folder, key, build)
        yield folder


def _is_whole(folder: Path, key: str) -> bool:
    try:
        return bool(files.read_json(folder / _MANIFEST) == _manifest(folder, key))
    except (InputError, OSError):
        return False


def _rebuild(folder: Path, key: str, build: Callable[[Path], None]) -> None:
    # Removed and not overwritten, as a running process may have mapped the old files.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        build(folder)
        files.write_json(folder / _MANIFEST, _manifest(folder, key))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _manifest(folder: Path, key: str) -> dict[str, object]:
    contents = [path for path in folder.iterdir() if path.name != _MANIFEST]
    return {"key": key, "crc32": {path.name: _crc32(path) for path in contents}}


def _crc32(path: Path) -> int:
    """A CRC finds damage, and on a CPU without SHA instructions it is many times as quick."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc
