"""Opening `places.sqlite`. If it is damaged, a reader gets a copy of the rows that are sound.

Only `rebuild` changes a damaged file.
"""

import errno
import logging
import os
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.memory.stores.place_rows import ROW_ERRORS, decode_row
from vln_tta_ros.memory.stores.sqlite_pages import readable_rows
from vln_tta_ros.storage import files
from vln_tta_ros.storage.state import make_private

FORMAT_VERSION = 1
FILE = "places.sqlite"
REPAIR = "'vln-tta places repair' mends it, as the robot's next request does."
_KEY = "encoder TEXT, building TEXT, place TEXT"
_PLACE_KEY = "PRIMARY KEY (encoder, building, place)"
# Files of earlier releases lack some of these, so each writer makes them.
_SCHEMA = (
    "TABLE IF NOT EXISTS places ("
    f"{_KEY}, revision INTEGER, record TEXT, vectors BLOB, {_PLACE_KEY})",
    "INDEX IF NOT EXISTS revisions ON places (revision)",
    f"TABLE IF NOT EXISTS stale ({_KEY}, {_PLACE_KEY})",
    "TABLE IF NOT EXISTS toured ("
    "encoder TEXT, building TEXT, looks INTEGER, PRIMARY KEY (encoder, building))",
    "TABLE IF NOT EXISTS edits (building TEXT PRIMARY KEY, id TEXT)",
    "TABLE IF NOT EXISTS temporary_buildings (robot TEXT PRIMARY KEY, building TEXT)",
)
_KEEP_NEWEST = """
    INSERT INTO places VALUES (?, ?, ?, ?, ?, ?)
    ON CONFLICT (encoder, building, place) DO UPDATE
    SET revision = excluded.revision, record = excluded.record, vectors = excluded.vectors
    WHERE excluded.revision > revision
"""
_SOUND_FILE_ERRORS = ("locked", "full", "readonly", "unable to open", "I/O error")
_LISTED_PLACES = 5
_log = logging.getLogger(__name__)

T = TypeVar("T")
PlaceKey = tuple[str, str, str]
"""The kind of view features, the building and the place."""


class Damage(NamedTuple):
    """What is left of a damaged file."""

    saved: int
    lost: frozenset[PlaceKey]
    """The places that its index lists, and that cannot be read. There may have been more."""

    def describe(self) -> str:
        """Return sentences that say what can be read, and what cannot."""
        if not self.saved and not self.lost:
            return "No place can be read from it."
        if not self.lost:
            return f"{self.saved} places can be read, which is all that its index lists."
        listed = [f"{place} in '{building}'" for _, building, place in sorted(self.lost)]
        more = "; ..." if len(listed) > _LISTED_PLACES else ""
        return (
            f"{self.saved} places can be read, and {len(listed)} cannot "
            f"({'; '.join(listed[:_LISTED_PLACES])}{more})."
        )


class _Copy(NamedTuple):
    """The sound rows of a damaged file, in a temporary database."""

    stamp: files.Stamp
    database: sqlite3.Connection
    damage: Damage


class _Damaged(CorruptFileError):
    """The file is damaged, and not only the disk full or the file locked."""


_copies: dict[Path, _Copy] = {}
_copies_lock = threading.RLock()


def read(state: Path, query: Callable[[sqlite3.Connection], T]) -> T:
    """Return a query's result. It may be called twice, and must have fetched all its rows."""
    path = state / FILE
    if not path.exists():
        with closing(_new_database(":memory:")) as database:
            return query(database)
    if _copy_of(path) is None:
        with suppress(_Damaged), _connected(path) as database:
            return query(database)
    with _copies_lock:
        return query((_copy_of(path) or _make_copy(path)).database)


@contextmanager
def writing(state: Path) -> Iterator[sqlite3.Connection]:
    """Open the file for one transaction. It is made if there is none."""
    path = state / FILE
    if not path.exists():
        make_private(state)
        with _drafting(path) as draft:
            _new_database(draft).close()
            with suppress(FileExistsError):  # another process was quicker
                _publish(draft, path)
    if _copy_of(path):
        raise CorruptFileError(f"{path}: damaged. {REPAIR}")
    try:
        with _connected(path) as database, database:
            database.execute("PRAGMA secure_delete = ON")  # so that no old row is ever salvaged
            for part in _SCHEMA:
                database.execute(f"CREATE {part}")
            yield database
    except _Damaged:
        with _copies_lock:
            _make_copy(path)
        raise


def has_table(database: sqlite3.Connection, name: str) -> bool:
    """Return whether a table exists, as files of earlier releases lack some."""
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())


