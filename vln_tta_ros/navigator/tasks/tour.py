"""A tour: the robot visits every place that it can reach, and stores what it sees there.

It uses the body's roadmap and its observations, and nothing else.
"""

import math
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Candidate
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap.observed import with_observations
from vln_tta_ros.memory.roadmap.visit_order import short_order
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.sight import Sight
from vln_tta_ros.navigator.survey import Survey
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tour_progress import (
    BOXED_IN,
    MAX_FAILURES_IN_A_ROW,
    Renewal,
    TourProgress,
)

_HOPS_IN_A_REQUEST = 8
_HOPS_IN_AN_EPISODE = 20  # the pilot limits an episode, so a tour is a series of short ones
_PLANNED_AT_ONCE = 600
_TRIES_FOR_A_PLACE = 2
_AT_A_PLACE_M = 1.0


def run(
    context: TaskContext,
    progress: TourProgress,
    renewal: Renewal | None = None,
    report: Callable[[TourProgress], None] = lambda progress: None,
    until: Callable[[], bool] = lambda: False,
) -> Result:
    """Drive until no place is left. However it ends, what was seen so far stays stored."""
    session, sight = context.session, context.finder.sight
    here = session.look(glance=sight is not None)
    progress.building = here.building
    began = session.clock()

    def seen_share() -> float:
        if session.floor and sight and context.finder.has_sightings(here.building):
            return context.seen_share()
        return progress.visited / max(progress.visited + progress.left, 1)

    def goes_on() -> bool:
        if progress.visited > 1:
            seconds = (session.clock() - began) / 1e9
            progress.seconds_left = seconds * progress.left / progress.visited
        progress.seen = seen_share()
        report(progress)
        return not until()

    is_narrow = here.key_frames and here.panorama is None
    if is_narrow and session.floor and session.body.roadmap():
        result = Survey(context, progress, renewal).run(goes_on)
    else:
        if is_narrow:  # without a map there is nothing to plan the views on
            session.stop()
            session.look()
        result = _Tour(context, progress, glances=bool(sight and not is_narrow)).run(
            renewal, goes_on
        )
    progress.seconds_left = 0.0
    progress.seen = seen_share()
    return result


class _Tour:
    """Goes only to places that are not remembered, and so resumes by itself.

    Without a roadmap, it goes to the nearest place that has been offered and not visited.
    """

    def __init__(self, context: TaskContext, progress: TourProgress, glances: bool) -> None:
        self._session = context.session
        self._glances = glances
        self._sight = context.finder.sight
        self._building = context.building
        self._progress = progress
        self._roadmap = context.known_ways()
        self._has_roadmap = self._session.body.roadmap() is not None
        self._hops_in_episode = 0
        self._failures_in_a_row = 0
        self._failures = Counter[str]()
        self._closed: set[tuple[str, str]] = set()
        self._done: set[str] = set()
        self._ever_reachable: set[str] = set()
        self._order: list[str] = []
        self._is_careful = False

    def run(self, renewal: Renewal | None, goes_on: Callable[[], bool]) -> Result:
        session = self._session
        self._note_done(renewal)
        while (route := self._next_route()) and goes_on():
            if self._hops_in_episode + len(route) > _HOPS_IN_AN_EPISODE:
                session.stop()
                session.look(glance=self._glances)
                self._hops_in_episode = 0
            else:
                self._drive(route)
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                return session.blocked(BOXED_IN)
        session.stop()
        return Result(Code.NONE)

    def _note_done(self, renewal: Renewal | None) -> None:
        visited = self._building.visited()
        if renewal:
            places = self._roadmap.places
            near = [place for place in visited if place in places and renewal.covers(places[place])]
            self._building.mark_stale(near)
        self._done = set(visited) - self._building.stale()
        if self._sight and self._session.here.key_frames and self._done:
            self._done -= self._without_sightings(self._sight)

    def _without_sightings(self, sight: Sight) -> set[str]:
        """Return the places whose sightings are lost, or were made by another image model."""
        places = self._roadmap.places
        try:
            with sight.reading(self._building.name) as sightings:
                return places.keys() - sightings.seen_places(places, _AT_A_PLACE_M).keys()
        except InputError:  # the image model does not load, and the places are worth having still
            return set()

    def _next_route(self) -> list[str]:
        """Store the present place if it is due, and return the next places to pass."""
        here = self._session.here
        if not here.between_places:
            self._store_if_due()
        roadmap = self._open_roadmap()
        paths = roadmap.paths_from(here.place)
        targets = [place for place in paths if place not in self._done and place != here.place]
        self._ever_reachable.update(targets)
        lost = self._ever_reachable - self._done - set(targets)
        self._progress.left = len(targets)
        self._progress.skipped = {place: roadmap.places[place] for place in sorted(lost)}
        self._order = [p for p in self._order if p not in self._done and p not in lost]
        if not targets:
            return []
        if not self._has_roadmap:
            self._order = targets[:1]
        elif not self._order:
            self._order = short_order(roadmap, here.place, targets[:_PLANNED_AT_ONCE])
        max_hops = 1 if self._is_careful else _HOPS_IN_A_REQUEST
        route = []
        for place in paths[self._order[0]].path[1 : max_hops + 1]:
            route.append(place)
            if place not in self._done:  # the robot must look there
                break
        return route

    def _store_if_due(self) -> None:
        place = self._session.here.place
        if place not in self._done:
            self._building.remember_on_tour([self._session.views()])
            self._done.add(place)
            self._progress.visited += 1
            self._is_careful = False

    def _open_roadmap(self) -> Roadmap:
        """Learn the ways from here, and return the roadmap without those that were blocked."""
        here = self._session.here
        roadmap = with_observations(self._roadmap, [here])
        if here.between_places:  # no way leads back to such a spot, so only its candidates stay
            places = {name: at for name, at in roadmap.places.items() if name != here.place}
            self._roadmap = Roadmap(places, self._roadmap.ways, self._roadmap.one_way)
        else:
            self._roadmap = roadmap
        shut = {place for place, count in self._failures.items() if count >= _TRIES_FOR_A_PLACE}
        shut.discard(here.place)
        ways = [way for way in roadmap.ways if way not in self._closed and shut.isdisjoint(way)]
        return Roadmap(roadmap.places, ways, roadmap.one_way)

    def _drive(self, route: list[str]) -> None:
        session = self._session
        places = self._roadmap.places
        start = session.here
        hops = tuple(Candidate(place, (*places[place], 0.0)) for place in route)
        response = session.decide(Decision(route[-1], hops))
        self._hops_in_episode += len(route)
        if response.outcome is Outcome.ARRIVED and session.here.place == route[-1]:
            first = places.get(start.place, start.pose.position[:2])
            passed = [first, *(places[place] for place in route)]
            self._progress.metres += sum(math.dist(*hop) for hop in pairwise(passed))
            self._failures_in_a_row = 0
            return
        self._failures_in_a_row += 1
        self._is_careful = True  # single hops show which way of a longer route it was
        self._order = []
        if len(route) == 1:
            self._closed |= {(start.place, route[0]), (route[0], start.place)}
            self._failures[route[0]] += 1
