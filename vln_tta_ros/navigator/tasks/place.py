"""Driving to a named or a chosen place. It needs no policy and no camera."""

import math
from dataclasses import replace

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import STOP, Candidate
from vln_tta_ros.core.roadmap import spot_name
from vln_tta_ros.memory.roadmap.observed import with_observations
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.ways import places_joined_to

_AT_A_PLACE_M = 0.1


def run(context: TaskContext) -> Result:
    """Drive to the place that the step names, or that the client has chosen."""
    context.session.look(pose_only=True)
    if context.errand.place:
        return _drive_to_choice(context, context.errand.place)
    name = context.step.subject
    pose = context.building.names().find(name)
    if pose is None:
        message = f"No place of '{context.building.name}' is called '{name}'."
        return Result(Code.UNKNOWN_PLACE, message)
    return drive_to(context, pose)


def drive_to(context: TaskContext, pose: PlaceMatch, faces: bool = True) -> Result:
    """Drive to a pose, as one waypoint. Unless it `faces`, the robot ends as it has come."""
    session = context.session
    session.leave_dock()
    hops = hops_to(context, pose)
    heading = math.pi / 2 - pose.yaw if faces else None
    decision = Decision(STOP, hops, stop=True, turn=faces and not hops)
    result = session.result_of(session.decide(decision, heading))
    return replace(result, choices=[pose])


def _drive_to_choice(context: TaskContext, place: str) -> Result:
    offered = context.finder.offered(context.building.name, place)
    if offered:
        return drive_to(context, offered)
    try:
        pose = context.building.pose_of(place)
    except InputError as error:
        return Result(Code.UNKNOWN_PLACE, str(error))
    return drive_to(context, pose, faces=False)


def hops_to(context: TaskContext, pose: PlaceMatch) -> tuple[Candidate, ...]:
    """Go over known ways to a place by the pose, and then to the pose itself."""
    here = context.session.here
    target = pose.x, pose.y
    roadmap = with_observations(context.known_ways(), [here])
    paths = roadmap.paths_from(here.place)
    last = pose.place
    if last not in paths:
        reachable = {place: roadmap.places[place] for place in paths}
        last = places_joined_to(target, reachable, context.session.body.floor())[0]
    hops = [Candidate(place, (*roadmap.places[place], 0.0)) for place in paths[last].path[1:]]
    end = roadmap.places[last] if hops else here.pose.position[:2]
    is_that_place = bool(hops) and last == pose.place
    if not is_that_place and math.dist(end, target) > _AT_A_PLACE_M:
        hops.append(Candidate(spot_name(*target), (*target, 0.0), between_places=True))
    return tuple(hops)
