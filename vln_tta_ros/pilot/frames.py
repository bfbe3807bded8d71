"""Looking up the robot's frames: at a measurement's stamp, or as they are now."""

from vln_tta_ros.core.transforms import Transform, TransformTree
from vln_tta_ros.pilot.robot import Robot
from vln_tta_ros.pilot.settings import PilotSettings


def transform_at(
    robot: Robot, target: str, source: str, stamp: float | None, seconds: float
) -> Transform:
    """Return the transform at a stamp, or the latest without one.

    A measurement may arrive before the transforms of its moment, so this waits for them. It raises
    `SensorError` if they do not come within that many seconds.
    """
    if stamp is not None:
        await_transform(robot, target, source, stamp, seconds)
    return robot.transforms.between(target, source, stamp)


def await_transform(robot: Robot, target: str, source: str, stamp: float, seconds: float) -> None:
    """Wait up to so many seconds for the transform of a stamp, or a later one."""
    tree = robot.transforms

    def has_come() -> bool:
        return tree.has(target, source) and tree.newest_stamp(target, source) >= stamp

    if not has_come():
        robot.wait(has_come, seconds)


def map_pose(
    tree: TransformTree, settings: PilotSettings, stamp: float | None = None, frame: str = ""
) -> Transform:
    """Return the robot's pose in the map frame, or that of a `frame` on it, at a stamp or else now.

    It takes the newest localisation, which is the best. At the odometry's stamp, one that is dated
    ahead would be out of date, and a slow one would not be known yet.
    """
    localisation = tree.between(settings.map_frame, settings.odom_frame)
    return localisation @ tree.between(settings.odom_frame, frame or settings.base_frame, stamp)
