"""Driving to face a point of the map from a given distance."""

import math

import numpy as np

from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import STOP, Candidate
from vln_tta_ros.core.roadmap import Point, spot_name
from vln_tta_ros.memory.sightings.floor import Numbers, is_open
from vln_tta_ros.navigator.matches import stand_points
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks.place import hops_to

_THERE_METRES = 0.3  # Nav2 would call such a goal reached at once
_DIRECT_METRES = 3.0
_FACING = math.radians(20)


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
    """Go straight to a point that is near and open to the robot, and else over known ways."""
    robot, floor = context.session.here.pose.position[:2], context.session.floor
    last = Candidate(spot_name(*stand), (*stand, 0.0), between_places=True)
    is_near = math.dist(robot, stand) <= _DIRECT_METRES
    if is_near and floor and is_open(floor, np.array(robot), np.array(stand))[0]:
        return (last,)
    hops = hops_to(context, PlaceMatch("", *stand, 0.0))
    return *(hop for hop in hops if not hop.between_places), last
