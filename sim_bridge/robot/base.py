"""The simulated robot's wheels: Nav2's tolerances and recoveries, collisions, and a noisy pose."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim_bridge.robot.floor import Floor
from sim_bridge.robot.map_floor import MapFloor
from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import Points, Transform, planar
from vln_tta_ros.pilot.robot import Progress

_SPEED, _TURN_RATE = 0.5, 1.5
_TOLERANCE = 0.25  # Nav2's goal checker, in metres and in radians
_PLANNER_TOLERANCE = 0.5  # by which Nav2's planner moves a goal that is occupied
_SLIP = 0.02  # of the odometry, for each root metre or radian
_FIX_EVERY = 1.0


class Recovery(NamedTuple):
    """One of Nav2's recovery behaviours, as a steady motion."""

    seconds: float
    turn_rate: float = 0.0
    speed: float = 0.0


_RECOVERIES = Recovery(1.6, turn_rate=1.0), Recovery(5.0), Recovery(2.0, speed=-0.15)


@dataclass
class NavGoal:
    """One of Nav2's goals, in true coordinates."""

    corners: list[Points] = field(default_factory=list)
    target: Points | None = None
    yaw: float = 0.0
    yaw_tolerance: float = _TOLERANCE
    progress: Progress = Progress.RUNNING
    recoveries_left: list[Recovery] = field(default_factory=list)
    """Of a goal without a path, which fails after the last one."""
    recoveries: int = 0

    def cancel(self) -> None:
        if self.progress is Progress.RUNNING:
            self.progress = Progress.CANCELLED


