"""Finding a thing or a room by sight: search the sightings, drive there, and look."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.roadmap import Point
from vln_tta_ros.language.plan import Intent, Plan, Question, Topic
from vln_tta_ros.language.sought import read_sought
from vln_tta_ros.memory.sightings.evidence import Record, write_record
from vln_tta_ros.memory.sightings.floor import Numbers
from vln_tta_ros.memory.sightings.lessons import MISSED, Lesson, add_lesson
from vln_tta_ros.memory.sightings.search import (
    WORTH_A_LOOK,
    Candidate,
    equally_good,
    is_ruled_out,
    search,
)
from vln_tta_ros.memory.sightings.spots import APART
from vln_tta_ros.navigator.approach import approach
from vln_tta_ros.navigator.inspection import SURE, Inspection
from vln_tta_ros.navigator.matches import SHOWN, STAND_METRES, match_of
from vln_tta_ros.navigator.result import Result, doubt
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks import route
from vln_tta_ros.navigator.ways import DriveLengths
from vln_tta_ros.perception.camera.images import encode_jpeg

_UNSURE = 0.3  # the least probability after the look, for which the robot asks
_MISSED = 0.1  # below this, the spot is not tried again
_MAX_TRIES = 3
_WELL_SEEN = 0.75
_TWO_THINGS_METRES = 3.0  # nearer spots may be the two ends of one sofa
_NEAR_METRES = 1.15
_TOO_FAR_METRES = 1.7
_FACING = math.radians(15)
_log = logging.getLogger(__name__)


@dataclass
class _Visit:
    """A candidate that the robot has looked at."""

    candidate: Candidate
    point: Numbers
    probability: float
    picture: bytes


class Search:
    """One errand's search. The session's last look must be a glance."""

    def __init__(self, context: TaskContext) -> None:
        assert context.step.description and context.finder.sight, "a goal by sight has both"
        self._context = context
        self._session = context.session
        self._sight = context.finder.sight
        self._wanted = context.step.description
        self._phrase = self._wanted.phrase
        self._sought = read_sought(self._phrase)
        self._matches: list[PlaceMatch] = []
        self._tried: list[Numbers] = []
        self._set_off_for: list[Point] = []
        self._visits: list[_Visit] = []
        self._failure: Result | None = None

    def run(self) -> Result:
        """Go to what the memory holds, and say how that ended."""
        chosen = self._context.finder.chosen(
            self._session.here.building, self._context.errand.place
        )
        candidates = [chosen] if chosen else self.candidates()
        if not candidates:
            self._sight.catch_up()  # it may be in a key frame that still waits
            self._session.remember()  # it may be in view now
            candidates = self.candidates()
        if candidates and not chosen and (reason := self._doubt(candidates)):
            return self.recorded(doubt(self._matches, reason))
        return self.recorded(self.try_each(candidates) or self.give_up())

    def candidates(self, least: float = WORTH_A_LOOK) -> list[Candidate]:
        """Search the memory, and return the untried candidates that are likely enough."""
        robot = self._robot
        roadmap = self._context.known_ways()
        with self._sight.reading(self._session.here.building, self._session.floor) as sightings:
            metres_to = DriveLengths(robot, roadmap, sightings.floor).to
            found = [
                each for each in search(sightings, self._sought, metres_to) if self._is_new(each)
            ]
            if not self._tried:
                self._matches = [match_of(sightings, each, robot) for each in found[:SHOWN]]
                self._context.finder.offer(
                    sightings.building.name, self._wanted, self._matches, found
                )
        return [each for each in found if each.probability >= least]

    def try_each(self, candidates: Sequence[Candidate]) -> Result | None:
        """Look at candidates in turn. Return the result, if one of them is the thing."""
        for tries_left in reversed(range(_MAX_TRIES)):
            if not candidates:
                break
            self._tried.append(candidates[0].spot.point)
            visit = self._visit(candidates[0])
            if visit and visit.probability >= SURE:
                if result := self._end_at(visit):
                    return result
            elif visit:
                self._visits.append(visit)
                self._note_miss(visit)
            candidates = self.candidates() if tries_left and not self._context.errand.place else ()
        return None

    def give_up(self, may_explore: bool = True) -> Result:
        """Return the result of a search that has not found the thing for sure."""
        best = max(self._visits, key=lambda visit: visit.probability, default=None)
        if best and best.probability >= _UNSURE and (result := self._end_at(best)):
            return result
        if self._failure and not self._visits:
            return self._failure
        count = len(self._visits)
        spots = "one likely spot" if count == 1 else f"{count} likely spots"
        tried = f"The robot has looked at {spots}, and has not found {self._phrase}."
        what = f"any {self._sought.noun}" if self._sought.distance else self._phrase
        message = tried if count else f"The robot has not seen {what} in this building."
        picture = self._visits[-1].picture if count else b""
        if self._session.steps:
            self._session.stop()
        if may_explore and (seen := self._context.seen_share()) < _WELL_SEEN:
            question = f"It has seen only {seen:.0%} of the building. Shall it explore, and look?"
            step = replace(self._context.step, task="explore")
            offer = Plan("", Intent.RUN, (step,))
            return Result(
                Code.NEEDS_CONFIRMATION, f"{message} {question}", picture=picture, offer=offer
            )
        if count or not may_explore:
            return Result(Code.NOT_FOUND, message, picture=picture)
        return Result(Code.UNKNOWN_PLACE, f"{message} It has not moved.")

    def recorded(self, result: Result) -> Result:
        """Store the errand's evidence, and return its result."""
        try:
            with self._sight.reading(self._session.here.building) as sightings:
                record = Record(self._matches, result.picture)
                write_record(sightings.store, self._session.episode_id, record)
        except (InputError, OSError) as error:
            _log.warning("The errand's evidence is not stored. %s", describe_error(error))
        return replace(result, tried=tuple(self._set_off_for))

    @property
    def _robot(self) -> Point:
        x, y, _ = self._session.here.pose.position
        return x, y

    def _is_new(self, candidate: Candidate) -> bool:
        return all(
            math.dist(candidate.spot.point[:2], each[:2]) >= APART / 2 for each in self._tried
        )

    def _doubt(self, candidates: Sequence[Candidate]) -> str:
        """Return why the robot should ask before it moves, or ''."""
        first = candidates[0]
        gaps = (math.dist(each.spot.point, first.spot.point) for each in equally_good(candidates))
        is_tie = max(gaps, default=0) > _TWO_THINGS_METRES and not self._sought.is_any
        if is_tie and self._context.errand.may_ask:
            return "has seen more than one thing that fits"
        return route.too_unsure(self._context, first.probability)

    def _visit(self, candidate: Candidate) -> _Visit | None:
        """Drive to a candidate, and look. Return None if the robot cannot get there."""
        x, y, _ = candidate.spot.point.tolist()
        self._set_off_for.append((x, y))
        self._session.leave_dock()
        seen = Inspection(self._context, self._sought.noun, candidate, self._go).run()
        if seen is None:
            return None
        self._tried.append(seen.point)
        self._context.finder.last_phrase = self._phrase
        probability = replace(candidate, log_odds=seen.log_odds).probability
        # The look may have turned from the candidate to the very thing that was called wrong.
        with self._sight.reading(self._session.here.building) as sightings:
            if is_ruled_out(sightings, self._sought, seen.point):
                probability = 0.0
        return _Visit(candidate, seen.point, probability, encode_jpeg(seen.picture))

    def _go(self, point: Numbers, seen_from: Numbers, metres: float) -> bool:
        failure = approach(self._context, point, seen_from, metres)
        self._failure = failure or self._failure
        return failure is None

    def _end_at(self, visit: _Visit) -> Result | None:
        """Stand before a thing that the robot has looked at, and end the episode there."""
        session, point = self._session, visit.point
        is_there = math.dist(point[:2], self._robot) <= _NEAR_METRES
        if not is_there and not self._go(point, visit.candidate.spot.shot.eye, STAND_METRES):
            return None
        x, y = point[:2] - self._robot
        yaw = math.atan2(y, x)
        must_turn = abs(wrap(yaw - session.here.pose.yaw)) > _FACING
        decision = Decision(STOP, stop=True, turn=must_turn)
        response = session.decide(decision, math.pi / 2 - yaw if must_turn else None)
        if response.outcome is Outcome.REJECTED:
            return session.result_of(response)
        if must_turn:
            session.stop()  # so that the record ends with the pose after the turn
        result = Result(Code.NONE, f"The robot has found {self._phrase}.", visit.probability)
        if (metres := math.hypot(x, y)) > _TOO_FAR_METRES:
            message = f"The robot cannot get nearer than {metres:.0f} m. Is this {self._phrase}?"
            result = Result(Code.UNCONFIRMED, message, visit.probability * _UNSURE)
        elif visit.probability < SURE:
            message = f"The robot is not sure. Is this {self._phrase}?"
            result = Result(Code.UNCONFIRMED, message, visit.probability)
        if result.code is Code.UNCONFIRMED:
            question = Question(Topic.RIGHT, self._phrase)
            result = replace(result, offer=Plan("", Intent.QUESTION, question=question))
        return replace(result, choices=self._matches, picture=visit.picture)

    def _note_miss(self, visit: _Visit) -> None:
        """Keep a later search from coming here again, unless the thing is seen here anew."""
        if visit.probability >= _MISSED:
            return
        x, y, _ = visit.candidate.spot.point.tolist()
        try:
            with self._sight.reading(self._session.here.building) as sightings:
                newest = max(shot.look for shot in sightings.index.shots.values())
                lesson = Lesson(self._phrase, (x, y), newest)
                add_lesson(sightings.building, sightings.store, MISSED, lesson)
        except (InputError, OSError) as error:
            _log.warning("The miss is not noted. %s", describe_error(error))
