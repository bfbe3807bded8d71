"""Recognising a building's rooms, to label its map."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.sightings.index import SightingIndex, vectors_of
from vln_tta_ros.memory.sightings.phrases import Floats, Phrases
from vln_tta_ros.memory.sightings.rivals import ROOMS

_REACH = 0.7  # how far a shot counts towards what it faces, which may be the next room
_RADIUS = 1.6
_SAME_ROOM_METRES = 5.0
_LEAST_VOTES = 0.7
_LEAST_SHARE = 0.4  # of the votes for all kinds
_FAINT_VOTE = 0.08
_MAX_ROOMS = 100
_UNNAMED = "hallway"


def overviews(
    index: SightingIndex, judge: Callable[[Floats], Sequence[Floats]]
) -> list[NDArray[Any]]:
    """Return where each shot counts for a room, its id, and what `judge` makes of its vector."""
    ids, poses = index.poses
    order = np.argsort(ids)
    parts = []
    for windows, ends, shots in index.widest_windows():
        eyes = poses[order[np.searchsorted(ids, shots, sorter=order)], :2]
        parts.append((eyes + _REACH * (ends[:, :2] - eyes), shots, *judge(vectors_of(windows))))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def recognise_rooms(index: SightingIndex, phrases: Phrases) -> list[PlaceMatch]:
    """Return a point in each room that several shots agree on, with its kind as the name."""
    if not index.has_windows:
        return []
    points, _, shares = overviews(index, lambda vectors: [phrases.room_shares(vectors)])
    # A shot of a bare wall votes for no room, and a narrow one is seldom sure by itself.
    is_voter = shares.max(1) >= _FAINT_VOTE
    points, shares = points[is_voter], shares[is_voter]
    neighbours = KDTree(points).query_ball_point(points, _RADIUS)
    votes = np.reshape([shares[near].sum(0) for near in neighbours], shares.shape)
    kinds, most = votes.argmax(1), votes.max(1)
    is_left = (most >= _LEAST_VOTES) & (most >= _LEAST_SHARE * votes.sum(1))
    is_left &= kinds != ROOMS.index(_UNNAMED)
    rooms: list[PlaceMatch] = []
    for seed in np.argsort(-most).tolist():
        if is_left[seed] and len(rooms) < _MAX_ROOMS:
            near, kind = neighbours[seed], kinds[seed]
            x, y = np.average(points[near], 0, shares[near, kind]).tolist()
            rooms.append(
                PlaceMatch("", x, y, 0.0, float(most[seed] / votes[seed].sum()), ROOMS[kind])
            )
            gaps = np.linalg.norm(points - points[seed], axis=1)
            is_left &= (gaps >= _RADIUS) & ((gaps >= _SAME_ROOM_METRES) | (kinds != kind))
    return rooms
