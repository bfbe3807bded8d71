"""The journal: `journal/<encoder>/<number>_<episode id>/` in a state folder, one bag each."""

import os
import re
import shutil
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.storage import files
from vln_tta_ros.storage.episodes import activations, bag

LABEL_FILE = "label.json"
_LABEL_VERSION = 1
_ENTRY = re.compile(r"(\d+)_(.+)")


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
        return sum(file.stat().st_size for file in self.path.iterdir())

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


class Journal:
    """The recorded episodes of a state folder.

    Several processes may share it. A bag appears whole, or not at all.
    """

    def __init__(self, state: Path) -> None:
        self._folder = state / "journal"
        self._scratch = self._folder / ".scratch"
        self._lock = FileLock(self._folder / ".lock")
        self._listings: dict[str, dict[str, Entry]] = {}
        self._sizes: dict[int, int] = {}

    def prepare(self) -> None:
        """Create the journal, so that an unwritable folder fails before an episode, not after."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._clear_scratch()
            files.remove_partials(self._folder)

    def append(self, episode: Episode) -> Entry:
        steps = (
            replace(s, observation=replace(s.observation, panorama=None)) for s in episode.steps
        )
        encoder_folder = self._folder / files.safe_name(episode.encoder)
        encoder_folder.mkdir(parents=True, exist_ok=True)
        # Numbering and renaming under one lock, so that no reader's cursor skips a late bag.
        with self._lock:
            number = self._take_number()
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
        return Entry(number, episode.id, episode.encoder, path)

    def entries(self, encoder: str | None = None) -> list[Entry]:
        """Return the entries of one encoder or of all, oldest first."""
        encoder_folders = _names(self._folder) if encoder is None else [files.safe_name(encoder)]
        listed = (
            entry
            for encoder_folder in encoder_folders
            for entry in self._list_folder(encoder_folder).values()
        )
        return sorted(listed, key=attrgetter("number"))

    def label(self, episode: str, success: bool) -> Entry:
        """Note an operator's verdict. `episode` is an id or a number; empty means the newest."""
        entries = self.entries()
        found = [e for e in entries if episode in ("", e.episode_id, str(e.number), e.path.name)]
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
        with self._lock:
            if entry.path.exists():
                entry.path.rename(self._clear_scratch() / entry.path.name)
                self._clear_scratch()

    def trim(self, cap: int, kept_ids: Callable[[], Collection[str]]) -> bool:
        """Drop the oldest episodes past `cap` bytes, but no labelled or kept one, nor the newest.

        Returns whether the journal then fits.
        """
        with self._lock:
            entries = self.entries()
            self._sizes = {e.number: self._sizes.get(e.number) or e.size() for e in entries}
            excess = sum(self._sizes.values()) - cap
            kept = kept_ids() if excess > 0 else ()
            for entry in entries[:-1]:
                if excess <= 0:
                    break
                if entry.episode_id not in kept and not entry.labelled:
                    self.delete(entry)
                    excess -= self._sizes[entry.number]
        return excess <= 0

    def _list_folder(self, encoder_folder: str) -> dict[str, Entry]:
        """Return one encoder's entries by folder name, parsing only the names that are new."""
        known, names = (
            self._listings.get(encoder_folder, {}),
            set(_names(self._folder / encoder_folder)),
        )
        found = known.copy()  # other threads may be reading it
        for name in known.keys() - names:
            del found[name]
        for name in sorted(names - known.keys()):
            if entry := self._entry(encoder_folder, name):
                found[name] = entry
        self._listings[encoder_folder] = found
        return found

    def _entry(self, encoder_folder: str, name: str) -> Entry | None:
        match = _ENTRY.fullmatch(name)
        if match is None:
            return None
        return Entry(
            int(match[1]),
            unquote(match[2]),
            unquote(encoder_folder),
            self._folder / encoder_folder / name,
        )

    def _take_number(self) -> int:
        # The counter outlives deleted episodes, and the bags outlive a lost counter.
        counter = self._folder / ".counter"
        text = counter.read_text(errors="replace").strip() if counter.exists() else ""
        taken = [int(text) if text.isdecimal() else 0, *(e.number for e in self.entries()[-1:])]
        files.write_atomically(counter, f"{max(taken) + 1}\n".encode())
        return max(taken) + 1

    def _clear_scratch(self) -> Path:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(exist_ok=True)
        return self._scratch


def _names(folder: Path) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []
