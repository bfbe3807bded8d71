"""Each node's counters for `status`: `status/<name>.json` in a state folder."""

import contextlib
import json
import math
import time
from collections import Counter
from pathlib import Path

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_FOLDER = "status"


class NodeStats:
    """A node's counters and its last rollback.

    Nothing depends on them, so a file that cannot be read or written is ignored.
    """

    def __init__(self, state: Path, name: str) -> None:
        self._path = state / _FOLDER / f"{files.safe_name(name)}.json"
        self.counts, self.last_rollback = _read(self._path)
        self._rolled_back = -math.inf

    def add(self, **counts: int) -> None:
        added = Counter({name: int(count) for name, count in counts.items()})  # True counts as 1
        self.counts = self.counts + added  # a new one, as other threads read it

    def set(self, **counts: int) -> None:
        """Replace counts, and save them if they have changed."""
        if any(self.counts[name] != count for name, count in counts.items()):
            self.counts = Counter({**self.counts, **counts})
            self.save()

    def note_rollback(self, reason: str) -> None:
        self.add(rollbacks=1)
        self.last_rollback, self._rolled_back = reason, time.monotonic()

    def seconds_since_rollback(self) -> float:
        return time.monotonic() - self._rolled_back

    def save(self) -> None:
        stored = {"counts": self.counts, "last_rollback": self.last_rollback}
        draft = self._path.with_suffix(".partial")
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **stored}))
            draft.replace(self._path)


def totals(state: Path) -> tuple[Counter[str], str]:
    """The counts of all nodes together, and the reason for a recent rollback."""
    paths = sorted((state / _FOLDER).glob("*.json"), key=lambda path: path.stat().st_mtime)
    found = list(map(_read, paths))
    reasons = [reason for _, reason in found if reason]
    return sum((counts for counts, _ in found), Counter[str]()), "".join(reasons[-1:])


def _read(path: Path) -> tuple[Counter[str], str]:
    try:
        stored = files.read_versioned_json(path, FORMAT_VERSION)
        counts = {name: int(count) for name, count in stored["counts"].items()}
        return Counter(counts), str(stored["last_rollback"])
    except (InputError, AttributeError, KeyError, TypeError, ValueError):
        return Counter(), ""
