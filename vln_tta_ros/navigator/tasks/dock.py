"""Docking."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Decision, Outcome
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.language.plan import DOCK
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks.place import drive_to

_NO_DOCK = "Nav2's docking server does not run, and no place is named 'dock'. Start or name one."


def run(context: TaskContext) -> Result:
    """Ask the body to dock. If it cannot, drive to the place named 'dock'."""
    session = context.session
    session.look(pose_only=True)
    response = session.decide(Decision(STOP, dock=True))
    # A body that knows nothing of docking answers ARRIVED, so only `docked` counts.
    if response.docked or response.outcome is Outcome.BLOCKED:
        return session.result_of(response)
    pose = context.building.names().find(DOCK)
    if pose is None:
        return Result(Code.UNKNOWN_PLACE, _NO_DOCK)
    return drive_to(context, pose)
