"""Going home."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.language.plan import HOME
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.navigator.tasks.place import drive_to


def run(context: TaskContext) -> Result:
    """Drive to the place named 'home', or else to where the first errand began."""
    context.session.look(pose_only=True)
    names = context.building.names()
    pose = names.find(HOME) or names.noted.get(HOME)
    if pose is None:
        return Result(Code.UNKNOWN_PLACE, "The robot has no home yet. Name a place 'home'.")
    return drive_to(context, pose)
