"""The compact policy's inputs: geometry as numbers, and captions as bags of words."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.geometry import VIEW_COLUMNS
from vln_tta_ros.policies.tokenizer import content_words

T = TypeVar("T")
_COUNTED_MOVES = 9
ACTION_GEOMETRY = 16
PROGRESS = _COUNTED_MOVES + 6


def _cached_per_situation(compute: Callable[[Situation], T]) -> Callable[[Situation], T]:
    """Cache a result while its situation exists. Both branches and every epoch need it."""
    known: WeakKeyDictionary[Situation, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(situation: Situation) -> T:
        if (found := known.get(situation)) is None:
            found = known[situation] = compute(situation)
        return found

    return remembered


@_cached_per_situation
def action_geometry(situation: Situation) -> NDArray[np.float32]:
    """Return [candidates + 1, 16], with STOP last. Lengths are scaled to about 1."""
    here, trail = situation.observation, situation.trail
    first = trail[0].pose if trail else here.pose
    visits = [earlier.place for earlier in trail]
    sightings = [candidate.place for earlier in trail for candidate in earlier.candidates]
    from_start = math.dist(first.position, here.pose.position)
    rows: list[Sequence[float]] = []
    for candidate, (heading, elevation, distance) in zip(
        here.candidates, here.bearings, strict=True
    ):
        turn, total_turn = heading - here.pose.heading, heading - first.heading
        to_trail = min(
            (math.dist(earlier.pose.position, candidate.position) for earlier in trail),
            default=distance,
        )
        rows.append(
            (
                0.0,
                *(math.sin(turn), math.cos(turn), math.sin(2 * turn), math.cos(2 * turn)),
                *(math.sin(total_turn), math.cos(total_turn)),
                3 * math.sin(elevation),
                abs(candidate.position[2] - here.pose.position[2]),
                min(distance, 8.0) / 2 - 1,
                (math.dist(first.position, candidate.position) - from_start) / 2,
                min(to_trail, 8.0) / 2 - 1,
                min(visits.count(candidate.place), 3),
                [candidate.place] == visits[-1:],
                candidate.place in sightings,
                min(sightings.count(candidate.place), 4) / 2,
            )
        )
    rows.append((1.0,) + (0.0,) * (ACTION_GEOMETRY - 1))
    return np.array(rows, np.float32)


@_cached_per_situation
def action_sectors(situation: Situation) -> NDArray[np.int64]:
    """The column of views that each candidate lies in; for STOP, one past the last."""
    columns = [view % VIEW_COLUMNS for view in situation.observation.candidate_views]
    return np.array([*columns, VIEW_COLUMNS], np.int64)


@_cached_per_situation
def progress(situation: Situation) -> list[float]:
    """Return 15 numbers that describe the episode so far: its moves and distances."""
    here, trail = situation.observation, situation.trail
    positions = [each.pose.position for each in (*trail, here)]
    moves = min(len(trail), _COUNTED_MOVES - 1)
    return [
        *(float(moves == count) for count in range(_COUNTED_MOVES)),
        min(math.dist(positions[0], positions[-1]), 30.0) / 5 - 1,
        min(sum(map(math.dist, positions, positions[1:])), 30.0) / 5 - 1,
        (positions[-1][2] - positions[0][2]) / 2,
        positions[-1][2] - positions[-2][2] if trail else 0.0,
        min(len(here.candidates), 12) / 4 - 1,
        float(any(earlier.place == here.place for earlier in trail)),
    ]


def sector_words(
    captions: Sequence[str], ids: Mapping[str, int]
) -> tuple[NDArray[np.int64], NDArray[np.float32], NDArray[np.int64]]:
    """A bag for each column of three views: word ids, their weights, and each bag's size."""
    bags = [
        Counter(
            ids[word]
            for word in content_words(" ".join(captions[column::VIEW_COLUMNS]))
            if word in ids
        )
        for column in range(VIEW_COLUMNS)
    ]
    return (
        np.array([word for bag in bags for word in bag], np.int64),
        np.array([math.sqrt(n / bag.total()) for bag in bags for n in bag.values()], np.float32),
        np.array([len(bag) for bag in bags], np.int64),
    )
