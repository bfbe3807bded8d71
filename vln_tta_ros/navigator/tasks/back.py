"""Going back."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.language.plan import BACK
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks.place import drive_to


def run(context: TaskContext) -> Result:
    """Drive to where this request began, if it has been somewhere; else to where the last did."""
    context.session.look(pose_only=True)
    errand = context.errand
    pose = errand.start if errand.has_been_sent else context.building.names().noted.get(BACK)
    if pose is None:
        message = "The robot has not been anywhere yet, so it cannot go back."
        return Result(Code.UNKNOWN_PLACE, message)
    return drive_to(context, pose)