class MobileBase:
    """A differential-drive base that follows Nav2 goals, with noisy odometry and localisation."""

    floor: Floor | MapFloor

    def __init__(self, pose_noise: float, seed: int) -> None:
        """`pose_noise` is the localisation's, in metres; and a fifth of it in radians."""
        self._noise, self._rng = pose_noise, np.random.default_rng(seed)
        self.time = self._fixed_at = 1.0
        self.pose, self.odometry, self.odom_to_map = np.eye(4), np.eye(4), np.eye(4)
        self.map_offset = np.eye(4)
        """How the map frame lies over the truth. To change it is a jump."""
        self.nav_goal = NavGoal(progress=Progress.SUCCEEDED)
        self.track: list[Points] = []
        self.goals: list[Points] = []
        self.collisions = 0
        self.is_stuck = False
        """It then makes no headway, so that a goal ends only if it is cancelled."""
        self.is_active = True
        """An inactive Nav2 rejects every goal."""
        self.is_boxed_in = False
        """Nav2 then finds no path to any goal."""
        self.stops_short = 0.0
        """Metres by which Nav2 falls short of a goal that it reports as reached."""

    def put(self, floor: Floor | MapFloor, x: float, y: float, yaw: float) -> None:
        """Move the robot by hand. The localisation follows, and the odometry does not."""
        self.nav_goal.cancel()
        self.floor, self.pose = floor, planar(x, y, yaw)
        self.track, self.goals, self.collisions = [self.pose[:2, 3]], [], 0
        self.localise()

    def drive(self, goal_in_map: Transform, may_recover: bool = True) -> NavGoal:
        if not self.is_active:
            return NavGoal(progress=Progress.REJECTED)
        goal = self.pose @ transforms.inverse(self.odom_to_map @ self.odometry) @ goal_in_map
        self.goals.append(goal[:2, 3])
        start, way = self.pose[:2, 3], goal[:2, 3] - self.pose[:2, 3]
        end = start + way * max(1 - self.stops_short / max(math.hypot(*way), 1e-9), 0)
        corners = None if self.is_boxed_in else self.floor.path(start, end, _PLANNER_TOLERANCE)
        if corners is not None:
            return self._begin(NavGoal(corners, corners[-1], transforms.yaw_of(goal)))
        if may_recover:
            return self._begin(NavGoal(recoveries_left=list(_RECOVERIES)))
        return self._begin(NavGoal(progress=Progress.FAILED))

    def spin(self, angle: float) -> NavGoal:
        if not self.is_active:
            return NavGoal(progress=Progress.REJECTED)
        overshoot = math.copysign(self._rng.uniform(0, 0.05), angle)
        yaw = transforms.yaw_of(self.pose) + angle + overshoot
        return self._begin(NavGoal(yaw=yaw, yaw_tolerance=1e-3))

    def step(self, seconds: float) -> None:
        self.time += seconds
        if self.nav_goal.progress is Progress.RUNNING and not self.is_stuck:
            act = self._recover if self.nav_goal.recoveries_left else self._pursue
            act(self.nav_goal, seconds)

    def localise(self) -> None:
        x, y, yaw = self._rng.normal(0, self._noise, 3)
        believed = self.map_offset @ self.pose @ planar(x, y, yaw / 5)
        self.odom_to_map, self._fixed_at = believed @ transforms.inverse(self.odometry), self.time

    def _begin(self, nav_goal: NavGoal) -> NavGoal:
        if self.nav_goal.progress is Progress.RUNNING:  # Nav2 aborts a goal that is replaced
            self.nav_goal.progress = Progress.FAILED
        self.nav_goal = nav_goal
        return nav_goal

    def _recover(self, nav_goal: NavGoal, seconds: float) -> None:
        recovery, left = nav_goal.recoveries_left[0], nav_goal.recoveries_left
        nav_goal.recoveries = len(_RECOVERIES) - len(left) + 1
        behind = (self.pose @ planar(recovery.speed * seconds, 0, 0))[None, :2, 3]
        has_room = self.floor.clearance(behind)[0] >= self.floor.radius  # Nav2 checks its costmap
        self._move(recovery.turn_rate * seconds, recovery.speed * seconds if has_room else 0.0)
        left[0] = recovery._replace(seconds=recovery.seconds - seconds)
        if left[0].seconds <= 0:
            left.pop(0)
        if not left:
            nav_goal.progress = Progress.FAILED

    def _pursue(self, nav_goal: NavGoal, seconds: float) -> None:
        position, yaw = self.pose[:2, 3], transforms.yaw_of(self.pose)
        if nav_goal.target is not None and np.linalg.norm(nav_goal.target - position) <= _TOLERANCE:
            nav_goal.corners = []
        turn, forward = wrap(nav_goal.yaw - yaw), 0.0
        if nav_goal.corners:
            x, y = nav_goal.corners[0] - position
            turn = wrap(math.atan2(y, x) - yaw)
            if abs(turn) <= _TURN_RATE * seconds:
                forward = min(_SPEED * seconds, math.hypot(x, y))
                if forward == math.hypot(x, y):
                    nav_goal.corners.pop(0)
        elif abs(turn) <= nav_goal.yaw_tolerance:
            nav_goal.progress = Progress.SUCCEEDED
            return
        self._move(math.copysign(min(abs(turn), _TURN_RATE * seconds), turn), forward)

    def _move(self, turn: float, forward: float) -> None:
        pose = self.pose @ planar(0, 0, turn) @ planar(forward, 0, 0)
        if forward:
            before, after = self.floor.clearance(np.array([self.pose[:2, 3], pose[:2, 3]]))
            if after < min(self.floor.radius, before):
                self.collisions, self.nav_goal.progress = self.collisions + 1, Progress.FAILED
                return
            self.track.append(pose[:2, 3])
        slips = self._rng.normal(0, _SLIP * np.sqrt([abs(turn) + abs(forward) / 4, abs(forward)]))
        self.pose = pose
        self.odometry = self.odometry @ planar(0, 0, turn + slips[0])
        self.odometry = self.odometry @ planar(forward + slips[1], 0, 0)
        if self.time - self._fixed_at >= _FIX_EVERY:  # as AMCL, only while it moves
            self.localise()
