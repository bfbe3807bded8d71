"""Driving to face a point of the map from a given distance."""

import math

import numpy as np

from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import STOP, Candidate
from vln_tta_ros.core.roadmap import Point, spot_name
from vln_tta_ros.memory.sightings.floor import Numbers, is_in_sight
from vln_tta_ros.navigator.matches import stand_points
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks.place import hops_to

_THERE_METRES = 0.3  # Nav2 would call such a goal reached at once
_DIRECT_METRES = 3.0
_FACING = math.radians(20)
_NEAREST_PLACES = 8


def approach(
    context: TaskContext, point: Numbers, seen_from: Numbers, metres: float
) -> Result | None:
    """Stand so many metres from a point, facing it. Return the failure, if there is one."""
    session = context.session
    assert context.finder.sight is not None, "only a search by sight approaches"
    x, y, _ = session.here.pose.position
    with context.finder.sight.reading(session.here.building) as sightings:
        choices = stand_points(sightings, point, seen_from, metres, (x, y))
    for stand in choices:
        if math.dist(stand, session.here.pose.position[:2]) <= _THERE_METRES:
            break
        heading = math.atan2(point[0] - stand[0], point[1] - stand[1])
        response = session.drive(_hops(context, stand), heading)
        if response.outcome is Outcome.ARRIVED:
            break
    else:
        return session.result_of(response)
    x, y, _ = session.here.pose.position
    heading = math.atan2(point[0] - x, point[1] - y)
    is_narrow = session.here.panorama is None
    if is_narrow and abs(wrap(heading - session.here.pose.heading)) > _FACING:
        response = session.decide(Decision(STOP, turn=True), heading)
        return session.result_of(response) if response.outcome else None
    return None


def _hops(context: TaskContext, stand: Point) -> tuple[Candidate, ...]:
    """Go straight to a point that is near, and else over the last place that has it in sight."""
    here, floor = context.session.here, context.session.floor
    last = Candidate(spot_name(*stand), (*stand, 0.0), between_places=True)
    known = context.known_ways().places
    near = sorted(known, key=lambda place: math.dist(known[place], stand))[:_NEAREST_PLACES]
    if floor is not None:
        points = np.array([here.pose.position[:2], *(known[place] for place in near)])
        is_direct, *sees = is_in_sight(floor, points, np.array(stand))
        if is_direct and math.dist(points[0], stand) <= _DIRECT_METRES:
            return (last,)
        near = [place for place, is_clear in zip(near, sees, strict=True) if is_clear] or near
    via = known[near[0]] if near else stand
    hops = hops_to(context, PlaceMatch(near[0] if near else "", *via, 0.0))
    return *(hop for hop in hops if not hop.between_places), last
