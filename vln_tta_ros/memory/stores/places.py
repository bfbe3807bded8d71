"""The memory of places: `places.sqlite` in a state folder, with each place's newest observation."""

import json
import re
import sqlite3
import uuid
from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import safetensors.numpy

from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import CorruptFileError, InputError
from vln_tta_ros.core.observation import Candidate, Observation, Pose, SeenObject, ViewFeatures
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
_FILE = "places.sqlite"
_CACHED_PLACES = 2048
_TEMPORARY = re.compile(r" \(temporary [0-9a-f]{8}\)$")
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS places (
        encoder TEXT, building TEXT, place TEXT, revision INTEGER, record TEXT, vectors BLOB,
        PRIMARY KEY (encoder, building, place));
    CREATE INDEX IF NOT EXISTS revisions ON places (revision);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
# A place that looks as before is not written again.
_REMEMBER = """
    INSERT INTO places VALUES (?, ?, ?, (SELECT ifnull(max(revision), 0) + 1 FROM places), ?, ?)
    ON CONFLICT (encoder, building, place) DO UPDATE
    SET revision = excluded.revision, record = excluded.record, vectors = excluded.vectors
    WHERE record != excluded.record OR vectors != excluded.vectors
"""
# These are made on first use, as files of earlier releases lack them.
_TOUR_TABLES = (
    "CREATE TABLE IF NOT EXISTS stale ("
    "encoder TEXT, building TEXT, place TEXT, PRIMARY KEY (encoder, building, place))",
    "CREATE TABLE IF NOT EXISTS toured ("
    "encoder TEXT, building TEXT, looks INTEGER, PRIMARY KEY (encoder, building))",
)
_EDIT_TABLE = "CREATE TABLE IF NOT EXISTS edits (building TEXT PRIMARY KEY, id TEXT)"
_COUNT_LOOK = """
    INSERT INTO toured VALUES (?, ?, 1)
    ON CONFLICT (encoder, building) DO UPDATE SET looks = looks + 1
"""
_TEMPORARY_TABLE = (
    "CREATE TABLE IF NOT EXISTS temporary_buildings (robot TEXT PRIMARY KEY, building TEXT)"
)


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
        self._path = state / _FILE
        self._encoder = encoder
        self._robot = robot
        self._revision = 0
        self._file_id = 0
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
        with self._writing() as database:
            _insert(database, self._encoder, observations, on_tour)
            if observations:
                self._note_building(database, observations[0].building)

    def mark_stale(self, building: str, places: Collection[str]) -> None:
        """Note that a tour should look at these places again. They stay remembered."""
        with self._writing() as database:
            rows = [(self._encoder, building, place) for place in places]
            database.executemany("INSERT OR IGNORE INTO stale VALUES (?, ?, ?)", rows)

    def stale(self, building: str) -> set[str]:
        with self._writing() as database:
            query = "SELECT place FROM stale WHERE encoder = ? AND building = ?"
            return {place for [place] in database.execute(query, (self._encoder, building))}

    def refresh(self) -> None:
        with self._open() as database:
            [newest] = database.execute("SELECT ifnull(max(revision), 0) FROM places").fetchone()
            file_id = self._path.stat().st_ino
            if newest < self._revision or file_id != self._file_id:  # removed, to forget it all
                self._revision, self._file_id, self._known = 0, file_id, {}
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
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'toured'").fetchone():
                query = "SELECT building, looks FROM toured WHERE encoder = ?"
                looks = database.execute(query, [self._encoder])
                self.toured = {name: count for name, count in looks if name in self._known}

    def known(self, building: str) -> dict[str, int]:
        """The ids of the visited places, each with a number that changes when the place does."""
        return self._known.get(building, {})

    def positions(self, building: str) -> dict[str, Point]:
        with self._open() as database:
            rows = database.execute(
                "SELECT place, json_extract(record, '$.position[0]'), "
                "json_extract(record, '$.position[1]') FROM places "
                "WHERE encoder = ? AND building = ?",
                (self._encoder, building),
            )
            return {place: (x, y) for place, x, y in rows}

    def observation(self, building: str, place: str) -> Observation:
        """Return the stored observation of a visited place, facing heading 0."""
        key = building, place
        if key not in self._cache:
            with self._open() as database:
                row = database.execute(
                    "SELECT record, vectors FROM places "
                    "WHERE encoder = ? AND building = ? AND place = ?",
                    (self._encoder, *key),
                ).fetchone()
                self._cache[key] = _decode(*key, *row)
            if len(self._cache) > _CACHED_PLACES:
                self._cache.popitem(last=False)
        self._cache.move_to_end(key)
        return self._cache[key]

    def _note_building(self, database: sqlite3.Connection, building: str) -> None:
        """Delete the temporary building that this robot has left, and record its present one."""
        database.execute(_TEMPORARY_TABLE)
        left = "FROM temporary_buildings WHERE robot = ? AND building != ?"
        own = self._robot, building
        for [name] in database.execute(f"SELECT building {left}", own).fetchall():
            database.execute("DELETE FROM places WHERE building = ?", [name])
        database.execute(f"DELETE {left}", own)
        if is_temporary(building):
            database.execute("INSERT OR IGNORE INTO temporary_buildings VALUES (?, ?)", own)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._open() as database, database:
            for table in _TOUR_TABLES:
                database.execute(table)
            yield database

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with _connected(self._path) as database:
                yield database
        except InputError as error:
            # A full, locked or read-only disk raises a subclass.
            if type(error.__cause__) is not sqlite3.DatabaseError:
                raise
            aside = self._path.replace(self._path.with_name(f"{_FILE}.damaged"))
            self._file_id = 0  # the new file may get the number of an older one
            raise CorruptFileError(
                f"{self._path}: damaged, and moved to {aside.name}. The places are learnt again."
            ) from error


