"""Fetching catalogue items: resumed where they broke off, and checked before they are in place."""

import http.client
import shutil
import tarfile
import urllib.error
import urllib.request
import zlib
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path, PurePosixPath

from sim_bridge.datasets.fetch.catalogue import Item
from sim_bridge.progress import progress_bar
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.storage import files

_TIMEOUT = 60
_BLOCK = 1 << 16


def missing_items(items: Sequence[Item], root: Path) -> list[Item]:
    for item in items:
        path = root / item.target
        if path.exists() and _checksum(path) != item.sha256:
            raise InputError(
                f"{path}: differs from the public copy. Move it away, and run this again."
            )
    return [item for item in items if not (root / item.target).exists()]


def fetch_items(items: Sequence[Item], root: Path) -> None:
    total, done = sum(item.size for item in items), 0
    with progress_bar(total, "B") as bar:

        def progress(count: int) -> None:
            # An archive may be larger than what is taken from it.
            bar.update(min(count, done - bar.n))

        for item in items:
            done += item.size
            _fetch(item, root, progress)
            progress(item.size)


def _fetch(item: Item, root: Path, progress: Callable[[int], object]) -> None:
    target = root / item.target
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    scratch = target.with_name(f"{target.name}.unpacked")
    _download(item.url, partial, progress)
    try:
        ready = _unpack(partial, item.member, scratch) if item.member else partial
        if _checksum(ready) != item.sha256:
            raise RunError(f"{item.url}: the checksum of {item.target} is wrong. Run this again.")
        ready.rename(target)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise RunError(f"{item.url}: the archive is damaged ({error}). Run this again.") from error
    finally:
        partial.unlink(missing_ok=True)
        shutil.rmtree(scratch, ignore_errors=True)


def _download(url: str, partial: Path, progress: Callable[[int], object]) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT) as response:
            resumed = response.status == HTTPStatus.PARTIAL_CONTENT
            progress(have * resumed)
            with partial.open("ab" if resumed else "wb") as file:
                while block := response.read1(_BLOCK):
                    progress(file.write(block))
            if response.length:
                raise http.client.IncompleteRead(b"", response.length)
    except (OSError, http.client.HTTPException) as error:
        status = error.code if isinstance(error, urllib.error.HTTPError) else None
        if status != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # that one means it is all here
            raise RunError(
                f"{url}: the download failed ({error}). Run this again to carry on from there."
            ) from error


def _unpack(archive: Path, folder: str, scratch: Path) -> Path:
    """Only base names are used, so no path in the archive leads anywhere else."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    with tarfile.open(archive) as tarred:
        for info in tarred:
            # GitHub puts everything in one more folder, named after the commit.
            path = PurePosixPath(info.name)
            wanted = info.isfile() and "/".join(path.parts[1:-1]) == folder
            if wanted and (file := tarred.extractfile(info)):
                (scratch / path.name).write_bytes(file.read())
    return scratch


def _checksum(path: Path) -> str:
    return files.checksum(sorted(path.iterdir()) if path.is_dir() else [path])
