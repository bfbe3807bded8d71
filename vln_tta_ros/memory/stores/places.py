"""The memory of places: `places.sqlite` in a state folder, with each place's newest observation."""

import re
import sqlite3
import uuid
from collections import OrderedDict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.stores import place_database
from vln_tta_ros.memory.stores.place_rows import decode_row, encode_row

ByEncoder = Mapping[str, Sequence[Observation]]
"""Observations by their kind of view features."""

_CACHED_PLACES = 2048
_TEMPORARY = re.compile(r" \(temporary [0-9a-f]{8}\)$")
# A place that looks as before is not written again.
_REMEMBER = """
    INSERT INTO places VALUES (?, ?, ?, (SELECT ifnull(max(revision), 0) + 1 FROM places), ?, ?)
    ON CONFLICT (encoder, building, place) DO UPDATE
    SET revision = excluded.revision, record = excluded.record, vectors = excluded.vectors
    WHERE record != excluded.record OR vectors != excluded.vectors
"""
_COUNT_LOOK = """
    INSERT INTO toured VALUES (?, ?, 1)
    ON CONFLICT (encoder, building) DO UPDATE SET looks = looks + 1
"""


def temporary_building(name: str) -> str:
    """Return a new name for a building whose places are valid only until the pilot restarts."""
    return f"{name} (temporary {uuid.uuid4().hex[:8]})"


def is_temporary(building: str) -> bool:
    return _TEMPORARY.search(building) is not None


class PlaceMemory:
    """The newest observation of each visited place, for one kind of view features.

    Several processes may share the file. Each sees the others' visits after `refresh`.
    """

    def __init__(self, state: Path, encoder: str, robot: str = "") -> None:
        self._state = state
        self._encoder = encoder
        self._robot = robot
        self._revision = 0
        self._source: object = None
        self._known: dict[str, dict[str, int]] = {}
        self.toured: dict[str, int] = {}
        """For each building, the looks that its tours have stored, as of the last `refresh`."""
        self._cache: OrderedDict[tuple[str, str], Observation] = OrderedDict()

    def remember(self, episode: Episode) -> None:
        """Store every place where the episode looked around.

        Blocked ways stay, as a door that was shut may be open for the next errand.
        """
        seen = {step.observation.place: step.observation for step in episode.steps}
        self.store(list(seen.values()))

    def store(self, observations: Sequence[Observation], on_tour: bool = False) -> None:
        """Store observations of one building. Those made between places are left out."""
        with place_database.writing(self._state) as database:
            _insert(database, self._encoder, observations, on_tour)
            if observations:
                self._note_building(database, observations[0].building)

    def mark_stale(self, building: str, places: Collection[str]) -> None:
        """Note that a tour should look at these places again. They stay remembered."""
        with place_database.writing(self._state) as database:
            rows = [(self._encoder, building, place) for place in places]
            database.executemany("INSERT OR IGNORE INTO stale VALUES (?, ?, ?)", rows)

    def stale(self, building: str) -> set[str]:
        query = "SELECT place FROM stale WHERE encoder = ? AND building = ?"
        return {place for [place] in _select(self._state, query, self._encoder, building)}

    def refresh(self) -> None:
        place_database.read(self._state, self._refresh)

    def known(self, building: str) -> dict[str, int]:
        """The ids of the visited places, each with a number that changes when the place does."""
        return self._known.get(building, {})

    def positions(self, building: str) -> dict[str, Point]:
        query = (
            "SELECT place, json_extract(record, '$.position[0]'), "
            "json_extract(record, '$.position[1]') FROM places WHERE encoder = ? AND building = ?"
        )
        rows = _select(self._state, query, self._encoder, building)
        return {place: (x, y) for place, x, y in rows}

    def observation(self, building: str, place: str) -> Observation:
        """Return the stored observation of a visited place, facing heading 0."""
        key = building, place

        def read(database: sqlite3.Connection) -> Observation:
            row = database.execute(
                "SELECT record, vectors FROM places "
                "WHERE encoder = ? AND building = ? AND place = ?",
                (self._encoder, *key),
            ).fetchone()
            if row is None:
                raise CorruptFileError(
                    f"{self._state / place_database.FILE}: has lost the place {place}. Ask again."
                )
            return decode_row(*key, *row)

        if key not in self._cache:
            self._cache[key] = place_database.read(self._state, read)
            if len(self._cache) > _CACHED_PLACES:
                self._cache.popitem(last=False)
        self._cache.move_to_end(key)
        return self._cache[key]

    def _refresh(self, database: sqlite3.Connection) -> None:
        [newest] = database.execute("SELECT ifnull(max(revision), 0) FROM places").fetchone()
        source = place_database.source(self._state)
        if newest < self._revision or source != self._source:  # removed, damaged or repaired
            self._revision, self._source, self._known = 0, source, {}
            self._cache.clear()
        for building, place, revision in database.execute(
            "SELECT building, place, revision FROM places INDEXED BY revisions "
            "WHERE revision > ? AND encoder = ? ORDER BY revision",
            (self._revision, self._encoder),
        ):
            self._known.setdefault(building, {})[place] = revision
            self._cache.pop((building, place), None)
            self._revision = revision
        for building in list(filter(is_temporary, self._known)):
            query = "SELECT 1 FROM places WHERE encoder = ? AND building = ?"
            if not database.execute(query, (self._encoder, building)).fetchone():
                del self._known[building]
        self.toured = {}
        if place_database.has_table(database, "toured"):
            query = "SELECT building, looks FROM toured WHERE encoder = ?"
            looks = database.execute(query, [self._encoder])
            self.toured = {name: count for name, count in looks if name in self._known}

    def _note_building(self, database: sqlite3.Connection, building: str) -> None:
        """Delete the temporary building that this robot has left, and record its present one."""
        left = "FROM temporary_buildings WHERE robot = ? AND building != ?"
        own = self._robot, building
        for [name] in database.execute(f"SELECT building {left}", own).fetchall():
            database.execute("DELETE FROM places WHERE building = ?", [name])
        database.execute(f"DELETE {left}", own)
        if is_temporary(building):
            database.execute("INSERT OR IGNORE INTO temporary_buildings VALUES (?, ?)", own)


