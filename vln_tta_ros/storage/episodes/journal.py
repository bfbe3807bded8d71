"""The journal: `journal/<encoder>/<number>_<episode id>/` in a state folder, one bag each."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from filelock import FileLock

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import MOVING_KINDS, Episode
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.storage import files, weights
from vln_tta_ros.storage.episodes import activations, bag
from vln_tta_ros.storage.episodes.index import LABEL_FILE, JournalIndex, contents, open_index

_LABEL_VERSION = 1
_SELECT = "SELECT number, id, folder, name FROM entries"
_PAGE = 256
_MAX_PARTS = 100  # more than any request has


@dataclass(frozen=True)
class Entry:
    """One episode's folder in the journal."""

    number: int
    """Counts the episodes of one state folder, from 1, and is never used twice."""
    episode_id: str
    encoder: str
    path: Path

    @property
    def labelled(self) -> bool:
        return (self.path / LABEL_FILE).exists()

    def size(self) -> int:
        return sum(each.st_size for each in contents(self.path).values())

    def success(self) -> bool:
        """The operator's verdict on a labelled episode."""
        path = self.path / LABEL_FILE
        verdict = files.read_versioned_json(path, _LABEL_VERSION).get("success")
        if not isinstance(verdict, bool):
            raise InputError(f"{path}: 'success' is not true or false. Give the feedback again.")
        return verdict

    def read(self, policy_checksum: str = "") -> Episode:
        """Read the episode, with its activations if they are those of this policy."""
        episode = bag.read_bag(self.path)
        if policy_checksum and policy_checksum == episode.policy_checksum:
            return replace(episode, activations=activations.read_activations(self.path))
        return episode


class Summary(NamedTuple):
    """What a listing shows of an episode."""

    labelled: bool
    bytes: int
    started_ns: int | None
    ending: str
    steps: int
    instruction: str
    message: str


