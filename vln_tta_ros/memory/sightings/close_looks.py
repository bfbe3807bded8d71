"""The finder's adapting branch: the looks on arrival label the far views of their spots.

A look is kept as vectors, so it can be replayed for any later phrase. That tells what the robot
would see if it drove there again.
"""

import base64
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.memory.sightings.arrival import CloseLook, close_score, log_odds_on_arrival
from vln_tta_ros.memory.sightings.building_sightings import BuildingSightings
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.index import vectors_of
from vln_tta_ros.memory.sightings.phrases import Floats, Phrase, RoomPhrase
from vln_tta_ros.memory.sightings.shots import packed, window_type
from vln_tta_ros.memory.sightings.spots import Spot
from vln_tta_ros.memory.sightings.store import Note, SightingStore
from vln_tta_ros.perception.encoders.siglip.windows import WHOLE

KIND = "close look"
MOST_NATS = 2.5
"""The most by which it changes a spot's log-odds, since someone may have stood in the way."""
_REPLACED_METRES, _LABELLED_METRES = 0.25, 0.75
_REPLAY_NATS = 0.5  # a replayed look promises a little more than a new drive then shows
_CLOSE_WINDOWS = 16  # of each crop
_FAR_WINDOWS, _FAR_METRES = 96, 1.0
_COME_NATS, _GONE_NATS = 2.5, 4.0  # by which the far views may have changed since a look


class _Label(NamedTuple):
    close: Floats
    """Of [crops, windows, width]. A crop's first window is all of it."""
    far: Floats
    """What the memory held of the spot at that time."""
    is_panorama: bool
    seen_at: float
    """When the newest picture in the memory had been taken, if that was stored."""


def keep_close_look(sightings: BuildingSightings, look: CloseLook) -> None:
    """Store a look, in place of earlier ones at the same point."""
    plainness = sightings.phrases.baselines(look.vectors)[1]
    plainness[:, WHOLE] = -math.inf
    kept = plainness.argsort(axis=1)[:, :_CLOSE_WINDOWS]
    far = sightings.index.windows_near(look.point, _FAR_METRES)[:_FAR_WINDOWS]
    if not len(far):
        return
    record = {
        "model": sightings.phrases.model,
        "is_panorama": look.frame.is_panorama,
        "seen_at": max(shot.seen_at for shot in sightings.index.shots.values()),
        "close": [_encode(crop[own]) for crop, own in zip(look.vectors, kept, strict=True)],
        "far": _encode(vectors_of(far)),
    }
    x, y = sightings.building.anchor().inverse().point(*look.point[:2].tolist())
    replaced = CloseLooks(sightings).names_near(look.point, _REPLACED_METRES)
    sightings.store.remove_notes(KIND, replaced)
    sightings.store.add_note(KIND, Note(f"{x:.3f} {y:.3f}", record))


def count_close_looks(store: SightingStore) -> int:
    """Return the number of looks that are kept."""
    return len(store.note_names(KIND))


class CloseLooks:
    """A building's kept looks, for one search."""

    def __init__(self, sightings: BuildingSightings) -> None:
        self._sightings = sightings
        anchor = sightings.building.anchor()
        names = sightings.with_repair(lambda: sightings.store.note_names(KIND))
        self._points: dict[str, Point] = {}
        for name in names:
            with suppress(TypeError, ValueError):  # a damaged one is left out
                self._points[name] = anchor.point(*map(float, str(name).split()))

    def names_near(self, point: Numbers, metres: float) -> list[str]:
        """Return the names of the looks at a point."""
        return [name for name, at in self._points.items() if math.dist(at, point[:2]) <= metres]

    def adapted(self, spot: Spot, phrase: Phrase, frozen: float) -> float:
        """Return a spot's log-odds, as the looks at it correct the `frozen` ones."""
        if isinstance(phrase, RoomPhrase):  # a crop of one thing says little about its room
            return frozen
        windows = spot.shot.windows
        now = phrase.score(vectors_of(windows[windows["window"] == spot.window])).max()
        verdicts = []
        for label in self._labels(spot.point):
            # Only a later picture can show that something has come or gone.
            is_older = spot.shot.seen_at <= label.seen_at
            if is_older or -_GONE_NATS <= now - phrase.score(label.far).max() <= _COME_NATS:
                scores = phrase.score(label.close)
                score = close_score(scores[:, 0], scores.max(1))
                verdicts.append(log_odds_on_arrival(score, frozen, label.is_panorama))
        if not verdicts:
            return frozen
        # A look that was aimed a little aside may have missed the thing, so the best one counts.
        return frozen + float(np.clip(max(verdicts) - _REPLAY_NATS - frozen, -MOST_NATS, MOST_NATS))

    def _labels(self, point: Numbers) -> Iterator[_Label]:
        store, phrases = self._sightings.store, self._sightings.phrases
        for name in self.names_near(point, _LABELLED_METRES):
            try:
                note = store.note(KIND, name)
                if note is None or note.record["model"] != phrases.model:
                    continue
                close = np.stack([_decode(each, phrases.width) for each in note.record["close"]])
                far = _decode(note.record["far"], phrases.width)
                seen_at = float(note.record.get("seen_at", -math.inf))
                label = _Label(close, far, note.record["is_panorama"], seen_at)
            except (CorruptFileError, KeyError, TypeError, ValueError):
                continue  # the next look there replaces it
            yield label


def _encode(vectors: Floats) -> str:
    unused = np.zeros(len(vectors), np.float32)
    windows = packed(unused.astype(np.intp), unused.astype(float), unused, vectors)
    return base64.b64encode(windows.tobytes()).decode()


def _decode(text: str, width: int) -> Floats:
    vectors = vectors_of(np.frombuffer(base64.b64decode(text), window_type(width)))
    if not np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.1):
        raise ValueError("a vector is damaged")
    return vectors