def commit_edit(
    state: Path, building: str, edit_id: str, toured: ByEncoder, moved: ByEncoder
) -> None:
    """Add and replace observations, and note the edit, in one transaction."""
    with place_database.writing(state) as database:
        for encoder, observations in toured.items():
            _insert(database, encoder, observations, on_tour=True)
        for encoder, observations in moved.items():
            for seen in observations:
                database.execute(_REMEMBER, (encoder, building, seen.place, *encode_row(seen)))
        database.execute("INSERT OR REPLACE INTO edits VALUES (?, ?)", (building, edit_id))


def has_edit(state: Path, edit_id: str) -> bool:
    """Return whether an edit was committed. Only each building's last one is known."""
    return bool(_select(state, "SELECT 1 FROM edits WHERE id = ?", edit_id))


def count_places(state: Path) -> dict[str, int]:
    """Return the number of stored places in each building."""
    query = "SELECT building, count(DISTINCT place) FROM places GROUP BY building"
    return dict(_select(state, query))


def encoders_of(state: Path, building: str) -> list[str]:
    """Return the kinds of view features with which a building's places are stored."""
    query = "SELECT DISTINCT encoder FROM places WHERE building = ? ORDER BY encoder"
    return [encoder for [encoder] in _select(state, query, building)]


def read_observations(state: Path, building: str) -> dict[str, list[Observation]]:
    """Return all of a building's observations, oldest first, by their kind of view features."""

    def read(database: sqlite3.Connection) -> dict[str, list[Observation]]:
        found: dict[str, list[Observation]] = {}
        for encoder, *row in database.execute(
            "SELECT encoder, building, place, record, vectors FROM places INDEXED BY revisions "
            "WHERE building = ? ORDER BY revision",
            [building],
        ):
            found.setdefault(encoder, []).append(decode_row(*row))
        return found

    return place_database.read(state, read)


def _select(state: Path, query: str, *values: str) -> list[Any]:
    """Return a query's rows. There are none in a table that an older file lacks."""
    table = query.split(" FROM ")[1].split()[0]

    def read(database: sqlite3.Connection) -> list[Any]:
        if table != "places" and not place_database.has_table(database, table):
            return []
        return database.execute(query, values).fetchall()

    return place_database.read(state, read)


def _insert(
    database: sqlite3.Connection, encoder: str, observations: Sequence[Observation], on_tour: bool
) -> None:
    for seen in observations:
        if seen.between_places:
            continue
        key = encoder, seen.building, seen.place
        database.execute(_REMEMBER, (*key, *encode_row(seen)))
        database.execute("DELETE FROM stale WHERE encoder = ? AND building = ? AND place = ?", key)
        if on_tour:
            database.execute(_COUNT_LOOK, (encoder, seen.building))
