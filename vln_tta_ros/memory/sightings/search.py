"""Searching a building's sightings by a phrase: where the thing may be, and how likely that is."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy.special import expit

from vln_tta_ros.language.sought import Sought, read_sought
from vln_tta_ros.memory.names import Names
from vln_tta_ros.memory.sightings.building_sightings import BuildingSightings
from vln_tta_ros.memory.sightings.close_looks import MOST_NATS, CloseLooks
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.lessons import CONFIRMED, MISSED, Lesson, lessons
from vln_tta_ros.memory.sightings.phrases import Phrase, RoomPhrase
from vln_tta_ros.memory.sightings.room_spots import RoomEvidence
from vln_tta_ros.memory.sightings.spots import Evidence, Spot

WORTH_A_LOOK = 0.2
"""The least probability for which the robot sets off."""
LIKELY = 0.7
_LOG_ODDS_A_NAT, _LOG_ODDS_AT_0 = 1.0, 1.2  # fitted as docs/finding.md says
_LEAST_FIT = 0.05  # of a landmark that is not seen there
_SURE_LANDMARK = 0.6
_CONFIRMED_LOG_ODDS, _MISSED_LOG_ODDS = 3.0, -4.0
_RULED_OUT_METRES, _RULED_OUT_ROOM_METRES, _LESSON_METRES = 1.8, 3.0, 1.3
_RIVAL_LOG_ODDS = 2.5  # a spot that is less likely than the best by more is seldom another one
_LOG_ODDS_A_METRE = 0.03


@dataclass(frozen=True, eq=False)
class Candidate:
    """A spot that may be what is sought."""

    spot: Spot
    log_odds: float
    """That the thing there is of the right kind."""
    fit: float
    """From 0 to 1: how well its surroundings fit the landmarks."""
    metres: float
    confirmed: float = 0.0
    """The part of the log-odds that an operator's verdict has given."""

    @property
    def probability(self) -> float:
        """That it is what is sought."""
        return float(expit(self.log_odds)) * min(self.fit / _SURE_LANDMARK, 1.0)


def calibrated(score: float) -> float:
    """Return the log-odds that a spot of this score holds the thing."""
    return _LOG_ODDS_A_NAT * score + _LOG_ODDS_AT_0


def search(
    sightings: BuildingSightings,
    sought: Sought,
    metres_to: Callable[[Numbers, Numbers], float] | None = None,
) -> list[Candidate]:
    """Return the candidates in the order in which to try them, the unlikely ones too.

    `metres_to` gives the length of the drive to a point that was seen from another.
    """
    if not sightings.index.has_windows:
        return []
    phrase = sightings.phrases[sought.noun]
    names = sightings.building.names()
    landmarks = [_landmark(sightings, names, noun) for noun in sought.landmarks]
    taught = _Taught(sightings, names, sought, phrase)
    close_looks = CloseLooks(sightings) if sightings.adapts else None
    candidates = []
    for spot in _evidence(sightings, phrase).spots():
        if taught.rules_out(spot.point):
            continue
        log_odds = calibrated(spot.score)
        if close_looks and expit(log_odds + MOST_NATS) >= WORTH_A_LOOK:
            log_odds = close_looks.adapted(spot, phrase, log_odds)
        confirmed = 0.0
        if taught.was_missed(spot):
            log_odds = min(log_odds, _MISSED_LOG_ODDS)
        elif taught.is_confirmed(spot):
            confirmed = _CONFIRMED_LOG_ODDS
        fit = math.prod((each(spot.point) for each in landmarks), start=1.0)
        metres = metres_to(spot.point, spot.shot.eye) if metres_to else 0.0
        candidates.append(Candidate(spot, log_odds + confirmed, fit, metres, confirmed))
    return _ordered(candidates, sought)


def is_ruled_out(sightings: BuildingSightings, sought: Sought, point: Numbers) -> bool:
    """Return whether an operator has said that what is sought is not at a point."""
    phrase = sightings.phrases[sought.noun]
    return _Taught(sightings, sightings.building.names(), sought, phrase).rules_out(point)


def equally_good(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the likely candidates that are about as good as the best, in their order."""
    likely = [each for each in candidates if each.probability >= LIKELY]
    best = max(map(_merit, likely), default=0.0)
    return [each for each in likely if _merit(each) >= best - _RIVAL_LOG_ODDS]


def _ordered(candidates: Sequence[Candidate], sought: Sought) -> list[Candidate]:
    ordered = sorted(candidates, key=lambda each: _LOG_ODDS_A_METRE * each.metres - _merit(each))
    if not sought.distance:
        return ordered
    first = sorted(equally_good(ordered), key=lambda each: -sought.distance * each.metres)
    return first + [each for each in ordered if each not in first]


def _merit(candidate: Candidate) -> float:
    """Rank as the probability does, but still tell two sure ones apart."""
    return candidate.log_odds + 4 * math.log(candidate.fit)


def _evidence(sightings: BuildingSightings, phrase: Phrase) -> Evidence | RoomEvidence:
    if isinstance(phrase, RoomPhrase):
        return RoomEvidence(sightings.index, phrase, sightings.floor)
    return Evidence(sightings.index, phrase, sightings.floor)


def _landmark(sightings: BuildingSightings, names: Names, noun: str) -> Callable[[Numbers], float]:
    """Return a function that gives the probability that a point is by a landmark, or in it."""
    if named := names.find(noun):
        return lambda point: max(
            float(expit(2 * (3.5 - math.dist(point[:2], (named.x, named.y))))), _LEAST_FIT
        )
    evidence = _evidence(sightings, sightings.phrases[noun])
    return lambda point: max(float(expit(calibrated(evidence.score_near(point)))), _LEAST_FIT)


class _Taught:
    """The lessons that bear on one search, whichever words they were given in."""

    def __init__(self, sightings: BuildingSightings, names: Names, sought: Sought, phrase: Phrase):
        self._phrases = sightings.phrases
        self._sought = sought
        self._phrase = phrase
        corrections = names.corrections.items()
        self._wrong = [Lesson(text, point) for text, points in corrections for point in points]
        self._confirmed = sightings.with_repair(lambda: lessons(sightings.building, CONFIRMED))
        self._missed = sightings.with_repair(lambda: lessons(sightings.building, MISSED))

    def rules_out(self, point: Numbers) -> bool:
        is_room = isinstance(self._phrase, RoomPhrase)
        metres = _RULED_OUT_ROOM_METRES if is_room else _RULED_OUT_METRES
        return self._any_applies(self._wrong, point, metres)

    def was_missed(self, spot: Spot) -> bool:
        not_seen_since = [each for each in self._missed if each.look >= spot.last_look]
        return self._any_applies(not_seen_since, spot.point, _LESSON_METRES / 2)

    def is_confirmed(self, spot: Spot) -> bool:
        return self._any_applies(self._confirmed, spot.point, _LESSON_METRES)

    def _any_applies(self, given: Sequence[Lesson], point: Numbers, metres: float) -> bool:
        near = [each for each in given if math.dist(each.point, point[:2]) <= metres]
        for other in (read_sought(each.phrase.lower()) for each in near):
            # "That is not the bin in the kitchen" does not say that it is no bin.
            is_no_narrower = not other.landmarks or other.landmarks == self._sought.landmarks
            if is_no_narrower and self._phrase.means_the_same(self._phrases[other.noun].vector):
                return True
        return False
