"""Reading users' files with clear errors, and writing ours atomically."""

import fcntl
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import yaml
from filelock import FileLock, Timeout

from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import CorruptFileError, InputError, RunError

_NAME_BYTES = 246  # of the 255 that a file's name holds, which leaves room for a suffix
_PARTIAL_NAME = 58  # characters, of up to four bytes each
_ASIDE_NAME = 240  # characters of a safe name
_NOT_SPACE = re.compile(r"\S")


def read_text(path: Path) -> str:
    """Read UTF-8 text, with or without a byte-order mark or gzip."""
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2)[:2] == b"\x1f\x8b"
            fits = os.fstat(file.fileno()).st_size <= limits.FILE_BYTES
            source = gzip.GzipFile(fileobj=file) if is_packed else file
            if fits and is_packed and file.seekable():  # measured first, without keeping any of it
                fits = source.seek(limits.FILE_BYTES + 1) <= limits.FILE_BYTES
                source.seek(0)
            data = _read_within_limit(source) if fits else None
        if data is None:
            raise InputError(f"{path}: holds over {limits.FILE_BYTES:,} bytes of text. Split it.")
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CorruptFileError(
            f"{path}, byte {error.start}: not UTF-8. Save it as UTF-8."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CorruptFileError(f"{path}: damaged gzip data ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error


def _read_within_limit(file: io.BufferedIOBase) -> bytearray | None:
    data = bytearray()
    while block := file.read(1 << 16):
        data += block
        if len(data) > limits.FILE_BYTES:
            return None
    return data


def read_json(path: Path) -> Any:
    with _naming_bad_json(path):
        return json.loads(read_text(path))


def read_versioned_json(path: Path, newest: int) -> Any:
    """Read one of our JSON files, and refuse a `format_version` above `newest`."""
    stored = read_json(path)
    check_format(path, stored.get("format_version") if isinstance(stored, dict) else None, newest)
    return stored


def read_json_records(path: Path) -> list[Any]:
    """The items of a JSON list, or the values of JSON Lines."""
    text, values, position = read_text(path), [], 0
    with _naming_bad_json(path):
        while start := _NOT_SPACE.search(text, position):
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            values.append(value)
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


@contextmanager
def _naming_bad_json(path: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise CorruptFileError(
            f"{path}, line {error.lineno}, column {error.colno}: not JSON ({error.msg}). "
            "Correct it, or copy it again."
        ) from error
    except (RecursionError, ValueError) as error:
        raise CorruptFileError(
            f"{path}: nests too deeply, or has a number too long. Correct it."
        ) from error


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(read_text(path))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{path}: not YAML ({problem}). Correct it there.") from error


def read_yaml_mapping(path: Path) -> dict[Any, Any]:
    if not isinstance(tree := read_yaml(path), dict):
        raise InputError(f"{path}: holds no settings. Write lines of 'name: value'.")
    return tree


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Lend a temporary file, which takes the place of `path` unless the block raises."""
    partial = path.with_name(f".{path.name[:_PARTIAL_NAME]}.{os.getpid()}.partial")
    try:
        yield partial
        sync(partial)
        partial.replace(path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)
    sync(path.parent)


def remove_partials(folder: Path, name: str = "*") -> None:
    """Remove the temporary files of a killed writer. No other writer may be running."""
    for abandoned in folder.glob(f".{name[:_PARTIAL_NAME]}.*.partial"):
        abandoned.unlink(missing_ok=True)


class Stamp(NamedTuple):
    """Tells one state of a file from the next. It is all 0 if there is no file."""

    inode: int = 0
    size: int = 0
    changed_ns: int = 0


def stamp(path: Path) -> Stamp:
    """Return a value that changes when a file is written or replaced."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return Stamp()
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def keep_aside(path: Path) -> Path:
    """Give a damaged file a second name, so that it outlives its replacement. Return that name."""
    endings = chain([""], (f"-{number}" for number in count(2)))
    names = (path.with_name(f"{path.name[:_ASIDE_NAME]}.damaged{each}") for each in endings)
    aside = next(each for each in names if not each.exists() or each.samefile(path))
    try:
        os.link(path, aside)
    except FileExistsError:  # an earlier repair found the disk full
        pass
    except PermissionError:  # a file system without links
        shutil.copyfile(path, aside)
    return aside


def encode_json(value: object, indent: int | None = 2) -> bytes:
    """Return the contents of a JSON file."""
    return (json.dumps(value, indent=indent) + "\n").encode()


def write_json(path: Path, value: object, indent: int | None = 2) -> None:
    write_atomically(path, encode_json(value, indent))


@contextmanager
def only_run_in(out: Path) -> Iterator[None]:
    """Lock a folder of results without adding a file to it, or raise `RunError` at once."""
    out.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise RunError(f"{out}: another run is using it. Choose another --out.") from error
        except OSError:  # NFS cannot lock a folder
            pass
        yield
    finally:
        os.close(descriptor)


@contextmanager
def exclusively(folder: Path, refusal: str) -> Iterator[None]:
    """Hold a folder's lock, or raise `RunError` at once with the `refusal`."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise RunError(f"{folder}: {refusal}") from error
    with lock:
        yield


def sync(path: Path) -> None:
    """Push a file, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum(paths: Iterable[Path]) -> str:
    """SHA-256 of the files' bytes, end to end."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def check_format(path: Path, found: object, newest: int) -> None:
    if not str(found).isdecimal():
        raise CorruptFileError(f"{path}: has no format version, so vln_tta_ros did not write it.")
    if int(str(found)) > newest:
        raise InputError(
            f"{path}: has format version {found}, and this release reads up to {newest}. "
            "Upgrade vln_tta_ros."
        )


def safe_name(text: str) -> str:
    """A file name that cannot lead out of its folder.

    `urllib.parse.unquote` gives the text back or, for a long one, a shorter text of the same name.
    """
    return _quoted(shortened(text, _NAME_BYTES))


def shortened(text: str, most: int) -> str:
    """Return the text, or its start and a checksum, so that its file name has `most` bytes."""
    if len(_quoted(text)) <= most:
        return text
    mark, text = f"~{hashlib.sha256(text.encode()).hexdigest()[:16]}", text[:most]
    while len(_quoted(text + mark)) > most:
        text = text[:-1]
    return text + mark


def _quoted(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")
