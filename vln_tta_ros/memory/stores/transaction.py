"""Changing several of a building's files at once, so that all changes hold or none does.

The new files are first written to `edits/<building>.edit/`, where a full disk does no harm. One
SQLite transaction then adds the places and the id, which is the commit. The files are renamed into
place after it: by the writer or, if that has died, by the next reader. Each file has a spare copy.
"""

import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from vln_tta_ros.memory.stores import places
from vln_tta_ros.storage import files
from vln_tta_ros.storage.state import make_private

_ID_FILE = "id"


class Store(Enum):
    """The files that a building has beside its rows in `places.sqlite`, by folder and suffix."""

    NAMES = "names", ".json"
    ROADMAP = "roadmaps", ".geojson"
    LASER_PLACES = "maps", ".json"
    FLOOR_MAP = "floors", ".npz"
    ANCHOR = "anchors", ".json"


def stored_buildings(state: Path, stores: Iterable[Store] = Store) -> list[str]:
    """Return the buildings that have any of these files."""
    patterns = ["{}/*{}".format(*store.value) for store in stores]
    return sorted({unquote(path.stem) for each in patterns for path in state.glob(each)})


def spare_of(path: Path) -> Path:
    """Return where the second copy of a building's file lies."""
    return path.parent / ".spare" / path.name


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
        make_private(self._state)
        with FileLock(self._state / ".buildings.lock"):
            self._finish()
            yield
            make_private(self._state)  # in a folder that is shared, new entries are open at first

    def settle(self) -> None:
        """Wait for an edit that is under way, or settle one that was interrupted."""
        if self._staging.exists():
            with self.locked():
                pass

    def commit(
        self,
        documents: Mapping[Store, bytes],
        toured: places.ByEncoder | None = None,
        moved: places.ByEncoder | None = None,
    ) -> None:
        """Replace these files, and add or replace observations. The caller holds the lock."""
        for store in documents:
            spare_of(self.path(store)).parent.mkdir(parents=True, exist_ok=True)
            for path in self._copies(store).values():
                files.remove_partials(path.parent)
        if len(documents) < 2 and not toured and not moved:  # one rename is a transaction
            for store, data in documents.items():
                for path in self._copies(store).values():
                    files.write_atomically(path, data)
            return
        edit_id = uuid.uuid4().hex
        try:
            self._staging.mkdir(parents=True)
            for store, data in documents.items():
                for staged in self._copies(store):
                    files.write_atomically(staged, data)
            files.write_atomically(self._staging / _ID_FILE, edit_id.encode())
            files.sync(self._staging.parent)
            places.commit_edit(self._state, self._building, edit_id, toured or {}, moved or {})
        except Exception:
            shutil.rmtree(self._staging, ignore_errors=True)
            raise
        self._finish()

    def _finish(self) -> None:
        """Move a committed edit's files into place, and drop those of any other."""
        if not self._staging.exists():
            return
        id_file = self._staging / _ID_FILE
        if id_file.exists() and places.has_edit(self._state, id_file.read_text(errors="replace")):
            for store in Store:
                for staged, path in self._copies(store).items():
                    if staged.exists():
                        staged.replace(path)
                        files.sync(path.parent)
        shutil.rmtree(self._staging)

    def _copies(self, store: Store) -> dict[Path, Path]:
        """Return a file's spare and the file itself, each by where it is staged."""
        staged = self._staging / store.name
        return {staged.with_suffix(".spare"): spare_of(self.path(store)), staged: self.path(store)}
