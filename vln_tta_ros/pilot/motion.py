"""Supervised driving and turning. On any failure, the goal is cancelled."""

import math
from collections.abc import Callable

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError, SensorError
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.pilot.frames import transform_at
from vln_tta_ros.pilot.robot import Goal, Progress, Robot
from vln_tta_ros.pilot.settings import PilotSettings

_DETOUR, _SHORTEST = 3, 1.0
_LEVER = 2.0  # metres to a waypoint, at which a turn of the map counts as a shift
_POSE_LAG = 1.0  # seconds by which the pose may come after Nav2's result
_HOPS_OF_A_DOCKING = 4  # its goal_timeouts, which stay below the navigator's move_timeout
MIN_STEP_METRES = 0.05  # less than this is the pose's jitter, and no distance


class Motion:
    """Sends and supervises one episode's goals, and enforces the episode's limits."""

    def __init__(
        self,
        robot: Robot,
        settings: PilotSettings,
        is_paused: Callable[[], bool] = lambda: False,
        needs_camera: bool = True,
    ) -> None:
        self._robot = robot
        self._settings = settings
        self._is_paused = is_paused
        self._needs_camera = needs_camera
        self._began = robot.now()
        self._moves = 0
        self.metres = 0.0
        self.still_since = self._began
        self.failure = ""
        """Why the last goal was not reached."""
        frames = settings.map_frame, settings.base_frame
        robot.wait(
            lambda: robot.transforms.has(*frames) and not _pose_fault(robot, settings),
            settings.sensor_timeout,
        )
        robot.transforms.between(*frames)  # names the frames that there are

    def pose(self, stamp: float | None = None) -> Transform:
        """Return the robot's level pose in the odom frame, at this stamp or else now."""
        check_pose(self._robot, self._settings)
        settings = self._settings
        pose = transform_at(
            self._robot, settings.odom_frame, settings.base_frame, stamp, settings.sensor_timeout
        )
        return transforms.level(pose)

    def to_map(self) -> Transform:
        """Return the level transform from the odom frame to the map frame."""
        check_pose(self._robot, self._settings)
        frames = self._settings.map_frame, self._settings.odom_frame
        return transforms.level(self._robot.transforms.between(*frames))

    def is_at(self, target: Points) -> bool:
        """Return whether the robot is within the tolerance of a point of the odom frame."""
        tolerance = self._settings.arrival_tolerance
        if self._settings.goal_topic:
            tolerance = max(tolerance, self._settings.goal_tolerance)
        return math.dist(target, self.pose()[:2, 3]) <= tolerance

    def drive(
        self, target: Points, yaw: float | None = None, metres: float = 0.0, hops: int = 1
    ) -> bool:
        """Drive to a point of the odom frame. Return False if the robot does not get there.

        `yaw` is for the end, in that frame too. A goal that stands for several `hops`, of so many
        `metres` together, may take as long as they would.
        """
        self._moves += 1
        if self._moves > self._settings.most_moves:
            raise _limit_reached(f"{self._moves - 1} goals (most_moves)")
        in_map = transforms.moved(self.to_map(), target)

        def start() -> tuple[Goal, float]:
            x, y = in_map - (self.to_map() @ self.pose())[:2, 3]
            facing = math.atan2(y, x) if yaw is None else yaw + transforms.yaw_of(self.to_map())
            goal = self._robot.drive(transforms.planar(in_map[0], in_map[1], facing))
            return goal, _DETOUR * max(math.hypot(x, y), metres, _SHORTEST)

        def has_arrived() -> bool:
            return self.is_at(transforms.moved(transforms.inverse(self.to_map()), in_map))

        if self._run(start, hops) and not self._robot.wait(has_arrived, _POSE_LAG):
            gap = math.dist(in_map, (self.to_map() @ self.pose())[:2, 3])
            self.failure = f"Nav2 reports success {gap:.1f} m from the waypoint"
        return not self.failure

    def face(self, yaw: float) -> bool:
        """Turn on the spot to a yaw of the odom frame. Return False if the robot is blocked."""
        return self._run(
            lambda: (self._robot.spin(wrap(yaw - transforms.yaw_of(self.pose()))), math.inf)
        )

    def dock(self) -> bool:
        """Let Nav2 dock the robot. Return False if it does not."""
        return self._run(lambda: (self._robot.dock(), math.inf), _HOPS_OF_A_DOCKING)

    def check_limits(self) -> None:
        settings = self._settings
        if self.metres > settings.most_metres:
            raise _limit_reached(f"{settings.most_metres:g} m (most_metres)")
        if self._robot.now() - self._began > settings.most_seconds:
            raise _limit_reached(f"{settings.most_seconds:g} s (most_seconds)")

    def _run(self, start: Callable[[], tuple[Goal, float]], hops: int = 1) -> bool:
        """Run a goal, and start it again after each pause. `start` also gives its most metres."""
        while True:
            paused_at = self._robot.now()
            self._robot.wait(lambda: not self._is_paused(), math.inf)
            self._began += self._robot.now() - paused_at
            goal, most_metres = start()
            try:
                was_paused = self._follow(goal, most_metres, hops * self._settings.goal_timeout)
            finally:
                goal.cancel()
            self._await_end(goal)
            self.still_since = self._robot.now()
            if not was_paused:
                return not self.failure

    def _await_end(self, goal: Goal) -> None:
        # No picture is taken, and no other goal is sent, while it may still be moving.
        patience = self._settings.goal_timeout + self._settings.sensor_timeout
        if not self._robot.wait(lambda: goal.progress is not Progress.RUNNING, patience):
            raise RunError("A cancelled goal does not end. Check that Nav2 is running.")

    def _follow(self, goal: Goal, most_metres: float, seconds: float) -> bool:
        """Wait for a goal to end or to fail. Return whether a pause came first."""
        last, to_map, limit = self.pose()[:2, 3], self.to_map(), self.metres + most_metres
        self.failure, is_paused = "", False

        def is_over() -> bool:
            nonlocal last, to_map, is_paused
            self._robot.check_sensors(self._needs_camera)
            pose, before, to_map = self.pose(), to_map, self.to_map()
            if (step_metres := float(np.linalg.norm(pose[:2, 3] - last))) > MIN_STEP_METRES:
                self.metres, last = self.metres + step_metres, pose[:2, 3]
            self.check_limits()
            if self.metres > limit:
                self.failure = f"the goal has taken {_DETOUR} times its length"
            if _shift(before @ pose, to_map @ pose) > self._settings.map_jump:
                self.failure = "the map frame has jumped"
            if self.failure or goal.progress is not Progress.RUNNING:
                return True
            return (is_paused := self._is_paused())

        if not self._robot.wait(is_over, seconds):
            self.failure = f"the goal has taken {seconds:g} s"
        elif goal.progress is Progress.REJECTED:
            raise Cancelled(
                "Nav2 has rejected the goal, so it is probably not active. Activate it, and give "
                "its localisation an initial pose.",
                Code.GOAL_REJECTED,
            )
        elif goal.progress is Progress.CANCELLED:
            raise Cancelled("Something else cancelled the robot's goal.")
        elif goal.progress is Progress.FAILED:
            self.failure = self.failure or "Nav2 has aborted the goal"
        return is_paused


