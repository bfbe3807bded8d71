"""The policies that a fleet has given this building: `fleet/policies/` in a state folder."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_KEPT = 3


def fleet_folder(state: Path) -> Path:
    return state / "fleet"


class _Index(NamedTuple):
    usable: list[str]
    """Checksums, oldest first. The last is in force."""
    withdrawn: list[str]


class PolicyStore:
    """Stores the policies that a fleet trained from one base policy, as immutable folders."""

    def __init__(self, state: Path, base_checksum: str) -> None:
        self._folder = fleet_folder(state) / "policies" / files.safe_name(base_checksum[:16])
        self._file, self._base = self._folder / "index.json", base_checksum
        self._lock = FileLock(self._folder / ".lock")

    def in_force(self) -> Path | None:
        """Return the folder of the current policy, or None for the base policy."""
        usable = self._read().usable
        return self._policy_folder(usable[-1]) if usable else None

    def has_known(self, checksum: str) -> bool:
        usable, withdrawn = self._read()
        return checksum in (self._base, *usable, *withdrawn)

    def add(self, write: Callable[[Path], str]) -> Path | None:
        """Add a policy, unless it is known. `write` fills a folder, and returns its checksum."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._lock:
            (usable, withdrawn), draft = self._read(), self._folder / ".draft"
            self._remove_unused(usable + withdrawn[-1:])
            checksum = write(draft)
            if checksum in usable + withdrawn:
                shutil.rmtree(draft)
                return None
            for path in (*draft.rglob("*"), draft):
                files.sync(path)
            draft.rename(self._policy_folder(checksum))
            usable = [*usable, checksum][-_KEPT:]
            self._write(_Index(usable, withdrawn))
            self._remove_unused(usable + withdrawn[-1:])
        return self._policy_folder(checksum)

    def go_back(self) -> Path | None:
        """Withdraw the policy in force, and return the one before it."""
        if not self._read().usable:
            raise InputError("This policy has no later one from a fleet, so none can be withdrawn.")
        with self._lock:
            usable, withdrawn = self._read()
            self._write(_Index(usable[:-1], withdrawn + usable[-1:]))
        return self.in_force()

    def _policy_folder(self, checksum: str) -> Path:
        return self._folder / files.safe_name(checksum[:16])

    def _remove_unused(self, kept: list[str]) -> None:
        for path in set(self._folder.iterdir()) - set(map(self._policy_folder, kept)):
            if path.is_dir():
                shutil.rmtree(path)

    def _read(self) -> _Index:
        if not self._file.exists():
            return _Index([], [])
        stored = files.read_versioned_json(self._file, FORMAT_VERSION)
        lists = [stored.get(name) for name in _Index._fields]
        if not all(isinstance(e, list) and all(isinstance(n, str) for n in e) for e in lists):
            raise InputError(f"{self._file}: damaged. Remove it to return to the base policy.")
        return _Index(*lists)

    def _write(self, index: _Index) -> None:
        files.write_json(self._file, {"format_version": FORMAT_VERSION, **index._asdict()})
