"""The journal's index, `.index.sqlite`, so that its use does not slow down as it grows.

The episodes' folders are the truth. The index is made from them, and may be removed at any time.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

LABEL_FILE = "label.json"
ENTRY_NAME = re.compile(r"(\d{1,18})_(.+)", re.ASCII)
_FILE = ".index.sqlite"
_SCHEMA = """
    BEGIN;
    CREATE TABLE entries (
        number INTEGER, folder TEXT, name TEXT, id TEXT, bytes INTEGER, labelled INTEGER,
        summary TEXT, PRIMARY KEY (number, folder, name)) WITHOUT ROWID;
    CREATE INDEX ids ON entries (id);
    CREATE INDEX unlabelled ON entries (number) WHERE NOT labelled;
    CREATE TABLE folders (folder TEXT PRIMARY KEY, stamp TEXT, bytes INTEGER);
    CREATE TRIGGER added AFTER INSERT ON entries BEGIN
        UPDATE folders SET bytes = bytes + new.bytes WHERE folder = new.folder; END;
    CREATE TRIGGER removed AFTER DELETE ON entries BEGIN
        UPDATE folders SET bytes = bytes - old.bytes WHERE folder = old.folder; END;
    PRAGMA user_version = 1;
    COMMIT;
"""


class JournalIndex:
    """An open index that agrees with the folders. Hold the journal's lock while you use it."""

    def __init__(self, journal: Path, database: sqlite3.Connection, thorough: bool) -> None:
        """A folder is listed again if someone else has changed it; with `thorough`, in any case."""
        self._journal, self._database = journal, database
        stamps = dict(self.query("SELECT folder, stamp FROM folders"))
        for folder in {*stamps, *subfolders(journal)}:
            if thorough or stamps.get(folder) != self._stamp(folder):
                self._list_again(folder)

    def query(self, statement: str, *values: object) -> list[Any]:
        return self._database.execute(statement, values).fetchall()

    def size(self) -> int:
        """Return the bytes of all episodes."""
        return int(self.query("SELECT total(bytes) FROM folders")[0][0])

    def add(self, folder: str, name: str, summary: str = "") -> None:
        if match := ENTRY_NAME.fullmatch(name):
            found = contents(self._journal / folder / name)
            size = sum(each.st_size for each in found.values())
            row = int(match[1]), folder, name, match[2], size, LABEL_FILE in found, summary
            self.query("INSERT OR IGNORE INTO folders VALUES (?, '', 0)", folder)
            self.query("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def remove(self, folder: str, name: str) -> None:
        key = int(name.partition("_")[0]), folder, name
        self.query("DELETE FROM entries WHERE number = ? AND folder = ? AND name = ?", *key)

    def note_own_change(self, folder: str) -> None:
        self.query("UPDATE folders SET stamp = ? WHERE folder = ?", self._stamp(folder), folder)

    def _list_again(self, folder: str) -> None:
        stamp, names = self._stamp(folder), set(subfolders(self._journal / folder))
        known = {name for [name] in self.query("SELECT name FROM entries WHERE folder = ?", folder)}
        self.query("INSERT OR IGNORE INTO folders VALUES (?, '', 0)", folder)
        for name in known - names:
            self.remove(folder, name)
        for name in names - known:
            self.add(folder, name)
        self.query("UPDATE folders SET stamp = ?1 WHERE folder = ?2 AND stamp != ?1", stamp, folder)

    def _stamp(self, folder: str) -> str:
        try:
            status = (self._journal / folder).stat()
        except FileNotFoundError:
            return ""
        return f"{status.st_ino}/{status.st_mtime_ns}/{status.st_nlink}"


@contextmanager
def open_index(journal: Path, thorough: bool = False) -> Iterator[JournalIndex]:
    """Provide the index, and save it. If it is damaged, or cannot be written, one is made anew."""
    path = journal / _FILE
    try:
        database, index = _open(journal, str(path), thorough)
    except sqlite3.Error:
        _discard(path)
        database, index = _open(journal, ":memory:", thorough)
    with closing(database):
        try:
            yield index
        except sqlite3.Error as error:
            _discard(path)
            raise OSError(f"{path}: {error}") from error
        try:
            database.commit()
        except sqlite3.Error:  # as on a full disk. The next use notices the change by itself
            database.rollback()


def _open(journal: Path, name: str, thorough: bool) -> tuple[sqlite3.Connection, JournalIndex]:
    database = sqlite3.connect(name)
    try:
        database.execute("PRAGMA synchronous = OFF")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            database.executescript(_SCHEMA)
        return database, JournalIndex(journal, database, thorough)
    except BaseException:
        database.close()
        raise


def _discard(path: Path) -> None:
    if os.access(path.parent, os.W_OK):
        path.unlink(missing_ok=True)


def subfolders(folder: Path) -> list[str]:
    """Return the names of the folders that we may have made: ours are ASCII, and not hidden."""
    try:
        with os.scandir(folder) as found:
            return [e.name for e in found if e.name[0] != "." and e.name.isascii() and e.is_dir()]
    except (FileNotFoundError, NotADirectoryError):
        return []


def contents(folder: Path) -> dict[str, os.stat_result]:
    """Return the status of each file in a folder. One that has gone has none."""
    try:
        with os.scandir(folder) as found:
            return {each.name: each.stat(follow_symlinks=False) for each in found}
    except OSError:
        return {}