def source(state: Path) -> object:
    """Return a value that changes when the file is replaced, or is found to be damaged."""
    path = state / FILE
    copy = _copy_of(path)
    return copy.stamp if copy else files.stamp(path).inode


def find_damage(state: Path, thorough: bool = True) -> Damage | None:
    """Check every page and row. Unless `thorough`, add only a glance to what readers have met."""

    def check(database: sqlite3.Connection) -> None:
        database.execute("SELECT max(revision) FROM places").fetchone()
        if thorough:
            _check_all(database)

    read(state, check)
    copy = _copy_of(state / FILE)
    return copy.damage if copy else None


def check_sound(state: Path) -> None:
    """Raise `CorruptFileError` if any of the file is damaged, and warn of nothing."""
    with _connected(state / FILE) as database:
        _check_all(database)


def rebuild(state: Path) -> Path | None:
    """Replace a file that is known to be damaged by its sound rows. Return where it is kept."""
    path = state / FILE
    with _copies_lock:
        copy = _copy_of(path)
        if copy is None:
            return None
        with _drafting(path) as draft:
            with closing(sqlite3.connect(draft)) as target:
                copy.database.backup(target)
            files.sync(draft)
            aside = files.keep_aside(path)
            path.with_name(f"{FILE}-journal").unlink(missing_ok=True)  # it is of the old pages
            draft.replace(path)
        files.sync(state)
        return aside


def _check_all(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise ValueError("its pages do not fit together")
    for row in database.execute("SELECT building, place, record, vectors FROM places"):
        decode_row(*row)


def _copy_of(path: Path) -> _Copy | None:
    with _copies_lock:
        if path in _copies and _copies[path].stamp != files.stamp(path):
            _copies.pop(path).database.close()
        return _copies.get(path)


def _make_copy(path: Path) -> _Copy:
    stamp = files.stamp(path)
    database = _new_database("")
    listed = set()
    with _naming(path), database:
        for is_index, values in readable_rows(path):
            kinds = tuple(map(type, values))
            if is_index and kinds == (str, str, str, int):
                listed.add(values[:3])
            elif not is_index:
                _copy_row(database, kinds, values)
        saved = set(database.execute("SELECT encoder, building, place FROM places"))
    damage = Damage(len(saved), frozenset(listed - saved))
    _log.warning("%s: damaged. %s %s", path, damage.describe(), REPAIR)
    _copies[path] = _Copy(stamp, database, damage)
    return _copies[path]


def _copy_row(
    database: sqlite3.Connection, kinds: tuple[type, ...], values: tuple[Any, ...]
) -> None:
    """Put a row into the table whose columns it fits."""
    if kinds == (str, str, str, int, str, bytes):
        with suppress(*ROW_ERRORS):
            decode_row(*values[1:3], *values[4:])
            database.execute(_KEEP_NEWEST, values)
    elif kinds == (str, str, str):
        database.execute("INSERT OR IGNORE INTO stale VALUES (?, ?, ?)", values)
    elif kinds == (str, str, int):
        database.execute("INSERT OR IGNORE INTO toured VALUES (?, ?, ?)", values)
    elif kinds == (str, str):
        table = "edits" if str(values[1]).isalnum() else "temporary_buildings"
        database.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", values)


def _new_database(name: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(name, check_same_thread=False)
    parts = "".join(f"CREATE {part};" for part in _SCHEMA)
    database.executescript(f"BEGIN; {parts} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
    return database


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    """Lend a name for a new file, so that the real one is never seen empty."""
    draft = path.with_name(f".{FILE}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with _naming(path):
            yield draft
    finally:
        draft.unlink(missing_ok=True)


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except PermissionError:  # a file system without links, such as a memory stick's
        if not path.exists():
            draft.replace(path)


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"
    with _naming(path), closing(sqlite3.connect(address, timeout=30, uri=True)) as database:
        [version] = database.execute("PRAGMA user_version").fetchone()
        if version <= 0:
            raise ValueError("it is empty, or has no format version")
        files.check_format(path, version, FORMAT_VERSION)
        yield database


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, *ROW_ERRORS) as error:
        is_disk = isinstance(error, sqlite3.OperationalError) and any(
            each in str(error) for each in _SOUND_FILE_ERRORS
        )
        if is_disk and not ("I/O error" in str(error) and _has_bad_sector(path)):
            raise InputError(
                f"{path}: cannot be used ({error}). What it holds is unchanged. "
                "Check that the disk has room and can be written."
            ) from error
        raise _Damaged(f"{path}: damaged ({error}). {REPAIR}") from error


def _has_bad_sector(path: Path) -> bool:
    try:
        files.checksum([path])
    except OSError as error:
        return error.errno == errno.EIO
    return False
