"""A building's sightings on disk, in SQLite.

Poses and points are in the building's anchor frame, so a remade map changes nothing here.
"""

import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.memory.sightings.shots import Shot, window_type
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_KEPT_NOTES = 500  # of each kind
_WAIT_SECONDS = 30
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS shots (
        id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, width INTEGER, look INTEGER,
        seen_at REAL, across REAL, down REAL, pose BLOB, windows BLOB);
    CREATE INDEX IF NOT EXISTS models ON shots (model, look);
    CREATE TABLE IF NOT EXISTS notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, name TEXT, record TEXT);
    CREATE TABLE IF NOT EXISTS pictures (
        id INTEGER PRIMARY KEY, shot INTEGER REFERENCES shots ON DELETE CASCADE,
        note INTEGER REFERENCES notes ON DELETE CASCADE, size INTEGER, jpeg BLOB);
    CREATE INDEX IF NOT EXISTS of_shots ON pictures (shot, size);
    CREATE INDEX IF NOT EXISTS of_notes ON pictures (note);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_TABLES = ("shots", "notes", "pictures")
_LONGEST_GAP = 5000
_COLUMNS = "id, width, look, seen_at, across, down, pose, windows"


class Note(NamedTuple):
    """A small record beside the shots, such as an errand's evidence."""

    name: str
    record: Any
    pictures: Sequence[bytes] = ()


