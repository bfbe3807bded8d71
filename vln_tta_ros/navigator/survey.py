"""The tour of a forward camera: the robot goes, and turns, only where something is unseen."""

import math
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.observation import STOP, Candidate
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap.observed import with_observations
from vln_tta_ros.memory.roadmap.visit_order import short_order
from vln_tta_ros.memory.sightings.coverage import NO_PATCH, RAYS, YAWS, Coverage
from vln_tta_ros.memory.sightings.shots import Shot
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tour_progress import (
    BOXED_IN,
    MAX_FAILURES_IN_A_ROW,
    Renewal,
    TourProgress,
)

_WORTH_A_STOP, _WORTH_A_TURN = 5, 2  # unseen patches
_ROUNDS = 2
_TURNS_AT_A_STOP = 4
_WIDEST_TURN = round(RAYS * 160 / 360)  # a body turns the shorter way
_RAYS_FOR_A_HALT = 12  # a turn takes as long to start and to end as it does to sweep these
_PLANNED_AT_ONCE = 600
_STOPS_IN_AN_EPISODE = 4  # the pilot limits an episode's goals and metres


class Survey:
    """Chooses few places from which all can be seen, and skips those that the drive has shown."""

    def __init__(
        self, context: TaskContext, progress: TourProgress, renewal: Renewal | None
    ) -> None:
        assert context.finder.sight and context.session.floor, "coverage comes from both"
        self._known = context.known_ways()
        self._session = context.session
        self._sight = context.finder.sight
        self._progress = progress
        self._coverage = Coverage(context.session.floor)
        self._half_field = max(
            round(RAYS * self._session.here.key_frames[0].field[0] / math.tau / 2) - 1, 0
        )
        self._done: set[str] = set()
        self._outdated = {shot.id for shot in self._shots() if renewal and renewal.covers(shot.eye)}
        self._failures_in_a_row = 0

    def run(self, goes_on: Callable[[], bool]) -> Result:
        """Visit stops until little is unseen. `goes_on` is asked before each."""
        session, progress = self._session, self._progress
        for place in self._stops():
            if not goes_on():
                break
            if progress.visited % _STOPS_IN_AN_EPISODE == _STOPS_IN_AN_EPISODE - 1:
                session.stop()
                session.look(glance=True)
            self._visit(place)
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                return session.blocked(BOXED_IN)
        self._seen()
        progress.left = 0
        session.stop()
        return Result(Code.NONE)

    @property
    def _roadmap(self) -> Roadmap:
        return with_observations(self._known, [self._session.here])

    def _stops(self) -> Iterator[str]:
        for _ in range(_ROUNDS):
            roadmap = self._roadmap
            order = short_order(
                roadmap, self._session.here.place, self._cover(roadmap)[:_PLANNED_AT_ONCE]
            )
            for index, place in enumerate(order):
                self._progress.left = len(order) - index
                if len(self._unseen(place, self._seen())) >= _WORTH_A_STOP:
                    yield place

    def _cover(self, roadmap: Roadmap) -> list[str]:
        """Return places that show what is unseen, each chosen for showing most of the rest."""
        seen = self._seen()
        known = self._known.places
        reachable = [p for p in roadmap.paths_from(self._session.here.place) if p in known]
        shows = {place: self._unseen(place, seen) for place in reachable if place not in self._done}
        chosen = []
        while (
            shows and len(shows[best := max(shows, key=lambda p: len(shows[p]))]) >= _WORTH_A_STOP
        ):
            chosen.append(best)
            covered = shows.pop(best)
            for patches in shows.values():
                patches -= covered
        return chosen

    def _visit(self, place: str) -> None:
        session, progress, roadmap = self._session, self._progress, self._roadmap
        self._done.add(place)
        found = roadmap.paths_from(session.here.place).get(place)
        points = [roadmap.places[each] for each in found.path] if found else []
        if found and len(found.path) > 1:
            hops = [Candidate(each, (*roadmap.places[each], 0.0)) for each in found.path[1:]]
            if session.drive(hops).outcome is not Outcome.ARRIVED:
                found = None
        if found is None:
            progress.skipped[place] = roadmap.places[place]
            self._failures_in_a_row += 1
            return
        self._failures_in_a_row = 0
        progress.metres += sum(math.dist(*hop) for hop in pairwise(points))
        progress.visited += 1
        for _ in range(_TURNS_AT_A_STOP):
            turn = self._best_turn(place)
            heading = session.here.pose.heading - turn
            if not turn or session.decide(Decision(STOP, turn=True), heading).outcome:
                break

    def _best_turn(self, place: str) -> float:
        """Return the turn that sweeps the most unseen patches for its time, or 0."""
        seen = self._seen()
        patches = self._coverage.around(self._known.places[place])
        patches = np.where(np.isin(patches, seen), NO_PATCH, patches)
        ahead = int(np.abs(wrap(YAWS - self._session.here.pose.yaw)).argmin())
        gains: dict[int, float] = {0: 0.0}
        for rays in range(-_WIDEST_TURN, _WIDEST_TURN + 1):
            first, last = min(rays, 0) - self._half_field, max(rays, 0) + self._half_field
            gain = len(
                set(patches.take(np.arange(first, last + 1) + ahead, mode="wrap")) - {NO_PATCH}
            )
            if rays and gain >= _WORTH_A_TURN:
                gains[rays] = gain**2 / (abs(rays) + _RAYS_FOR_A_HALT)
        return max(gains, key=gains.__getitem__) * math.tau / RAYS

    def _unseen(self, place: str, seen: NDArray[np.int64]) -> set[int]:
        patches = self._coverage.around(self._known.places[place])
        return set(np.setdiff1d(patches, seen).tolist())

    def _seen(self) -> NDArray[np.int64]:
        """Remember the last look, and return the patches that have been seen."""
        self._session.remember()
        self._sight.catch_up()
        shots = [shot for shot in self._shots() if shot.id not in self._outdated]
        return self._coverage.seen(shots)

    def _shots(self) -> Collection[Shot]:
        with self._sight.reading(self._session.here.building) as sightings:
            return list(sightings.index.shots.values())
