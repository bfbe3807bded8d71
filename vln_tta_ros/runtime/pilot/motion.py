"""Supervised driving and turning. On any failure, the goal is cancelled."""

import logging
import math

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.runtime.pilot.robot import Goal, Progress, Robot
from vln_tta_ros.runtime.pilot.settings import PilotSettings

_DETOUR, _SHORTEST = 3, 1.0
_LEVER = 2.0  # metres to a waypoint, at which a turn of the map counts as a shift
MIN_STEP_METRES = 0.05  # less than this is the pose's jitter, and no distance
_log = logging.getLogger(__name__)


class Motion:
    """Sends and supervises one episode's goals, and enforces the episode's limits."""

    def __init__(self, robot: Robot, settings: PilotSettings) -> None:
        self._robot, self._settings = robot, settings
        self._began, self._moves, self.metres = robot.now(), 0, 0.0
        self.still_since = self._began
        frames = settings.map_frame, settings.base_frame
        robot.wait(lambda: robot.transforms.has(*frames), settings.sensor_timeout)
        robot.transforms.between(*frames)  # names the frames that there are

    def pose(self, stamp: float | None = None) -> Transform:
        """Return the robot's level pose in the odom frame, at this stamp or else now."""
        robot, settings = self._robot, self._settings
        frames = settings.odom_frame, settings.base_frame
        if robot.now() - robot.transforms.last_heard(*frames) > settings.sensor_timeout:
            raise RunError(
                f"The pose of '{frames[1]}' in '{frames[0]}' has been silent for "
                f"{settings.sensor_timeout:g} s. Check the odometry."
            )
        return transforms.level(robot.transforms.between(*frames, stamp))

    def to_map(self) -> Transform:
        """Return the level transform from the odom frame to the map frame."""
        frames = self._settings.map_frame, self._settings.odom_frame
        return transforms.level(self._robot.transforms.between(*frames))

    def drive(self, target: Points) -> bool:
        """Drive to a point of the odom frame. Return False if the robot is blocked."""
        self._moves += 1
        if self._moves > self._settings.most_moves:
            raise Cancelled(f"The episode has used its {self._moves - 1} goals (most_moves).")
        x, y = target - self.pose()[:2, 3]
        goal = self.to_map() @ transforms.planar(target[0], target[1], math.atan2(y, x))
        return self._watch(self._robot.drive(goal), _DETOUR * max(math.hypot(x, y), _SHORTEST))

    def face(self, yaw: float) -> bool:
        """Turn on the spot to a yaw of the odom frame. Return False if the robot is blocked."""
        angle = wrap(yaw - transforms.yaw_of(self.pose()))
        return self._watch(self._robot.spin(angle), math.inf)

    def check_limits(self) -> None:
        settings = self._settings
        if self.metres > settings.most_metres:
            raise Cancelled(f"The episode has used its {settings.most_metres:g} m (most_metres).")
        if self._robot.now() - self._began > settings.most_seconds:
            raise Cancelled(f"The episode has used its {settings.most_seconds:g} s (most_seconds).")

    def _watch(self, goal: Goal, most_metres: float) -> bool:
        try:
            failure = self._follow(goal, most_metres)
        finally:
            goal.cancel()
        if failure:
            _log.info("The goal is blocked: %s.", failure)
            # No picture is taken, and no other goal is sent, while it may still be moving.
            patience = self._settings.goal_timeout + self._settings.sensor_timeout
            if not self._robot.wait(lambda: goal.progress is not Progress.RUNNING, patience):
                raise RunError("A cancelled goal does not end. Check that Nav2 is running.")
        self.still_since = self._robot.now()
        return not failure

    def _follow(self, goal: Goal, most_metres: float) -> str:
        """Wait for a goal to end. Return why it was not reached, or ''."""
        last, to_map, limit = self.pose()[:2, 3], self.to_map(), self.metres + most_metres
        failure = ""

        def is_over() -> bool:
            nonlocal last, to_map, failure
            self._robot.check_sensors()
            pose, before, to_map = self.pose(), to_map, self.to_map()
            if (step_metres := float(np.linalg.norm(pose[:2, 3] - last))) > MIN_STEP_METRES:
                self.metres, last = self.metres + step_metres, pose[:2, 3]
            self.check_limits()
            if self.metres > limit:
                failure = f"it has taken {_DETOUR} times its length"
            if _shift(before @ pose, to_map @ pose) > self._settings.map_jump:
                failure = "the map frame has jumped"
            return bool(failure) or goal.progress is not Progress.RUNNING

        if not self._robot.wait(is_over, self._settings.goal_timeout):
            return f"it has taken {self._settings.goal_timeout:g} s"
        if goal.progress is Progress.CANCELLED:
            raise Cancelled("Something else cancelled the robot's goal.")
        if not failure and goal.progress is Progress.FAILED:
            return "it has failed"
        return failure


def _shift(one: Transform, other: Transform) -> float:
    turn = wrap(transforms.yaw_of(one) - transforms.yaw_of(other))
    return max(float(np.linalg.norm(one[:2, 3] - other[:2, 3])), _LEVER * abs(turn))
