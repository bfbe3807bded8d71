"""Recall: choosing a whole route from the place memory, with the policy and the speaker."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np
import torch

from vln_tta_ros.adaptation.memory_method import MemoryMethod
from vln_tta_ros.adaptation.method import Proposal
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import Assessment
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.core.options import option
from vln_tta_ros.core.roadmap import Path
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.route_choice import choose_route
from vln_tta_ros.memory.route_search import Exit, Found, RouteSearch
from vln_tta_ros.policies.calibration import ROUTE
from vln_tta_ros.policies.tokenizer import words

_CHANGED_IN_A_ROW = 2  # one place may differ only because the robot stands a little elsewhere
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RecallSettings:
    """The settings `recall.*`."""

    speaker_weight: float = option(1.5, "Of the speaker's score, beside the policy's.", minimum=0)
    routes: int = option(20, "The policy's likeliest routes that the speaker scores.", minimum=1)
    most_hops: int = option(12, "The length of the longest recalled route.", minimum=1)
    change: float = option(
        1.0,
        "A place has changed once it is this unlike its memory; 1 is as unlike as other places.",
        minimum=0,
    )
    explore: float = option(
        1.0, "A way to an unvisited place is tried if it is this many nats from the best route."
    )
    non_stop: bool = option(True, "Known ground is driven as one waypoint, without looking.")


@dataclass
class _Plan:
    """What recall knows and intends in one episode."""

    legs: list[Instruction]
    """Those that are left, the present one first."""
    start: Observation
    """Of the present leg."""
    seen: dict[str, Observation] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)
    ahead: list[str] = field(default_factory=list)
    ends_leg: bool = False
    """Whether `ahead` leads to the leg's end, and not to a place that is only to be looked at."""
    expected: list[Observation] = field(default_factory=list)
    """The chosen route, as it is remembered."""
    changed: int = 0
    policy_drives: bool = True
    """Until recall first proposes: after that, the policy's history is not its own."""
    is_dropped: bool = False
    hops: int = 0
    """Those that have been driven. A waypoint may have many."""
    is_careful: bool = False
    """After a blocked waypoint, the robot looks at every place."""
    was_sent: bool = False
    """Whether all of `ahead` went out as the last waypoint."""
    assessment: Assessment | None = None
    confidence_so_far: float = 1.0
    """Of the legs that are done."""