class SightingStore:
    """Reads and writes one building's file. Several processes may share it."""

    def __init__(self, path: Path, picture_bytes: float = 0) -> None:
        """Writing keeps the newest `picture_bytes` of pictures."""
        self.path = path
        self._picture_bytes = picture_bytes

    def ids(self, model: str) -> list[int]:
        """Return the ids of the shots that an image model has made, oldest first."""
        rows = self._query("SELECT id FROM shots WHERE model = ?", model)
        return sorted(each for [each] in rows)

    def models(self) -> list[str]:
        """Return the fingerprints of the image models that have made its shots."""
        return [model for [model] in self._query("SELECT DISTINCT model FROM shots")]

    def shots(self, ids: Collection[int]) -> Iterator[Shot]:
        """Read shots. One that is damaged, or has just been replaced, is left out."""
        if not ids:
            return
        with self._open() as database:
            for number in ids:
                try:
                    query = f"SELECT {_COLUMNS} FROM shots WHERE id = ?"
                    shot = _read_shot(*database.execute(query, [number]).fetchone())
                except (sqlite3.DatabaseError, TypeError, ValueError):
                    continue
                yield shot

    def picture(self, shot: int) -> bytes:
        """Return a shot's JPEG, or no bytes if it is not kept."""
        rows = self._query("SELECT jpeg FROM pictures WHERE shot = ?", shot)
        return bytes(rows[0][0]) if rows else b""

    def add_look(
        self,
        model: str,
        shots: Sequence[Shot],
        pictures: Sequence[bytes],
        replaced: Collection[int],
    ) -> None:
        """Store the shots of one look, in place of older ones, with a picture each or none."""
        with self._writing() as database:
            query = "SELECT ifnull(max(look), 0) + 1 FROM shots WHERE model = ?"
            [look] = database.execute(query, [model]).fetchone()
            database.executemany("DELETE FROM shots WHERE id = ?", [[each] for each in replaced])
            for index, shot in enumerate(shots):
                [width] = shot.windows.dtype["levels"].shape
                row = model, width, look, shot.seen_at, *shot.field
                blobs = shot.pose.astype("<f8").tobytes(), shot.windows.tobytes()
                query = "INSERT INTO shots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"
                number = database.execute(query, (*row, *blobs)).lastrowid
                self._add_pictures(database, pictures[index : index + 1], shot=number)

    def notes(self, kind: str) -> list[Note]:
        """Return the notes of a kind, oldest first, without their pictures."""
        rows = self._query("SELECT name, record FROM notes WHERE kind = ? ORDER BY id", kind)
        return [Note(name, json.loads(record)) for name, record in rows]

    def note_names(self, kind: str) -> list[str]:
        """Return the names of the notes of a kind, without reading their records."""
        return [name for [name] in self._query("SELECT name FROM notes WHERE kind = ?", kind)]

    def note(self, kind: str, name: str) -> Note | None:
        """Return the newest note of a name. It has all of its pictures, or none."""
        query = "SELECT id, record FROM notes WHERE kind = ? AND name = ? ORDER BY id DESC LIMIT 1"
        for number, record in self._query(query, kind, name):
            rows = self._query("SELECT jpeg FROM pictures WHERE note = ? ORDER BY id", number)
            return Note(name, json.loads(record), [bytes(jpeg) for [jpeg] in rows])
        return None

    def add_note(self, kind: str, note: Note) -> None:
        """Store a note, and drop the oldest of its kind if there are many."""
        with self._writing() as database:
            row = kind, note.name, json.dumps(note.record)
            number = database.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?)", row).lastrowid
            self._add_pictures(database, note.pictures, note=number)
            oldest = "SELECT id FROM notes WHERE kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
            database.execute(f"DELETE FROM notes WHERE id IN ({oldest})", (kind, _KEPT_NOTES))

    def replace_note(self, kind: str, note: Note) -> None:
        """Store a note in place of those of its name."""
        self.add_note(kind, note)
        with self._writing() as database:
            own = "FROM notes WHERE kind = ?1 AND name = ?2"
            database.execute(f"DELETE {own} AND id < (SELECT max(id) {own})", (kind, note.name))

    def remove_notes(self, kind: str, names: Collection[str]) -> None:
        """Remove the notes of these names, with their pictures."""
        if self.path.exists():
            with self._writing() as database:
                rows = [(kind, name) for name in names]
                database.executemany("DELETE FROM notes WHERE kind = ? AND name = ?", rows)

    def repair(self) -> str:
        """Put a damaged file aside, and copy what can be read of it. Return what was done."""
        aside = self.path.with_suffix(f".damaged-{int(time.time())}")
        self.path.replace(aside)
        with self._writing() as database, closing(sqlite3.connect(aside)) as damaged:
            counts = [_copy_rows(damaged, database, table) for table in _TABLES]
        return (
            f"{self.path}: was damaged, and is now {aside.name}. {counts[0]} of its shots are "
            "saved. A tour sees the rest again."
        )

    def _add_pictures(
        self,
        database: sqlite3.Connection,
        pictures: Sequence[bytes],
        shot: int | None = None,
        note: int | None = None,
    ) -> None:
        if not pictures:
            return
        rows = [(shot, note, len(jpeg), jpeg) for jpeg in pictures if self._picture_bytes]
        database.executemany("INSERT INTO pictures VALUES (NULL, ?, ?, ?, ?)", rows)
        [[size]] = database.execute("SELECT total(size) FROM pictures INDEXED BY of_shots")
        while size > self._picture_bytes:
            oldest = "SELECT shot, note FROM pictures ORDER BY id LIMIT 1"
            owner = database.execute(oldest).fetchone()
            own = "FROM pictures WHERE shot = ? OR note = ?"
            size -= database.execute(f"SELECT total(size) {own}", owner).fetchone()[0]
            database.execute(f"DELETE {own}", owner)

    def _query(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, values).fetchall() if _version(database) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():  # closing an existing one would drop this process's locks on it
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        with self._open() as database:
            if not _version(database):
                database.executescript(_SCHEMA)
            database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as database:
                files.check_format(self.path, _version(database), FORMAT_VERSION)
                yield database
        except sqlite3.OperationalError as error:
            raise InputError(f"{self.path}: {error}. Check the disk.") from error
        except sqlite3.DatabaseError as error:
            raise CorruptFileError(
                f"{self.path}: is damaged ({error}). The navigator saves what it can of it."
            ) from error


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _copy_rows(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> int:
    """Copy a table row by row, past its damaged pages. Return how many rows were copied."""
    last = copied = 0
    skipped = 0  # ids since the last row that could be read
    while skipped < _LONGEST_GAP:
        try:
            query = f"SELECT * FROM {table} WHERE id > ? ORDER BY id LIMIT 1"
            row = source.execute(query, [last + skipped]).fetchone()
        except sqlite3.DatabaseError:
            skipped += 1
            continue
        if row is None or row[0] <= last:
            break
        last, skipped = row[0], 0
        with suppress(sqlite3.IntegrityError):  # a picture whose shot is lost
            target.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
            copied += 1
    return copied


def _read_shot(
    number: int, width: int, look: int, seen_at: float, across: float, down: float, *blobs: bytes
) -> Shot:
    pose = np.frombuffer(blobs[0], "<f8").reshape(4, 4)
    shot = Shot(
        pose, (across, down), np.frombuffer(blobs[1], window_type(width)), seen_at, look, number
    )
    shot.check()
    return shot
