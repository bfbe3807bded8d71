"""Gathering the windows that fit a phrase into spots, each with the evidence of several looks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.memory.sightings.floor import Numbers, is_in_sight
from vln_tta_ros.memory.sightings.index import Scored, SightingIndex
from vln_tta_ros.memory.sightings.phrases import Floats, Phrase
from vln_tta_ros.memory.sightings.shots import Shot
from vln_tta_ros.perception.encoders.siglip.windows import NEIGHBOURS, WINDOWS

NOTHING = -8.0
"""The score of a look in which no window fits."""
APART = 1.3
"""Metres from one spot to the next."""
_THING_RADIUS, _ROOM_RADIUS = 0.5, 0.9
_WIDER = 1.8
_MISPLACED_METRES = 3.0
_LOOKS = 3
_SEEDS = 30
_MAX_SPOTS = 12
_CLEAR_METRES, _NATS_A_METRE = 2.5, 0.5  # a far window is less sure, and less well placed
_SPREAD_NATS = 1.5
_UNTESTED_NATS = 3.0  # below the best look, for each that is missing because none was taken
_VIEW_METRES = 4.0
_SEEN_SCORE, _CLEAR_SCORE, _DENYING_SCORE = -2.0, 1.0, -5.0
_GONE_NATS = 3.0
_ALIKE_RADIANS, _ALIKE_RATIO = math.radians(30), 1.35


@dataclass(frozen=True, eq=False)
class Spot:
    """A point of the map where a thing may be."""

    point: Numbers
    score: float
    """The mean log-odds of the best looks."""
    shot: Shot
    window: int
    """The shot that shows it best, and its window."""
    seen_at: float
    last_look: int
    """Of the newest shot that shows it."""


class Evidence:
    """What a building's shots say of one phrase."""

    def __init__(self, index: SightingIndex, phrase: Phrase, found: Scored, floor: Floor | None):
        self._index = index
        self._floor = floor
        self._radius = _ROOM_RADIUS if phrase.is_room else _THING_RADIUS
        self._found = found
        self._scores = _peaked(found) - _NATS_A_METRE * (found.metres - _CLEAR_METRES).clip(0)
        shots = [index.shots[shot] for shot in found.shots.tolist()]
        self._looks = np.array([shot.look for shot in shots])
        summaries = np.array([shot.summary for shot in shots])
        self._eyes = summaries[:, :2]
        self._widths = summaries[:, 4] * WINDOWS[found.windows, 2]

    def spots(self) -> list[Spot]:
        """Return the spots, best first."""
        points = self._found.points[:, :2]
        is_left = np.ones(len(points), bool)
        spots: list[Spot] = []
        while len(spots) < _MAX_SPOTS and self._scores[is_left].max(initial=NOTHING) > NOTHING:
            left = np.flatnonzero(is_left)
            peak = points[left[self._scores[left].argmax()]]
            around = left[np.linalg.norm(points[left] - peak, axis=1) < APART]
            seeds = around[self._scores[around].argsort()[-_SEEDS:]]
            groups = np.linalg.norm(points[seeds, None] - points, axis=2) < self._radius
            best = max(groups & is_left, key=lambda group: sum(self._best_looks(group, NOTHING)))
            spots.append(self._spot(best, is_left))
            if spots[-1].score > _SEEN_SCORE:
                is_left &= ~self._showing(spots[-1].point)
            is_left &= ~best & (np.linalg.norm(points - spots[-1].point[:2], axis=1) >= APART)
        return sorted(spots, key=lambda spot: -spot.score)

    def score_near(self, point: Numbers, metres: float) -> float:
        """Return the score of its being near a point. Beyond these metres, that fades."""
        points = self._found.points
        gaps = np.linalg.norm(points[:, :2] - point[:2], axis=1)
        near = np.flatnonzero(gaps < metres + 2)
        is_joined = np.ones(len(near), bool)
        if self._floor is not None:  # two things on the two sides of a wall are not by each other
            is_joined = is_in_sight(self._floor, self._eyes[near], point, 0.4)
        scores = np.full(len(points), NOTHING)
        scores[near] = self._scores[near] - 3 * (gaps[near] - metres).clip(0) - 3 * ~is_joined
        return float(np.mean(_best_of_each(scores, self._looks, NOTHING)))

    def _best_looks(self, group: NDArray[np.bool_], missing: float) -> list[float]:
        return _best_of_each(self._scores[group], self._looks[group], missing)

    def _showing(self, point: Numbers) -> NDArray[np.bool_]:
        """Return which windows have a point in them. They are no evidence for another spot."""
        (x, y), (own_x, own_y) = (
            (to[..., :2] - self._eyes).T for to in (point, self._found.points)
        )
        turns = np.abs(wrap(np.arctan2(y, x) - np.arctan2(own_y, own_x)))
        is_about_as_far = np.abs(np.hypot(x, y) - np.hypot(own_x, own_y)) < _MISPLACED_METRES
        return np.asarray(is_about_as_far & (turns <= 0.6 * self._widths))

    def _spot(self, group: NDArray[np.bool_], is_left: NDArray[np.bool_]) -> Spot:
        found, scores = self._found, self._scores[group]
        weights = np.exp((scores - scores.max()) / _SPREAD_NATS)
        point = weights @ found.points[group] / weights.sum()
        best = np.flatnonzero(group)[scores.argmax()]
        shows = found.shots[group][scores >= min(_SEEN_SCORE, scores.max())]
        showing = [self._index.shots[shot] for shot in set(shows.tolist())]
        looks = set(self._looks[group].tolist())
        blind = [shot for shot in self._facing(point) if shot.look not in looks]
        missing = NOTHING if blind else min(float(scores.max()), 0.0) - _UNTESTED_NATS
        # The looks at a large thing fall on different parts of it.
        wider = np.linalg.norm(found.points[:, :2] - point[:2], axis=1) < _WIDER * self._radius
        score = float(
            np.mean([self._best_looks(own, missing) for own in (group, group | (wider & is_left))])
        )
        newest = max(showing, key=lambda shot: shot.look)
        clear = set(found.shots[group][scores >= _CLEAR_SCORE].tolist())
        score -= _GONE_NATS * self._denials(point, [s for s in showing if s.id in clear], newest)
        shot = self._index.shots[int(found.shots[best])]
        return Spot(point, score, shot, int(found.windows[best]), newest.seen_at, newest.look)

    def _denials(self, point: Numbers, showing: list[Shot], newest: Shot) -> int:
        """Count the later looks that saw nothing there, from where it showed clearly before."""
        is_near = np.linalg.norm(self._found.points[:, :2] - point[:2], axis=1) < APART
        half_seen = set(self._looks[is_near & (self._found.scores > _DENYING_SCORE)].tolist())
        # An imported recording has later looks, and may still be older.
        later = [
            s for s in self._facing(point) if s.look > newest.look and s.seen_at >= newest.seen_at
        ]
        later = [shot for shot in later if shot.look not in half_seen]
        return len({s.look for s in later if any(_is_alike(s, old, point) for old in showing)})

    def _facing(self, point: Numbers) -> list[Shot]:
        """Return the shots that have a point near their middle, and in sight."""
        ids, poses = self._index.poses
        x, y = (point[:2] - poses[:, :2]).T
        turns = np.abs(wrap(np.arctan2(y, x) - poses[:, 3]))
        faces = (np.hypot(x, y) < _VIEW_METRES) & (turns < 0.4 * poses[:, 4])
        if self._floor is not None:
            faces[faces] = is_in_sight(self._floor, poses[faces], point, 0.3)
        return [self._index.shots[shot] for shot in ids[faces].tolist()]


