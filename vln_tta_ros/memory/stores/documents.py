"""Reading a building's files. If one is damaged, its spare is read, and nothing is changed."""

import errno
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.memory.stores import places
from vln_tta_ros.memory.stores.place_database import REPAIR
from vln_tta_ros.memory.stores.transaction import Store, Transaction, spare_of
from vln_tta_ros.storage import files

T = TypeVar("T")
_LOSSES = {
    Store.NAMES: "Only its whole entries are read; 'vln-tta places restore' may have the others.",
    Store.ROADMAP: "The roadmap is made again from the remembered places and the map.",
    Store.LASER_PLACES: "The laser's places are made again from the remembered ones.",
    Store.FLOOR_MAP: "The pilot's map is kept in its place, if the places fit it.",
    Store.ANCHOR: "'vln-tta places restore' puts it back.",
}
_log = logging.getLogger(__name__)


class Documents:
    """The files of one building."""

    def __init__(self, state: Path, building: str) -> None:
        self.transaction = Transaction(state, building)
        self.damaged: dict[Store, str] = {}
        """The files that were damaged when they were last read, and what that has cost."""

    def path(self, store: Store) -> Path:
        """Return the path of a file, with any interrupted edit settled."""
        self.transaction.settle()
        return self.transaction.path(store)

    def read(self, store: Store, reader: Callable[[Path], T]) -> T | None:
        """Return a file's contents, or None if it is missing, or damaged and its spare too."""
        path = self.path(store)
        found = _if_sound(path, reader)
        if found is not None or not path.exists():
            self.damaged.pop(store, None)
            return found
        found = _if_sound(spare_of(path), reader)
        cost = _LOSSES[store] if found is None else "Its spare is sound, so nothing is lost."
        if self.damaged.get(store) != cost:
            _log.warning("%s: damaged. %s", path, cost if found is None else f"{cost} {REPAIR}")
        self.damaged[store] = cost
        return found

    def commit(
        self,
        documents: Mapping[Store, bytes],
        toured: places.ByEncoder | None = None,
        moved: places.ByEncoder | None = None,
    ) -> None:
        """Store new contents, and keep the damaged files that they replace. Hold the lock."""
        for store in self.damaged.keys() & documents.keys():
            files.keep_aside(self.path(store))
        self.transaction.commit(documents, toured, moved)
        for store in documents:
            self.damaged.pop(store, None)


def _if_sound(path: Path, reader: Callable[[Path], T]) -> T | None:
    if not path.exists():
        return None
    try:
        return reader(path)
    except (InputError, OSError) as error:
        cause = error.__cause__ or error
        if isinstance(error, CorruptFileError) or getattr(cause, "errno", 0) == errno.EIO:
            return None
        raise
