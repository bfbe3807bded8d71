"""Finding a room: the shots of one stretch of floor are pooled, as no one picture shows it all."""

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.key_frame import Floor
from vln_tta_ros.memory.sightings.floor import Numbers, is_in_sight
from vln_tta_ros.memory.sightings.index import SightingIndex
from vln_tta_ros.memory.sightings.phrases import RoomPhrase, pooled_score, support
from vln_tta_ros.memory.sightings.rooms import overviews
from vln_tta_ros.memory.sightings.spots import Spot

_RADIUS = 2.0
_SPARE_METRES, _THING_METRES = 0.2, 0.4  # by which a point may lie within an outline
_SEEDS = 120
_MAX_SPOTS = 6
_GAIN, _OFFSET = 1.5, 1.0


def as_a_spot(pooled: float) -> float:
    """Put a room's pooled score on the scale of a thing's, so that one calibration serves both."""
    return _GAIN * pooled + _OFFSET


class RoomEvidence:
    """What a building's shots say of one kind of room."""

    def __init__(self, index: SightingIndex, phrase: RoomPhrase, floor: Floor | None) -> None:
        self._index = index
        self._floor = floor
        self._points, self._shots, self._fits, self._weights = overviews(index, phrase.votes)
        self._shares = support(self._fits, self._weights)

    def spots(self) -> list[Spot]:
        """Return a point in each stretch of floor that fits, best first."""
        seeds = np.argsort(-self._shares)[:_SEEDS]
        groups = [self._around(self._points[seed], _SPARE_METRES, seed) for seed in seeds]
        is_taken = np.zeros(len(self._points), bool)
        spots: list[Spot] = []
        for index in np.argsort([-self._score(group) for group in groups]):
            if not is_taken[seeds[index]] and len(spots) < _MAX_SPOTS:
                spots.append(self._spot(groups[index]))
                is_taken[groups[index]] = True
        return spots

    def score_near(self, point: Numbers) -> float:
        """Return the score of a point's being in such a room."""
        return self._score(self._around(point[:2], _THING_METRES))

    def _around(self, point: Numbers, spare: float, own: int = -1) -> NDArray[np.intp]:
        """Return the shots that count near a point, with no wall between."""
        near = np.flatnonzero(np.hypot(*(self._points - point).T) < _RADIUS)
        if self._floor is None:
            return near
        is_joined = is_in_sight(self._floor, self._points[near], point, spare)
        return np.compress(is_joined | (near == own), near)

    def _score(self, group: NDArray[np.intp]) -> float:
        return as_a_spot(pooled_score(self._fits[group], self._weights[group]))

    def _spot(self, group: NDArray[np.intp]) -> Spot:
        shares = self._shares[group]
        centre = np.average(self._points[group], 0, shares + 1e-9)
        shots = [self._index.shots[each] for each in self._shots[group].tolist()]
        best = shots[int(shares.argmax())]
        seen_at, last_look = max((shot.seen_at, shot.look) for shot in shots)
        point = np.array([*centre, best.eye[2]])
        window = int(best.windows["window"][0])
        return Spot(point, self._score(group), best, window, seen_at, last_look)
