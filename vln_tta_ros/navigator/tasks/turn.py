"""Turning on the spot."""

import math

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext

_MAX_PART = math.radians(120)  # a body turns the shorter way, so a large turn goes in parts
_TOLERANCE = math.radians(25)


def run(context: TaskContext) -> Result:
    """Turn by the step's angle."""
    session = context.session
    session.look(pose_only=True)
    session.leave_dock()
    start = session.here.pose.heading
    angle = context.step.amount
    parts = max(math.ceil(abs(angle) / _MAX_PART), 1)
    for part in range(1, parts + 1):
        heading = start - angle * part / parts  # headings run clockwise
        response = session.decide(Decision(STOP, stop=part == parts, turn=True), heading)
        if response.outcome is Outcome.REJECTED:
            return session.result_of(response)
        error = abs(wrap(session.here.pose.heading - heading))
        if response.outcome is Outcome.BLOCKED or error > _TOLERANCE:
            return session.blocked("The robot could not turn.")
    return Result(Code.NONE, "The robot has turned.", confidence=1.0)
