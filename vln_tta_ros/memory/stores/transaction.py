"""Changing several of a building's files at once, so that all changes hold or none does.

The new files are first written to `edits/<building>.edit/`, where a full disk does no harm. One
SQLite transaction then adds the places and the id, which is the commit. The files are renamed into
place after it: by the writer or, if that has died, by the next reader.
"""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

from filelock import FileLock

from vln_tta_ros.core.observation import Observation
from vln_tta_ros.memory.stores import places
from vln_tta_ros.storage import files

_ID_FILE = "id"


class Store(Enum):
    """The files that a building has beside its rows in `places.sqlite`, by folder and suffix."""

    NAMES = "names", ".json"
    ROADMAP = "roadmaps", ".geojson"
    LASER_PLACES = "maps", ".json"
    FLOOR_MAP = "floors", ".npz"
    ANCHOR = "anchors", ".json"


class Transaction:
    """Commits the edits of one building."""

    def __init__(self, state: Path, building: str) -> None:
        self._state = state
        self._building = building
        self._file_name = files.safe_name(building)
        self._staging = state / "edits" / f"{self._file_name}.edit"

    def path(self, store: Store) -> Path:
        """Return where one of the building's files lies."""
        folder, suffix = store.value
        return self._state / folder / f"{self._file_name}{suffix}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and first settle an edit that was interrupted."""
        self._state.mkdir(parents=True, exist_ok=True)
        with FileLock(self._state / ".buildings.lock"):
            self._finish()
            yield

    def settle(self) -> None:
        """Wait for an edit that is under way, or settle one that was interrupted."""
        if self._staging.exists():
            with self.locked():
                pass

    def commit(
        self,
        documents: Mapping[Store, bytes],
        toured: Mapping[str, Sequence[Observation]] | None = None,
    ) -> None:
        """Replace these files and add these observations. The caller holds the lock."""
        for store in documents:
            self.path(store).parent.mkdir(exist_ok=True)
            files.remove_partials(self.path(store).parent)
        if len(documents) < 2 and not toured:  # one rename is a transaction by itself
            for store, data in documents.items():
                files.write_atomically(self.path(store), data)
            return
        edit_id = uuid.uuid4().hex
        try:
            self._staging.mkdir(parents=True)
            for store, data in documents.items():
                files.write_atomically(self._staging / store.name, data)
            files.write_atomically(self._staging / _ID_FILE, edit_id.encode())
            files.sync(self._staging.parent)
            places.commit_edit(self._state, self._building, edit_id, toured or {})
        except Exception:
            shutil.rmtree(self._staging, ignore_errors=True)
            raise
        self._finish()

    def _finish(self) -> None:
        """Move a committed edit's files into place, and drop those of any other."""
        if not self._staging.exists():
            return
        id_file = self._staging / _ID_FILE
        if id_file.exists() and places.has_edit(self._state, id_file.read_text()):
            for store in Store:
                staged = self._staging / store.name
                if staged.exists():
                    staged.replace(self.path(store))
                    files.sync(self.path(store).parent)
        shutil.rmtree(self._staging)
