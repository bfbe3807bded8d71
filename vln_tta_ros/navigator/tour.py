"""A tour: the robot visits every place that it can reach, and stores what it sees there.

It uses the body's roadmap and its observations, and nothing else.
"""

import math
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from vln_tta_ros.core.decision import BodyRequest, BodyResponse, Decision, Outcome, plain_waypoint
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.observation import STOP, Candidate, Observation
from vln_tta_ros.core.protocols import Cancelled, TouringBody, receive
from vln_tta_ros.core.roadmap import Point, is_passing
from vln_tta_ros.memory.roadmap.ways import Ways
from vln_tta_ros.memory.stores.places import PlaceMemory

# The pilot limits an episode's goals and metres, so a tour is a series of short episodes.
_HOPS_IN_A_REQUEST, _HOPS_IN_AN_EPISODE = 8, 20
_PLANNED_AT_ONCE = 600
_TRIES_FOR_A_PLACE, _FAILURES_IN_A_ROW = 2, 8
_BOXED_IN = "Every way that the robot tried is blocked. Clear one, and ask for the tour again."


@dataclass(frozen=True)
class Renewal:
    """The remembered places to look at again: all, or those within a radius of a point."""

    centre: Point = (0.0, 0.0)
    radius: float = math.inf


@dataclass
class TourProgress:
    """How far a tour has come."""

    building: str = ""
    visited: int = 0
    """The places that this tour has stored."""
    left: int = 0
    metres: float = 0.0
    """From place to place, as the crow flies."""
    seconds_left: float = 0.0
    """At the pace so far; 0 until there is one."""
    skipped: dict[str, Point] = field(default_factory=dict)
    """The places that were blocked, or lie behind a blocked way."""


class Tour:
    """Drives one tour. It goes only to places that are not remembered, and so resumes by itself.

    Without a roadmap, it goes to the nearest place that has been offered and not visited.
    """

    _here: Observation

    def __init__(
        self,
        body: TouringBody,
        memory: PlaceMemory,
        encode: Callable[[Observation], Observation],
        clock: Callable[[], int],
    ) -> None:
        """`encode` gives an observation its view features. `clock` counts nanoseconds."""
        self._body, self._memory, self._encode, self._clock = body, memory, encode, clock
        self.progress, self.episode_id = TourProgress(), ""
        self._sequence = self._hops = self._failures_in_a_row = 0
        self._places: dict[str, Point] = {}
        self._ways: set[tuple[str, str]] = set()
        self._closed: set[tuple[str, str]] = set()
        self._failures = Counter[str]()
        self._done: set[str] = set()
        self._reachable: set[str] = set()
        self._order: list[str] = []
        self._has_roadmap = self._is_careful = False

    def run(self, renewal: Renewal | None, report: Callable[[TourProgress], None]) -> None:
        """Drive until no place is left. On `Cancelled`, what was seen so far stays stored."""
        self._begin_episode()
        self._prepare(renewal)
        began = self._clock()
        while route := self._next_route():
            self._estimate(began)
            report(self.progress)
            if self._hops + len(route) > _HOPS_IN_AN_EPISODE:
                self._request(Decision(STOP, stop=True))  # it fails if the episode was called off
                self._begin_episode()
            else:
                self._drive(route)
        self._request(Decision(STOP, stop=True))
        self.progress.seconds_left = 0.0

    def _begin_episode(self) -> None:
        self.episode_id, self._sequence, self._hops = f"tour-{uuid.uuid4().hex[:12]}", 0, 0
        self._body.send(BodyRequest(self.episode_id, 0))
        self._here = receive(self._body).observation
        self._here.check()

    def _prepare(self, renewal: Renewal | None) -> None:
        building = self.progress.building = self._here.building
        self._memory.refresh()
        known = list(self._memory.known(building))
        if roadmap := self._body.roadmap():
            self._places, self._ways = dict(roadmap.places), set(roadmap.ways)
            self._has_roadmap = True
        else:
            for place in known:
                self._note_ways(self._memory.observation(building, place))
        if renewal:
            points = ((name, self._places[name]) for name in known if name in self._places)
            near = [name for name, at in points if math.dist(at, renewal.centre) <= renewal.radius]
            self._memory.mark_stale(building, near)
        self._done = set(known) - self._memory.stale(building)

    def _next_route(self) -> list[str]:
        """Store the present place if it is due, and return the next places to pass."""
        here, progress = self._here, self.progress
        self._note_ways(here)
        if here.place not in self._done and not is_passing(here.place):
            self._memory.store([self._encode(here)], on_tour=True)
            self._done.add(here.place)
            progress.visited, self._is_careful = progress.visited + 1, False
        ways = self._open_ways()
        routes = ways.routes_from(here.place)
        due = [p for p in self._places if p not in self._done and not is_passing(p)]
        targets = sorted((p for p in due if routes.metres(p) < math.inf), key=routes.metres)
        self._reachable.update(targets)
        lost = (self._reachable & set(due)) - set(targets)
        progress.left, progress.skipped = len(targets), {p: self._places[p] for p in sorted(lost)}
        self._order = [p for p in self._order if p not in self._done and p not in lost]
        if not targets:
            return []
        if not self._has_roadmap:
            self._order = targets[:1]
        elif not self._order:
            self._order = ways.short_order(here.place, targets[:_PLANNED_AT_ONCE])
        route = routes.to(self._order[0])[: 1 if self._is_careful else _HOPS_IN_A_REQUEST]
        first_due = next((at for at, p in enumerate(route) if p not in self._done), len(route))
        return route[: first_due + 1]

    def _open_ways(self) -> Ways:
        shut = {place for place, count in self._failures.items() if count >= _TRIES_FOR_A_PLACE}
        shut |= {place for place in self._places if is_passing(place)}
        shut.discard(self._here.place)
        ways = (way for way in self._ways - self._closed if shut.isdisjoint(way))
        return Ways(self._places, ways)

    def _note_ways(self, seen: Observation) -> None:
        self._places.setdefault(seen.place, seen.pose.position[:2])
        for candidate in seen.candidates:
            self._places.setdefault(candidate.place, candidate.position[:2])
            self._ways.add((seen.place, candidate.place))

    def _drive(self, route: list[str]) -> None:
        hops = tuple(Candidate(place, (*self._places[place], 0.0)) for place in route)
        start, answer = self._here.place, self._request(Decision(route[-1], hops))
        self._hops, self._here = self._hops + len(route), answer.observation
        self._here.check()
        if answer.outcome is Outcome.ARRIVED and self._here.place == route[-1]:
            passed = (self._places[place] for place in (start, *route))
            self.progress.metres += sum(math.dist(*hop) for hop in pairwise(passed))
            self._failures_in_a_row = 0
            return
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            raise Cancelled(_BOXED_IN, EndReason.BLOCKED)
        # Single hops show which way of a longer route it was.
        self._is_careful, self._order = True, []
        if len(route) == 1:
            self._closed |= {(start, route[0]), (route[0], start)}
            self._failures[route[0]] += 1

    def _request(self, decision: Decision) -> BodyResponse:
        self._sequence += 1
        waypoint = plain_waypoint(self._here, decision)
        self._body.send(BodyRequest(self.episode_id, self._sequence, waypoint))
        return receive(self._body)

    def _estimate(self, began: int) -> None:
        progress = self.progress
        if progress.visited > 1:
            progress.seconds_left = (self._clock() - began) / 1e9 * progress.left / progress.visited