class Journal:
    """The recorded episodes of a state folder.

    Several processes may share it. A bag appears whole, or not at all.
    """

    def __init__(self, state: Path) -> None:
        self._state, self._folder = state, state / "journal"
        self._scratch = self._folder / ".scratch"
        self._counter = state / ".episodes"
        self._lock = FileLock(self._folder / ".lock")

    def prepare(self) -> None:
        """Create the journal, so that an unwritable folder fails before an episode, not after."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._index(thorough=True):
            self._clear_scratch()
            files.remove_partials(self._folder)
            files.remove_partials(self._state, self._counter.name)

    def append(self, episode: Episode) -> Entry:
        steps = (
            replace(s, observation=replace(s.observation, panorama=None)) for s in episode.steps
        )
        encoder_folder = self._folder / files.safe_name(episode.encoder)
        encoder_folder.mkdir(parents=True, exist_ok=True)
        # Numbering and renaming under one lock, so that no reader's cursor skips a late bag.
        with self._index() as index:
            number = self._take_number(index)
            draft = self._clear_scratch() / f"{number:08d}_{files.safe_name(episode.id)}"
            try:
                bag.write_bag(draft, replace(episode, steps=tuple(steps)))
                activations.write_activations(draft, episode.activations)
                for path in (*draft.iterdir(), draft):
                    files.sync(path)
                path = draft.rename(encoder_folder / draft.name)
            finally:
                shutil.rmtree(draft, ignore_errors=True)  # a full disk gets its room back
            files.sync(encoder_folder)
            index.add(encoder_folder.name, path.name, _summary_text(episode, contents(path)))
            index.note_own_change(encoder_folder.name)
        return Entry(number, episode.id, episode.encoder, path)

    def entries(self, encoder: str | None = None) -> list[Entry]:
        """Return the entries of one encoder or of all, oldest first. It lists every folder."""
        found = self._select("ORDER BY number", thorough=True)
        return [each for each in found if encoder in (None, each.encoder)]

    def after(self, number: int, encoder: str) -> list[Entry]:
        """Return an encoder's entries with a higher number, oldest first."""
        where = "WHERE number > ? AND folder = ? ORDER BY number"
        return self._select(where, number, files.safe_name(encoder))

    def newest(self, count: int) -> list[Entry]:
        return self._select("ORDER BY number DESC LIMIT ?", count)[::-1]

    def with_id(self, episode_id: str) -> list[Entry]:
        return self._select("WHERE id = ? ORDER BY number", files.safe_name(episode_id))

    def with_number(self, number: int) -> list[Entry]:
        return self._select("WHERE number = ?", number)

    def size(self) -> int:
        with self._index() as index:
            return index.size()

    def summaries(self, entries: Sequence[Entry]) -> list[Summary]:
        """Describe episodes. Only a bag that the index does not know as it is now is read."""
        with self._index() as index:
            known = dict(index.query("SELECT name, summary FROM entries"))
        found, read = [], []
        for entry in entries:
            own, text = contents(entry.path), known.get(entry.path.name)
            if not text or json.loads(text)[0] != _bag_stamp(own):
                read.append((text := _read_summary(entry, own), entry.number, entry.path.name))
            size = sum(each.st_size for each in own.values())
            found.append(Summary(LABEL_FILE in own, size, *json.loads(text)[1:]))
        with self._index() as index:
            for row in read:
                index.query("UPDATE entries SET summary = ? WHERE number = ? AND name = ?", *row)
        return found

    def label(self, episode: str, success: bool) -> Entry:
        """Note an operator's verdict. `episode` is an id or a number; empty is the last errand."""
        found = self.with_id(episode) if episode else self._last_errand()
        if (number := episode.partition("_")[0]).isdecimal() and len(number) < 19:
            numbered = self.with_number(int(number))
            found = [e for e in numbered if episode in (str(e.number), e.path.name)] or found
        if not found:
            name = f"episode '{episode}'" if episode else "episodes"
            raise InputError(f"{self._folder}: has no {name}. See 'vln-tta episodes list'.")
        with self._lock:
            label = {"format_version": _LABEL_VERSION, "success": success}
            files.write_json(found[-1].path / LABEL_FILE, label)
            files.write_json(self._folder / ".labels", [*self.labels(), found[-1].number], None)
        return found[-1]

    def labels(self) -> list[int]:
        """The numbers of the judged episodes, in the order of the verdicts."""
        path = self._folder / ".labels"
        try:
            return list(files.read_json(path)) if path.exists() else []
        except CorruptFileError:  # only their order is lost
            return [entry.number for entry in self.entries() if entry.labelled]

    def delete(self, entry: Entry) -> None:
        with self._index() as index:
            self._delete(index, entry)

    def trim(
        self,
        cap: int,
        kept_ids: Callable[[], Collection[str]],
        cursors: Callable[[], Mapping[str, int]] = dict,
    ) -> bool:
        """Drop the oldest episodes past `cap` bytes, but no labelled or kept one, nor the newest.

        `cursors` gives, for some encoders, the last episode that has been learnt from. Later ones
        go only if they exceed the cap by themselves. Returns whether the journal then fits.
        """
        with self._index() as index:
            if (total := index.size()) <= cap:
                return True
            kept, learnt, spared = kept_ids(), cursors(), 0
            for entry, size in self._oldest_unlabelled(index):
                is_new = entry.number > learnt.get(entry.encoder, entry.number)
                if total - (spared if is_new else 0) <= cap:
                    break
                if entry.labelled:
                    index.query("UPDATE entries SET labelled = 1 WHERE number = ?", entry.number)
                if entry.labelled or entry.episode_id in kept:
                    continue
                if is_new and not spared:
                    where = "WHERE labelled OR number < ?"
                    [[spared]] = index.query(
                        f"SELECT total(bytes) FROM entries {where}", entry.number
                    )
                if total - (spared if is_new else 0) > cap:
                    self._delete(index, entry)
                    total -= size
        return total <= cap

    def _last_errand(self) -> list[Entry]:
        """Return the newest request's last drive. A wait or a picture after it is not meant."""
        for entry in reversed(self.newest(_MAX_PARTS)):
            try:
                episode = entry.read()
            except InputError:
                return [entry]
            if episode.kind in MOVING_KINDS or episode.part == 0:
                return [entry]
        return self.newest(1)

    @contextmanager
    def _index(self, thorough: bool = False) -> Iterator[JournalIndex]:
        with ExitStack() as stack:
            if os.access(self._folder, os.W_OK):  # a copy that cannot be written can be read
                stack.enter_context(self._lock)
            yield stack.enter_context(open_index(self._folder, thorough))

    def _select(self, clauses: str, *values: object, thorough: bool = False) -> list[Entry]:
        with self._index(thorough) as index:
            return [self._entry(*row) for row in index.query(f"{_SELECT} {clauses}", *values)]

    def _entry(self, number: int, quoted_id: str, folder: str, name: str) -> Entry:
        return Entry(
            number, unquote(quoted_id), unquote(folder), self._folder.joinpath(folder, name)
        )

    def _oldest_unlabelled(self, index: JournalIndex) -> Iterator[tuple[Entry, int]]:
        """Yield them with their sizes, but not the newest episode of all."""
        statement = (
            "SELECT number, id, folder, name, bytes FROM entries INDEXED BY unlabelled "
            "WHERE NOT labelled AND number > ? AND number < (SELECT max(number) FROM entries) "
            "ORDER BY number LIMIT ?"
        )
        last = -1
        while rows := index.query(statement, last, _PAGE):
            for *row, size in rows:
                yield self._entry(*row), size
            last = rows[-1][0]

    def _delete(self, index: JournalIndex, entry: Entry) -> None:
        if entry.path.exists():
            entry.path.rename(self._clear_scratch() / entry.path.name)
            self._clear_scratch()
        index.remove(entry.path.parent.name, entry.path.name)
        index.note_own_change(entry.path.parent.name)

    def _take_number(self, index: JournalIndex) -> int:
        """Count on from the highest number that is known anywhere.

        The counter stands outside the journal, as a number below an adapter's cursor would never
        be learnt from. Earlier releases kept it inside.
        """
        [[highest]] = index.query("SELECT ifnull(max(number), 0) FROM entries")
        if not (counted := _read_count(self._counter)):
            earlier = _read_count(self._folder / ".counter")
            counted = max([earlier, *weights.cursors(self._state).values()])
        number: int = max(highest, counted) + 1
        files.write_atomically(self._counter, f"{number}\n".encode())
        return number

    def _clear_scratch(self) -> Path:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(exist_ok=True)
        return self._scratch


def _read_count(path: Path) -> int:
    text = path.read_text(errors="replace").strip() if path.exists() else ""
    return int(text) if text.isdecimal() else 0


def _bag_stamp(found: Mapping[str, os.stat_result]) -> list[int]:
    """Return numbers that change when a bag's files do."""
    own = [each for name, each in found.items() if name != LABEL_FILE]
    return [sum(each.st_size for each in own), sum(each.st_mtime_ns for each in own)]


def _summary_text(episode: Episode, found: Mapping[str, os.stat_result]) -> str:
    ending = episode.ending if episode.code is Code.NONE else episode.code
    facts = episode.started_ns, ending.name.lower(), len(episode.steps)
    return json.dumps([_bag_stamp(found), *facts, episode.instruction.text, episode.message])


def _read_summary(entry: Entry, found: Mapping[str, os.stat_result]) -> str:
    try:
        return _summary_text(entry.read(), found)
    except InputError as error:
        return json.dumps([_bag_stamp(found), None, "unreadable", 0, "", str(error)])
