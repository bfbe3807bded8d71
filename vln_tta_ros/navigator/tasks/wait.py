"""Waiting."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext

_CHECK_SECONDS = 10.0  # far below the pilot's limit on an episode


def run(context: TaskContext) -> Result:
    """Stay for the step's seconds.

    An episode is open meanwhile, so that a takeover or a restarted pilot ends the request.
    """
    session = context.session
    left = context.step.amount
    while left > 0:
        session.look(pose_only=True)
        session.body.wait(min(left, _CHECK_SECONDS))
        session.stop()
        left -= _CHECK_SECONDS
    return Result(Code.NONE, "The robot has waited.", confidence=1.0)