class Recall(MemoryMethod):
    """Proposes the remembered route that best fits a described one. It trains nothing.

    While a way to an unvisited place is about as likely as the best known route, the robot goes
    and looks, and then chooses again. It drives round a blocked way, and drops the route if
    places no longer look as remembered.
    """

    Settings = RecallSettings
    settings: RecallSettings
    _plan: _Plan | None = None

    @torch.no_grad()
    def propose(self, instruction: Instruction, situation: Situation) -> Proposal | None:
        is_start = self._plan is None
        plan = self._plan or _Plan(_legs(instruction), situation.observation)
        self._plan = plan
        try:
            if is_start:
                self.place_graph.refresh()
            self._take_in(plan, situation)
            steps = self.branches.frozen.step_limit(instruction) - plan.hops
            # The stop needs a step too.
            return None if plan.is_dropped else self._go_on(plan, situation, steps - 1)
        except InputError as error:
            _log.warning("Nothing is recalled. %s", error)
            plan.is_dropped = True
            return None

    def end_episode(self, episode: Episode) -> None:
        self._plan = None

    def reset(self) -> None:
        super().reset()
        self._plan = None

    def _take_in(self, plan: _Plan, situation: Situation) -> None:
        here = situation.observation
        plan.is_careful |= plan.was_sent and plan.ahead[-1:] != [here.place]
        plan.was_sent = False
        if here.place in plan.ahead:
            passed = plan.ahead.index(here.place) + 1
            plan.ahead = plan.ahead[passed:]
            plan.hops += passed
            plan.changed = plan.changed + 1 if self._has_changed(plan.expected, here) else 0
            if plan.changed >= _CHANGED_IN_A_ROW:
                _log.debug("The recalled route is dropped: '%s' has changed.", here.place)
                plan.is_dropped = True
        plan.hops = max(plan.hops, len(situation.trail))
        if not here.between_places:
            plan.seen[here.place] = here
        # A planner may mask visited places too, and they stay part of routes from the start.
        masked = zip(situation.actions, situation.allowed, strict=True)
        plan.closed |= {place for place, is_allowed in masked if not is_allowed} - plan.seen.keys()

    def _go_on(self, plan: _Plan, situation: Situation, moves_left: int) -> Proposal | None:
        here = situation.observation
        graph = self.place_graph.in_episode(plan.seen, plan.closed)
        offered = {each.place for each in here.candidates} - plan.closed
        if plan.ahead and plan.ahead[0] not in offered:
            plan.ahead = list(graph.path_to(here, plan.ahead[-1])[1:])
            plan.ends_leg = plan.ends_leg and bool(plan.ahead)  # another route may fit too
        while not plan.ahead:
            if plan.ends_leg and len(plan.legs) == 1:
                return Proposal((), assessment=plan.assessment)
            if plan.ends_leg:
                plan.legs = plan.legs[1:]
                plan.start = here
                plan.ends_leg = False
                plan.confidence_so_far = plan.assessment.confidence if plan.assessment else 1.0
            if not self._choose(plan, graph, situation, moves_left // len(plan.legs)):
                return None
        plan.policy_drives = False
        plan.was_sent = self.settings.non_stop and not plan.is_careful
        assessment = plan.assessment if plan.ends_leg else None
        if not plan.was_sent:
            return Proposal(tuple(plan.ahead), assessment=assessment)
        hops = tuple(graph.hops(here, plan.ahead))
        return Proposal(tuple(hop.place for hop in hops), hops, assessment)

    def _choose(self, plan: _Plan, graph: PlaceGraph, situation: Situation, moves: int) -> bool:
        """Set the places ahead. Return False to leave this step to the policy."""
        here = situation.observation
        settings = self.settings
        instruction = plan.legs[0]
        policy = self.branches.frozen
        hops = min(settings.most_hops, policy.step_limit(instruction) - 1)
        search = RouteSearch(policy, graph, instruction, plan.start)
        found = search.search(graph.shortest_paths(plan.start, hops), settings.routes, detours=True)
        walked = tuple(each.place for each in (*situation.trail, here))
        own_exits = [e for e in found.exits if e.is_likeliest and e.path[:-1] == walked]
        policy_drives = plan.policy_drives and len(plan.legs) == 1
        if policy_drives and own_exits and moves <= 1:
            return False  # a route that is cut short ends at the step limit, and not as a success
        way_out = self._exit_to_try(found, graph, here, moves)
        if way_out:
            if policy_drives and (way_out in own_exits or not found.routes):
                return False
            plan.ahead = _way_along(way_out.path, graph, here)
            plan.expected = []
            return True
        if not found.routes:
            return False
        best, evidence, ends = choose_route(
            instruction, found.routes, graph, self.speaker, settings.speaker_weight
        )
        so_far = plan.confidence_so_far * self._calibration.confidence(ROUTE, evidence)
        plan.assessment = Assessment(so_far, ends)
        plan.ahead = _way_along(best.path, graph, here)
        plan.expected = best.route
        plan.ends_leg = bool(plan.ahead) or best.path[-1] == here.place
        return plan.ends_leg

    def _exit_to_try(
        self, found: Found, graph: PlaceGraph, here: Observation, moves: int
    ) -> Exit | None:
        """Return the likeliest way to an unvisited place, if it is worth the moves."""
        if not found.routes:
            return next((e for e in found.exits if _way_along(e.path, graph, here)), None)
        best = found.routes[0]
        for each in found.exits:
            if each.log_probability < best.log_probability - self.settings.explore:
                break
            there = _way_along(each.path, graph, here)
            shared = sum(a == b for a, b in zip(each.path, best.path, strict=False))
            back = len(each.path) + len(best.path) - 2 * shared
            if there and len(there) + back <= moves:
                return each
        return None

    def _has_changed(self, route: Sequence[Observation], here: Observation) -> bool:
        remembered = next((each for each in route if each.place == here.place), None)
        if remembered is None or len(route) < 2:
            return False
        usual = fmean(_view_distance(remembered, each) for each in route if each is not remembered)
        return _view_distance(remembered, here) > self.settings.change * usual


def _legs(instruction: Instruction) -> list[Instruction]:
    legs = [replace(instruction, text=text, token_ids=(), legs=()) for text in instruction.legs]
    return legs or [instruction]


def _way_along(path: Path, graph: PlaceGraph, here: Observation) -> list[str]:
    """Return the places from here to a path's end: along it, or else by the shortest way."""
    offered = {each.place for each in here.candidates}
    if here.place in path[:-1] and path[path.index(here.place) + 1] in offered:
        return list(path[path.index(here.place) + 1 :])
    if graph.is_known(here.building, path[-1]):
        return list(graph.path_to(here, path[-1])[1:])
    if path[-1] in offered:
        return [path[-1]]
    before = graph.path_to(here, path[-2])[1:]
    return [*before, path[-1]] if before else []


def _view_distance(one: Observation, other: Observation) -> float:
    assert one.views is not None and other.views is not None, "steps have view features"
    if one.views.vectors is not None and other.views.vectors is not None:
        return float(np.linalg.norm(one.views.vectors - other.views.vectors))
    if one.views.captions == other.views.captions:
        return 0.0
    first, second = (Counter(words(" ".join(v.captions))) for v in (one.views, other.views))
    # Roots, so that a captioner's filler does not drown the rest.
    return math.hypot(*(first[word] ** 0.5 - second[word] ** 0.5 for word in first | second))
