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
_RADIUS = 0.5
_BY_METRES = 1.2
_WIDER = 1.8
_MISPLACED_METRES = 3.0
_USUAL_SHARE = 0.45
_LOOKS = 3
_SEEDS = 30
_MAX_SPOTS = 12
_CLEAR_METRES, _NATS_A_METRE = 2.5, 0.5  # a far window is less sure, and less well placed
_SPREAD_NATS = 1.5
_UNTESTED_NATS = 3.0  # below the best look, for each that is missing because none was taken
_VIEW_METRES = 4.0
_SEEN_SCORE, _CLEAR_SCORE, _BLANK_SCORE = -2.0, 1.0, -5.0
_GONE_NATS = 3.0
_ALIKE_RADIANS, _ALIKE_RATIO = math.radians(30), 1.35


@dataclass(frozen=True, eq=False)
class Spot:
    """A point of the map where a thing may be."""

    point: Numbers
    score: float
    """A mean of log-odds, over the best looks and over all that have faced it."""
    shot: Shot
    window: int
    """The shot that shows it best, and its window."""
    seen_at: float
    last_look: int
    """Of the newest shot that shows it."""


class Evidence:
    """What a building's shots say of one thing."""

    def __init__(self, index: SightingIndex, phrase: Phrase, floor: Floor | None) -> None:
        self._index = index
        self._floor = floor
        self._found = found = index.score(phrase)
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
            groups = np.linalg.norm(points[seeds, None] - points, axis=2) < _RADIUS
            best = max(groups & is_left, key=lambda group: sum(self._best_looks(group, NOTHING)))
            spots.append(self._spot(best, is_left))
            if spots[-1].score > _SEEN_SCORE:
                is_left &= ~self._showing(spots[-1].point)
            is_left &= ~best & (np.linalg.norm(points - spots[-1].point[:2], axis=1) >= APART)
        return sorted(spots, key=lambda spot: -spot.score)

    def score_near(self, point: Numbers) -> float:
        """Return the score of its being by a point. That fades with the distance."""
        points = self._found.points
        gaps = np.linalg.norm(points[:, :2] - point[:2], axis=1)
        near = np.flatnonzero(gaps < _BY_METRES + 2)
        is_joined = np.ones(len(near), bool)
        if self._floor is not None:  # two things on the two sides of a wall are not by each other
            is_joined = is_in_sight(self._floor, self._eyes[near], point, 0.4)
        scores = np.full(len(points), NOTHING)
        scores[near] = self._scores[near] - 3 * (gaps[near] - _BY_METRES).clip(0) - 3 * ~is_joined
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
        gaps = np.linalg.norm(found.points[:, :2] - point[:2], axis=1)
        # The looks at a large thing fall on different parts of it.
        wider = group | (is_left & (gaps < _WIDER * _RADIUS))
        showing = self._shots(group & (self._scores >= min(_SEEN_SCORE, scores.max())))
        newest = max(showing, key=_when)
        witnesses, denials = self._witnesses(point, gaps, group, newest)

        is_untested = witnesses <= set(self._looks[group].tolist())
        missing = min(float(scores.max()), 0.0) - _UNTESTED_NATS if is_untested else NOTHING
        best = np.mean([self._best_looks(own, missing) for own in (group, wider)])
        # A thing that is placed on what it was seen behind shows only from one side.
        own = (found.scores[wider & (self._looks == look)] for look in witnesses)
        usual = np.mean([each.max(initial=NOTHING) for each in own] or [best])
        score = float((1 - _USUAL_SHARE) * best + _USUAL_SHARE * usual) - _GONE_NATS * denials

        index = np.flatnonzero(group)[scores.argmax()]
        shot = self._index.shots[int(found.shots[index])]
        return Spot(point, score, shot, int(found.windows[index]), newest.seen_at, newest.look)

    def _witnesses(
        self, point: Numbers, gaps: Numbers, group: NDArray[np.bool_], newest: Shot
    ) -> tuple[set[int], int]:
        """Return the looks that have faced a point, and how many say that its thing has gone.

        A look that saw nothing, from where another saw it clearly, shows that the spot has changed.
        """
        facing = self._facing(point)
        clear = self._shots(group & (self._scores >= _CLEAR_SCORE))
        half_seen = set(self._looks[(gaps < APART) & (self._found.scores > _BLANK_SCORE)].tolist())
        blank = [shot for shot in facing if shot.look not in half_seen]
        contrary = [shot for shot in blank if any(_is_alike(shot, each, point) for each in clear)]
        denials = {shot.look for shot in contrary if _when(shot) > _when(newest)}
        first = min(map(_when, clear), default=_when(newest))
        if any(_when(shot) < first for shot in contrary):  # it has come since
            facing = [shot for shot in facing if _when(shot) >= first]
        return {shot.look for shot in facing}, len(denials)

    def _shots(self, windows: NDArray[np.bool_]) -> list[Shot]:
        return [self._index.shots[shot] for shot in np.unique(self._found.shots[windows]).tolist()]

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


def _when(shot: Shot) -> tuple[float, int]:
    """Order shots in time. An imported recording has later looks, and may still be older."""
    return shot.seen_at, shot.look


def _is_alike(one: Shot, other: Shot, point: Numbers) -> bool:
    """Return whether two shots see a point from about the same side and distance."""
    (x, y), (other_x, other_y) = (shot.eye[:2] - point[:2] for shot in (one, other))
    turn = wrap(math.atan2(y, x) - math.atan2(other_y, other_x))
    near, far = sorted([math.hypot(x, y), math.hypot(other_x, other_y)])
    return abs(turn) <= _ALIKE_RADIANS and far <= _ALIKE_RATIO * near
