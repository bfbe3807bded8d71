"""Supervised driving and turning. On any failure, the goal is cancelled."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vln_tta_ros.core import transforms
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError, SensorError
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import Points, Transform
from vln_tta_ros.pilot.frames import await_transform, transform_at
from vln_tta_ros.pilot.limits import DETOUR, Limits
from vln_tta_ros.pilot.nav2_errors import NO_REASON, reason_for
from vln_tta_ros.pilot.robot import Goal, Progress, Robot
from vln_tta_ros.pilot.settings import PilotSettings

_SHORTEST_METRES = 1.0  # that a goal counts as
_LEVER = 2.0  # metres to a waypoint, at which a turn of the map counts as a shift
_POSE_LAG = 1.0  # seconds by which the localisation may come after Nav2's result
_HOPS_OF_A_DOCKING = 4  # its goal_timeouts
_WAKE_SECONDS = 30.0  # for the sensors to start once the robot is off its dock
_MOST_DROPS = 4  # of one goal in a row, with no headway between them
_HEADWAY_METRES = 0.5
_RETRY_SECONDS = 1.0  # in which the pilot hears of an operator's goal that has displaced its own
MIN_STEP_METRES = 0.05  # less than this is the pose's jitter, and no distance


class _Plan(NamedTuple):
    """What a goal is expected to need."""

    hops: int = 1
    metres: float = 0.0
    """0 if it has no length to keep to, as a turn or a docking."""


class Motion:
    """Sends and supervises one episode's goals, and enforces the episode's limits.

    Attributes:
        failure: Why the last goal was not reached, or ''.
        error_code: Nav2's number for that, or 0.
        is_on_dock: The sensors may be off there, and without the laser the localisation is silent.
        metres: How far the episode has driven.
        still_since: When the last goal ended.
    """

    def __init__(
        self,
        robot: Robot,
        settings: PilotSettings,
        is_paused: Callable[[], bool] = lambda: False,
        needs_camera: bool = True,
        is_on_dock: bool = False,
    ) -> None:
        self._robot = robot
        self._settings = settings
        self._is_paused = is_paused
        self._needs_camera = needs_camera
        self._began = robot.now()
        self._moves = 0
        self.limits = Limits(settings)
        self.failure = ""
        self.error_code = 0
        self.is_on_dock = is_on_dock
        self.metres = 0.0
        self.still_since = self._began
        self._await_pose(settings.sensor_timeout)

    def pose(self, stamp: float | None = None) -> Transform:
        """Return the robot's level pose in the odom frame, at this stamp or else now."""
        settings = self._settings
        check_pose(self._robot, settings, needs_localisation=not self.is_on_dock)
        pose = transform_at(
            self._robot, settings.odom_frame, settings.base_frame, stamp, settings.sensor_timeout
        )
        return transforms.level(pose)

    def to_map(self) -> Transform:
        """Return the level transform from the odom frame to the map frame.

        On the dock it may be old, or be the identity if none has come yet.
        """
        check_pose(self._robot, self._settings, needs_localisation=not self.is_on_dock)
        frames = (self._settings.map_frame, self._settings.odom_frame)
        if self.is_on_dock and not self._robot.transforms.has(*frames):
            return np.eye(4)
        return transforms.level(self._robot.transforms.between(*frames))

    def map_position(self) -> Points:
        """Return where the robot is in the map frame."""
        return (self.to_map() @ self.pose())[:2, 3]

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
        self.limits.check_moves(self._moves)
        in_map = transforms.moved(self.to_map(), target)

        def start() -> Goal:
            if yaw is None:
                x, y = in_map - self.map_position()
                facing = math.atan2(y, x)
            else:
                facing = yaw + transforms.yaw_of(self.to_map())
            return self._robot.drive(transforms.planar(in_map[0], in_map[1], facing))

        def has_arrived() -> bool:
            return self.is_at(transforms.moved(transforms.inverse(self.to_map()), in_map))

        metres = max(metres, math.dist(in_map, self.map_position()), _SHORTEST_METRES)
        if self._run(start, _Plan(hops, metres)) and not self._robot.wait(has_arrived, _POSE_LAG):
            gap = math.dist(in_map, self.map_position())
            self.failure = f"Nav2 reports success {gap:.1f} m from the waypoint"
        return not self.failure

    def face(self, yaw: float) -> bool:
        """Turn on the spot to a yaw of the odom frame. Return False if the robot is blocked."""

        def start() -> Goal:
            return self._robot.spin(wrap(yaw - transforms.yaw_of(self.pose())))

        return self._run(start, _Plan())

    def dock(self, may_navigate: bool) -> bool:
        """Run the robot's docking action. Return False if it fails."""
        if self._run(lambda: self._robot.charger.dock(may_navigate), _Plan(_HOPS_OF_A_DOCKING)):
            self.is_on_dock = True
        return not self.failure

    def undock(self) -> bool:
        """Leave the dock, and wait for the sensors to start. Return False if that fails."""
        charger = self._robot.charger
        # A pause may have halted the robot when it was already off the dock.
        if not self._run(lambda: charger.undock() if charger.is_docked() else None, _Plan()):
            return False
        if not self._robot.wait(lambda: not charger.is_docked(), self._settings.sensor_timeout):
            self.failure = "the robot is still on its dock; check undock_action"
            return False
        self.is_on_dock = False
        self._robot.wait(lambda: not self._sensor_fault(), _WAKE_SECONDS)
        self._await_pose(_WAKE_SECONDS)
        return True

    def check_limits(self) -> None:
        """Raise `Cancelled` if the episode has driven too far, or for too long."""
        self.limits.check(self.metres, self._robot.now() - self._began)

    def _await_pose(self, seconds: float) -> None:
        robot = self._robot
        settings = self._settings
        root = settings.odom_frame if self.is_on_dock else settings.map_frame

        def has_pose() -> bool:
            fault = _pose_fault(robot, settings, needs_localisation=not self.is_on_dock)
            return robot.transforms.has(root, settings.base_frame) and not fault

        robot.wait(has_pose, seconds)
        robot.transforms.between(root, settings.base_frame)  # names the frames that there are

    def _run(self, start: Callable[[], Goal | None], plan: _Plan) -> bool:
        """Run a goal, and start it again after a pause, or if Nav2 has merely dropped it.

        `start` may find that no goal is needed.
        """
        drops = 0
        while True:
            metres_before = self.metres
            paused_at = self._robot.now()
            self._robot.wait(lambda: not self._is_paused(), math.inf)
            self._began += self._robot.now() - paused_at
            self.failure = ""
            self.error_code = 0
            goal = start()
            if goal is None:
                return True
            try:
                was_paused = self._follow(goal, plan)
            finally:
                goal.cancel()
            self._await_end(goal)
            self.still_since = self._robot.now()
            if was_paused:
                continue
            self._await_final_pose()
            drops = 1 if self.metres - metres_before > _HEADWAY_METRES else drops + 1
            if not (plan.metres and self._is_dropped(goal)) or drops == _MOST_DROPS:
                return not self.failure
            self._robot.wait(lambda: False, _RETRY_SECONDS)

    def _is_dropped(self, goal: Goal) -> bool:
        """Return whether Nav2 has aborted a goal with no sign that the way is blocked.

        Its tree does that if a server takes over 20 ms to reply, as on a busy computer.
        """
        return self.failure == NO_REASON and not goal.recoveries

    def _await_end(self, goal: Goal) -> None:
        # No picture is taken, and no other goal is sent, while it may still be moving.
        patience = self._settings.goal_timeout + self._settings.sensor_timeout
        if not self._robot.wait(lambda: goal.progress is not Progress.RUNNING, patience):
            raise RunError("A cancelled goal does not end. Check that Nav2 is running.")

    def _await_final_pose(self) -> None:
        """Wait for the odometry of the goal's end, which may come well after Nav2's result."""
        frames = self._settings.odom_frame, self._settings.base_frame
        await_transform(self._robot, *frames, self.still_since, self._settings.sensor_timeout)

    def _follow(self, goal: Goal, plan: _Plan) -> bool:
        """Wait for a goal to end or to fail. Return whether a pause came first."""
        metres_before = self.metres
        last_position = self.pose()[:2, 3]
        last_to_map = self.to_map()
        is_paused = False

        def planned_metres() -> float:
            # Nav2 may know of a longer way round than the pilot does.
            return max(plan.metres, goal.planned_metres)

        def is_over() -> bool:
            nonlocal last_position, last_to_map, is_paused
            self._check_sensors()
            pose = self.pose()
            step_metres = math.dist(pose[:2, 3], last_position)
            if step_metres > MIN_STEP_METRES:
                self.metres += step_metres
                last_position = pose[:2, 3]
            self.limits.plan(plan.hops, planned_metres())
            self.check_limits()
            if plan.metres and self.metres - metres_before > DETOUR * planned_metres():
                self.failure = f"the goal has taken {DETOUR} times its length"
            to_map = self.to_map()
            has_jumped = _shift(last_to_map @ pose, to_map @ pose) > self._settings.map_jump
            if has_jumped and not self.is_on_dock:
                self.failure = "the map frame has jumped"
            last_to_map = to_map
            if self.failure or goal.progress is not Progress.RUNNING:
                return True
            is_paused = self._is_paused()
            return is_paused

        waited = 0.0
        while (seconds := self.limits.seconds_for(plan.hops, planned_metres())) > waited:
            if self._robot.wait(is_over, seconds - waited):
                self._read_ending(goal)
                return is_paused
            waited = seconds
        self.failure = f"the goal has taken {waited:.0f} s"
        return False

    def _sensor_fault(self) -> SensorError | None:
        try:
            self._robot.check_sensors(self._needs_camera)
            check_pose(self._robot, self._settings)
        except SensorError as error:
            return error
        return None

    def _check_sensors(self) -> None:
        fault = None if self.is_on_dock else self._sensor_fault()
        if fault is None:
            return
        if not self._robot.charger.is_docked():
            raise fault
        self.is_on_dock = True  # it has switched its sensors off before the docking's result came

    def _read_ending(self, goal: Goal) -> None:
        """Note why a goal has failed. Raise `Cancelled` if no other goal would fare better."""
        if goal.progress is Progress.REJECTED:
            raise Cancelled(
                "Nav2 has rejected the goal, so it is probably not active. Activate it, and give "
                "its localisation an initial pose.",
                Code.GOAL_REJECTED,
            )
        if goal.progress is Progress.CANCELLED:
            raise Cancelled("Something else cancelled the robot's goal.")
        if goal.progress is not Progress.FAILED or self.failure:
            return
        self.error_code = goal.error_code
        # A goal that a deactivation has aborted carries no code.
        inactive = "" if self.error_code else self._robot.inactive_server()
        if inactive:
            raise Cancelled(
                f"Nav2 has dropped the goal, because {inactive} is not active. Activate it.",
                Code.GOAL_REJECTED,
            )
        self.failure = reason_for(self.error_code, self._settings)


def check_pose(robot: Robot, settings: PilotSettings, needs_localisation: bool = True) -> None:
    """Raise `SensorError` if the odometry or the localisation is silent, or on another clock."""
    fault = _pose_fault(robot, settings, needs_localisation)
    if fault:
        raise SensorError(fault)


def _pose_fault(robot: Robot, settings: PilotSettings, needs_localisation: bool) -> str:
    """Return what is wrong with the odometry or the localisation, or ''."""
    tree = robot.transforms
    timeout = settings.sensor_timeout
    sources = [("odometry", settings.odom_frame, settings.base_frame, 0.0)]
    if needs_localisation:
        lead = transforms.MAX_LEAD_SECONDS
        sources.append(("localisation", settings.map_frame, settings.odom_frame, lead))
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


def _shift(one: Transform, other: Transform) -> float:
    turn = wrap(transforms.yaw_of(one) - transforms.yaw_of(other))
    return max(float(np.linalg.norm(one[:2, 3] - other[:2, 3])), _LEVER * abs(turn))
