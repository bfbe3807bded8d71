"""The record of a search: what matched, what else came close, and what the arrival saw."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from vln_tta_ros.core.matches import PlaceMatch, Sighting
from vln_tta_ros.memory.sightings.files import sightings_files
from vln_tta_ros.memory.sightings.store import Note, SightingStore

_KIND = "errand"


class Record(NamedTuple):
    """The evidence of one errand. Its positions are those of the map at that time."""

    matches: Sequence[PlaceMatch]
    picture: bytes
    """Of the last arrival."""


def write_record(store: SightingStore, episode_id: str, record: Record) -> None:
    """Store the evidence of an episode."""
    rows, pictures = [], [record.picture]
    for match in record.matches:
        assert match.sighting is not None, "a search by sight gives sightings"
        pictures.append(match.sighting.picture)
        seen = {"position": match.sighting.position, "seen_at": match.sighting.seen_at}
        rows.append(asdict(replace(match, sighting=None)) | {"sighting": seen})
    store.add_note(_KIND, Note(episode_id, rows, pictures))


def read_record(state: Path, episode_id: str) -> Record | None:
    """Return the evidence of an episode, if it searched by sight and is not too old."""
    for path in sightings_files(state):
        if note := SightingStore(path).note(_KIND, episode_id):
            arrival, *pictures = note.pictures or [b""] * (1 + len(note.record))
            matches = []
            for row, picture in zip(note.record, pictures, strict=True):
                seen = row["sighting"]
                sighting = Sighting(tuple(seen["position"]), seen["seen_at"], picture)
                matches.append(PlaceMatch(**row | {"sighting": sighting}))
            return Record(matches, arrival)
    return None


def remove_records(state: Path, episode_ids: Collection[str]) -> None:
    """Remove the evidence of episodes, with its pictures."""
    for path in sightings_files(state):
        SightingStore(path).remove_notes(_KIND, episode_ids)
