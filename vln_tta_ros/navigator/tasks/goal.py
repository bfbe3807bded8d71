"""Going to a thing or a room: by sight, or by stored features where the body sends no picture."""

import math
from dataclasses import replace

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import STOP, Observation
from vln_tta_ros.language.plan import Description
from vln_tta_ros.memory.goal_search import GoalResult
from vln_tta_ros.navigator.episode_runner import name_object
from vln_tta_ros.navigator.result import Result, doubt
from vln_tta_ros.navigator.search import Search
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks import place, route
from vln_tta_ros.policies.calibration import GOAL

_WORTH_GOING = 0.25  # the confidence below which the policy explores unseen ground instead
_UNSEEN_PENALTY = 4  # the power of the share of places seen, which scales the confidence
_MAX_MOVES = 200  # ends the task for a body that never gets nearer
_FACING_TOLERANCE = math.radians(30)


def run(context: TaskContext) -> Result:
    """Find it by sight. Without pictures, drive to the place whose features fit best."""
    wanted, session, finder = context.step.description, context.session, context.finder
    assert wanted is not None, "a goal has a description"
    if finder.sight and session.body.drives and not context.errand.is_benchmark:
        if session.look(stays=True, glance=True).views is None:
            taught = finder.taught(wanted, session.here.building)
            return place.drive_to(context, taught) if taught else Search(context).run()
        session.stop()
    if not finder.can_search or not session.body.drives:
        return route.run(context)
    session.look()
    result = _search_and_drive(context, wanted)
    return replace(result, unknown_words=context.finder.unknown_words(wanted))


def _search_and_drive(context: TaskContext, wanted: Description) -> Result:
    here = context.session.views()
    # A door that was shut at some look must not make the next best place the goal.
    is_cut_off = not context.errand.is_benchmark and context.finder.is_cut_off(wanted, here)
    found = context.finder.search(wanted, here.building, None if is_cut_off else here)
    has_seen_most = context.finder.has_seen_most(here.building)
    if found is None:
        return _not_found(context) if has_seen_most else route.follow(context)
    confidence = context.model.calibration.confidence(GOAL, found.evidence)
    confidence *= found.seen_share**_UNSEEN_PENALTY
    if confidence < _WORTH_GOING and not has_seen_most:
        return route.follow(context)
    reason = route.too_unsure(context, confidence) or _tie(context, found)
    if reason:
        return doubt(found.matches, reason)
    context.finder.last_phrase = wanted.phrase
    drive = place.drive_to if is_cut_off else _drive
    result = drive(context, found.matches[0])
    return replace(result, confidence=confidence, choices=found.matches)


def _not_found(context: TaskContext) -> Result:
    if context.errand.is_benchmark:  # it scores every episode, so the robot stops where it is
        return replace(_stop(context, None), confidence=0.0)
    return Result(Code.UNKNOWN_PLACE, "The robot does not know such a place.")


def _tie(context: TaskContext, found: GoalResult) -> str:
    if found.is_tie and context.errand.may_ask:
        return "finds two places that fit about equally well"
    return ""


def _drive(context: TaskContext, goal: PlaceMatch) -> Result:
    """Drive the whole way at once. After a blockage, go hop by hop and round what is blocked."""
    session = context.session
    heading = math.pi / 2 - goal.yaw
    seen: dict[str, Observation] = {}
    closed: set[str] = set()
    context.building.graph.refresh()
    graph = context.building.graph.in_episode(seen, closed)
    is_careful = False
    while session.here.place != goal.place:
        here = session.views()
        if not here.between_places:
            seen[here.place] = here
        ahead = graph.path_to(here, goal.place)[1:]
        if not ahead or len(session.steps) >= _MAX_MOVES:
            return session.blocked()
        hops = graph.hops(here, ahead[:1] if is_careful else ahead)
        response = session.drive(hops, heading if hops[-1].place == goal.place else None)
        if response.outcome is Outcome.REJECTED:
            return session.result_of(response)
        if response.outcome is Outcome.BLOCKED:
            is_careful = True
            if len(hops) == 1:  # of several, it may have been any
                closed.add(hops[0].place)
    return _stop(context, heading)


def _stop(context: TaskContext, heading: float | None) -> Result:
    """End here, turned to face the goal if the drive has not ended so."""
    session = context.session
    here = session.views()
    error = 0.0 if heading is None else abs(wrap(here.pose.heading - heading))
    turn = error > _FACING_TOLERANCE and not context.errand.is_benchmark
    object_id = name_object(context.model, context.instruction, session.steps, here)
    decision = Decision(STOP, stop=True, object_id=object_id, turn=turn)
    session.decide(decision, heading if turn else None)
    return Result(Code.NONE)  # it is there, even if it could not turn