def _peaked(found: Scored) -> Floats:
    """Lower each window that a neighbour beats, as it holds only the thing's edge."""
    _, rows = np.unique(found.shots, return_inverse=True)
    table = np.full((rows.max() + 1, len(WINDOWS)), -np.inf, np.float32)
    table[rows, found.windows] = found.scores
    best_around = np.where(NEIGHBOURS[found.windows], table[rows], -np.inf).max(1)
    return np.asarray(2 * found.scores - best_around, np.float32)


def _best_of_each(
    scores: NDArray[np.floating], looks: NDArray[np.int64], missing: float
) -> list[float]:
    """Return the best scores of a few different looks."""
    order = np.argsort(-scores)
    firsts = np.sort(np.unique(looks[order], return_index=True)[1])[:_LOOKS]
    best = np.maximum(scores[order][firsts], NOTHING).tolist()
    return [*best, *[missing] * (_LOOKS - len(best))]


def _is_alike(one: Shot, other: Shot, point: Numbers) -> bool:
    """Return whether two shots see a point from about the same side and distance."""
    (x, y), (other_x, other_y) = (shot.eye[:2] - point[:2] for shot in (one, other))
    turn = wrap(math.atan2(y, x) - math.atan2(other_y, other_x))
    near, far = sorted([math.hypot(x, y), math.hypot(other_x, other_y)])
    return abs(turn) <= _ALIKE_RADIANS and far <= _ALIKE_RATIO * near