def commit_edit(
    state: Path, building: str, edit_id: str, toured: Mapping[str, Sequence[Observation]]
) -> None:
    """Add observations, by their kind of view features, and note the edit, in one transaction."""
    with _connected(state / _FILE) as database, database:
        for table in (*_TOUR_TABLES, _EDIT_TABLE):
            database.execute(table)
        for encoder, observations in toured.items():
            _insert(database, encoder, observations, on_tour=True)
        database.execute("INSERT OR REPLACE INTO edits VALUES (?, ?)", (building, edit_id))


def has_edit(state: Path, edit_id: str) -> bool:
    """Return whether an edit was committed. Only each building's last one is known."""
    if not (state / _FILE).exists():
        return False
    with _connected(state / _FILE) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'edits'").fetchone():
            return False
        return bool(database.execute("SELECT 1 FROM edits WHERE id = ?", [edit_id]).fetchone())


def count_places(state: Path) -> dict[str, int]:
    """Return the number of stored places in each building."""
    if not (state / _FILE).exists():
        return {}
    with _connected(state / _FILE) as database:
        query = "SELECT building, count(DISTINCT place) FROM places GROUP BY building"
        return dict(database.execute(query))


def encoders_of(state: Path, building: str) -> list[str]:
    """Return the kinds of view features with which a building's places are stored."""
    if not (state / _FILE).exists():
        return []
    with _connected(state / _FILE) as database:
        query = "SELECT DISTINCT encoder FROM places WHERE building = ? ORDER BY encoder"
        return [encoder for [encoder] in database.execute(query, [building])]


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=30)) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            files.check_format(path, version, FORMAT_VERSION)
            if not version:
                database.executescript(_SCHEMA)
            yield database
    except (sqlite3.Error, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be used ({error}). {_remedy(error)}") from error


def _remedy(error: Exception) -> str:
    if isinstance(error, sqlite3.OperationalError):  # the file itself is sound
        return "Check that the disk has room and can be written."
    return "Check the disk; or remove the file, and the places are learnt again."


def _insert(
    database: sqlite3.Connection, encoder: str, observations: Sequence[Observation], on_tour: bool
) -> None:
    for seen in observations:
        if seen.between_places:
            continue
        key = encoder, seen.building, seen.place
        database.execute(_REMEMBER, (*key, *_encode(seen)))
        database.execute("DELETE FROM stale WHERE encoder = ? AND building = ? AND place = ?", key)
        if on_tour:
            database.execute(_COUNT_LOOK, (encoder, seen.building))


def _encode(seen: Observation) -> tuple[str, bytes]:
    assert seen.views is not None, "a step's observation has view features"
    record = {
        "frame": seen.frame,
        "position": seen.pose.position,
        "candidates": [(each.place, each.position) for each in seen.candidates],
        "encoder": seen.views.encoder,
        "captions": seen.views.captions,
        "objects": [(o.id, o.heading, o.elevation, o.box, o.label) for o in seen.objects],
    }
    vectors = {
        "views": seen.views.vectors,
        "embeddings": seen.views.embeddings,
        **{f"object {o.id}": o.vector for o in seen.objects},
    }
    arrays = {name: array.copy() for name, array in vectors.items() if array is not None}
    return json.dumps(record), safetensors.numpy.save(arrays) if arrays else b""


def _decode(building: str, place: str, text: str, vectors: bytes) -> Observation:
    record, arrays = json.loads(text), safetensors.numpy.load(vectors) if vectors else {}
    return Observation(
        building,
        place,
        Pose(tuple(record["position"])),
        tuple(Candidate(name, tuple(position)) for name, position in record["candidates"]),
        ViewFeatures(
            record["encoder"],
            arrays.get("views"),
            tuple(record["captions"]),
            arrays.get("embeddings"),
        ),
        frame=record["frame"],
        objects=tuple(
            SeenObject(name, heading, elevation, tuple(box), label, arrays.get(f"object {name}"))
            for name, heading, elevation, box, label in record["objects"]
        ),
    )