def check_pose(robot: Robot, settings: PilotSettings) -> None:
    """Raise `SensorError` if the odometry or the localisation is silent, or on another clock."""
    fault = _pose_fault(robot, settings)
    if fault:
        raise SensorError(fault)


def _pose_fault(robot: Robot, settings: PilotSettings) -> str:
    """Return what is wrong with the odometry or the localisation, or ''."""
    tree = robot.transforms
    timeout = settings.sensor_timeout
    sources = (
        ("odometry", settings.odom_frame, settings.base_frame, 0.0),
        ("localisation", settings.map_frame, settings.odom_frame, transforms.MAX_LEAD_SECONDS),
    )
    for source, parent, child, max_lead in sources:
        heard = tree.last_heard(parent, child)
        if heard == math.inf:  # it is static
            continue
        if robot.now() - heard > timeout:
            return (
                f"The transform from '{parent}' to '{child}' has been silent for {timeout:g} s. "
                f"Check the {source}."
            )
        lag = heard - tree.newest_stamp(parent, child)
        if not -(timeout + max_lead) <= lag <= timeout:
            return describe_clock_offset(f"the transform to '{child}'", lag)
    return ""


def describe_clock_offset(source: str, lag: float) -> str:
    """Return the message for stamps that are `lag` seconds behind this node's clock."""
    return (
        f"The stamps on {source} are {abs(lag):.1f} s {'behind' if lag > 0 else 'ahead of'} this "
        "clock. Synchronise the computers, with chrony for one, and give all nodes the same "
        "use_sim_time."
    )


def _limit_reached(limit: str) -> Cancelled:
    return Cancelled(f"The episode has used its {limit}.", Code.LIMIT_REACHED)


def _shift(one: Transform, other: Transform) -> float:
    turn = wrap(transforms.yaw_of(one) - transforms.yaw_of(other))
    return max(float(np.linalg.norm(one[:2, 3] - other[:2, 3])), _LEVER * abs(turn))
