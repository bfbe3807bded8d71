"""Docking."""

import math

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.language.plan import DOCK
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks.place import drive_to, hops_to

_NO_DOCK = "No docking server serves dock_action, and no place is named 'dock'. Start or name one."


def run(context: TaskContext) -> Result:
    """Ask the body to dock. If it cannot, drive to the place named 'dock'."""
    session = context.session
    session.look(pose_only=True)
    if session.has_stayed_docked:
        return Result(Code.NONE, "The robot is on its dock.", confidence=1.0)
    pose = context.building.names().find(DOCK)
    if pose is None:
        response = session.decide(Decision(STOP, dock=True))
    else:  # some robots find their dock only from nearby
        decision = Decision(STOP, hops_to(context, pose), dock=True)
        response = session.decide(decision, math.pi / 2 - pose.yaw)
    if response.outcome is Outcome.BLOCKED:
        return session.blocked("The robot has not docked.")
    # A body that knows nothing of docking answers ARRIVED, so only `docked` counts.
    if response.docked:
        return session.result_of(response)
    if pose is None:
        return Result(Code.UNKNOWN_PLACE, _NO_DOCK)
    return drive_to(context, pose)
