"""Recognising a building's rooms, to label its map."""

import numpy as np

from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.sightings.index import SightingIndex, vectors_of
from vln_tta_ros.memory.sightings.phrases import Phrases
from vln_tta_ros.memory.sightings.rivals import ROOMS
from vln_tta_ros.perception.encoders.siglip.windows import WHOLE

_SURE = 0.5
_RADIUS = 2.0
_SAME_ROOM_METRES = 5.0
_LEAST_SHOTS = 3
_MAX_ROOMS = 100
_UNNAMED = ("empty room", "hallway")


def recognise_rooms(index: SightingIndex, phrases: Phrases) -> list[PlaceMatch]:
    """Return a point in each room that several shots agree on, with its kind as the name."""
    shots = [shot for shot in index.shots.values() if WHOLE in shot.windows["window"][:1]]
    if not shots:
        return []
    windows = np.concatenate([shot.windows[:1] for shot in shots])
    shares = phrases.room_shares(vectors_of(windows))
    # Towards what a shot faces, which may be the next room.
    points = np.array(
        [shot.pose[:2, 3] + 0.7 * shot.pose[:2, 0] * shot.windows["metres"][0] for shot in shots]
    )
    is_sure = (shares.max(1) >= _SURE) & ~np.isin(np.array(ROOMS)[shares.argmax(1)], _UNNAMED)
    points, kinds, sureness = points[is_sure], shares.argmax(1)[is_sure], shares.max(1)[is_sure]
    rooms: list[PlaceMatch] = []
    is_left = np.ones(len(points), bool)
    for seed in np.argsort(-sureness).tolist():
        gaps = np.linalg.norm(points - points[seed], axis=1)
        agrees = (gaps < _RADIUS) & (kinds == kinds[seed])
        is_clear = agrees.sum() >= max(_LEAST_SHOTS, _SURE * (gaps < _RADIUS).sum())
        if is_left[seed] and is_clear and len(rooms) < _MAX_ROOMS:
            x, y = points[agrees].mean(0).tolist()
            rooms.append(
                PlaceMatch("", x, y, 0.0, float(sureness[agrees].mean()), ROOMS[kinds[seed]])
            )
            is_left &= (gaps >= _RADIUS) & ((gaps >= _SAME_ROOM_METRES) | (kinds != kinds[seed]))
    return rooms
