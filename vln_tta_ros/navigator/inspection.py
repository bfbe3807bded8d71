"""Checking one candidate on arrival: where the robot stands to look, and what it concludes."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from vln_tta_ros.core.errors import InputError, SensorError, describe_error
from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.language.sought import names_a_room
from vln_tta_ros.memory.sightings.arrival import CloseLook, log_odds_on_arrival
from vln_tta_ros.memory.sightings.close_looks import keep_close_look
from vln_tta_ros.memory.sightings.floor import Numbers, other_side
from vln_tta_ros.memory.sightings.search import Candidate, calibrated
from vln_tta_ros.memory.sightings.spots import APART
from vln_tta_ros.navigator.matches import STAND_METRES
from vln_tta_ros.navigator.task import TaskContext

Go = Callable[[Numbers, Numbers, float], bool]
"""Stands so many metres from a point, on the side of another, and returns whether it could."""

SURE = 0.6
"""The least probability after the look, for which the robot says that it has arrived."""
_IN_DOUBT = logit(0.15), logit(0.85)
_PANORAMA_METRES, _NARROW_METRES = (1.3, 3.2), (1.3, 4.2)
_SECOND_LOOK_METRES = 2.0
_CLEAR_SCORE = -1.0
_log = logging.getLogger(__name__)


class Seen(NamedTuple):
    """What an inspection has shown."""

    point: Numbers
    log_odds: float
    picture: Pixels


class Inspection:
    """Drives to where a candidate shows best, and looks at it."""

    def __init__(self, context: TaskContext, noun: str, candidate: Candidate, go: Go) -> None:
        assert context.finder.sight, "a goal by sight has one"
        self._session = context.session
        self._sight = context.finder.sight
        self._noun = noun
        self._spot = candidate.spot
        self._taught = candidate.confirmed
        # An earlier look is no second witness, so this is the frozen branch's score.
        self._remembered = calibrated(candidate.spot.score)
        self._go = go
        self._is_narrow = self._session.here.panorama is None

    def run(self) -> Seen | None:
        """Return what the robot has seen, or None if it cannot get there."""
        return self._of_a_room() if names_a_room(self._noun) else self._of_a_thing()

    def _of_a_room(self) -> Seen | None:
        """Look from its middle. A narrow camera needs the view that has shown the room best."""
        spot, shot = self._spot, self._spot.shot
        point, metres = spot.point, STAND_METRES
        if self._is_narrow:
            point = shot.points[0]
            metres = self._viewing_distance(point)
        if not self._go(point, shot.eye, metres):
            return None
        look = self._sight.look_round(self._frames(), self._noun)
        self._session.remember()
        log_odds = look.log_odds(self._remembered, self._taught)
        return Seen(spot.point, log_odds, look.best_part.pixels)

    def _of_a_thing(self) -> Seen | None:
        spot = self._spot
        if not self._go(spot.point, spot.shot.eye, self._viewing_distance(spot.point)):
            return None
        look = self._look(spot.point)
        self._session.remember()
        if look.twin and look.score >= _CLEAR_SCORE:
            look = self._told_apart(look, look.twin)
        self._learn(look)
        seen = self._judged([look])
        if look.frame.is_panorama:
            return self._checked_near_by(seen) if seen.log_odds >= logit(SURE) else seen
        is_in_doubt = _IN_DOUBT[0] <= seen.log_odds <= _IN_DOUBT[1]
        if is_in_doubt and self._step_aside(look.point):
            return self._judged([look, self._look(look.point)])
        return seen

    def _told_apart(self, *twins: CloseLook) -> CloseLook:
        """Choose between two spots on one line of sight, by a look at the nearer from the side."""
        nearer, farther = sorted(twins, key=lambda each: math.dist(each.point[:2], self._robot))
        if not self._step_aside(nearer.point):
            return min(twins, key=lambda each: math.dist(each.point, self._spot.point))
        aside = self._look(nearer.point)
        is_at_nearer = any(
            each.score >= _CLEAR_SCORE and math.dist(each.point[:2], nearer.point[:2]) < APART
            for each in filter(None, [aside, aside.twin])
        )
        return nearer if is_at_nearer else farther

    def _checked_near_by(self, seen: Seen) -> Seen | None:
        """Look from arm's length. That shows too little to tell what it is, but tells where."""
        if not self._go(seen.point, self._robot, STAND_METRES):
            return None
        near = self._look(seen.point)
        if near.is_off_centre and self._step_aside(near.point):  # it may lie far behind the point
            near = self._look(near.point)
            self._session.remember()
        is_elsewhere = math.dist(near.point[:2], seen.point[:2]) >= APART
        if is_elsewhere and near.score >= _CLEAR_SCORE:
            return Seen(near.point, seen.log_odds, near.picture)
        return seen._replace(log_odds=0.0) if near.is_blank else seen

    def _step_aside(self, point: Numbers) -> bool:
        """Drive to where a point shows from another side, and return whether that was possible."""
        floor = self._session.floor
        side = other_side(floor, point, self._robot, _SECOND_LOOK_METRES) if floor else None
        return side is not None and self._go(point, side, _SECOND_LOOK_METRES)

    def _judged(self, looks: Sequence[CloseLook]) -> Seen:
        best = max(looks, key=lambda look: look.score)
        score = float(np.mean([look.score for look in looks]))
        is_panorama = best.frame.is_panorama
        log_odds = log_odds_on_arrival(score, self._remembered, is_panorama, self._taught)
        return Seen(best.point, log_odds, best.picture)

    def _viewing_distance(self, point: Numbers) -> float:
        limits = _NARROW_METRES if self._is_narrow else _PANORAMA_METRES
        return float(np.clip(math.dist(self._spot.shot.eye[:2], point[:2]), *limits))

    @property
    def _robot(self) -> Numbers:
        return np.array(self._session.here.pose.position[:2])

    def _frames(self) -> Sequence[KeyFrame]:
        if not self._session.here.key_frames:
            raise SensorError("The body has sent no picture, so the robot cannot check the thing.")
        return self._session.here.key_frames

    def _look(self, point: Numbers) -> CloseLook:
        return self._sight.look_closely(self._frames(), point, self._noun)

    def _learn(self, look: CloseLook) -> None:
        try:
            with self._sight.reading(self._session.here.building) as sightings:
                if sightings.adapts:
                    keep_close_look(sightings, look)
        except (InputError, OSError) as error:
            _log.warning("The look is not kept. %s", describe_error(error))
