"""The simulated robot's wheels: motion to Nav2's tolerances, collisions, and a noisy pose."""

import math
from dataclasses import dataclass, field

import numpy as np

from sim_bridge.robot.floor import RADIUS, Floor
from vln_tta_ros.core import transforms
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.transforms import Points, Transform, planar
from vln_tta_ros.runtime.pilot.robot import Progress

_SPEED, _TURN_RATE = 0.5, 1.5
_TOLERANCE = 0.25  # Nav2's default, in metres and in radians
_SLIP = 0.02  # of the odometry, for each root metre or radian
_FIX_EVERY = 1.0


@dataclass
class NavGoal:
    """One of Nav2's goals, in true coordinates."""

    corners: list[Points] = field(default_factory=list)
    target: Points | None = None
    yaw: float = 0.0
    yaw_tolerance: float = _TOLERANCE
    progress: Progress = Progress.RUNNING

    def cancel(self) -> None:
        if self.progress is Progress.RUNNING:
            self.progress = Progress.CANCELLED


class MobileBase:
    """A differential-drive base that follows Nav2 goals, with noisy odometry and localisation."""

    floor: Floor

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

    def put(self, floor: Floor, x: float, y: float, yaw: float) -> None:
        """Move the robot by hand. The localisation follows, and the odometry does not."""
        self.nav_goal.cancel()
        self.floor, self.pose = floor, planar(x, y, yaw)
        self.track, self.goals, self.collisions = [self.pose[:2, 3]], [], 0
        self.localise()

    def drive(self, goal_in_map: Transform) -> NavGoal:
        goal = self.pose @ transforms.inverse(self.odom_to_map @ self.odometry) @ goal_in_map
        self.goals.append(goal[:2, 3])
        corners = self.floor.path(self.pose[:2, 3], goal[:2, 3], _TOLERANCE)
        nav_goal = self._begin(NavGoal(corners or [], goal[:2, 3], transforms.yaw_of(goal)))
        if corners is None:
            nav_goal.progress = Progress.FAILED
        return nav_goal

    def spin(self, angle: float) -> NavGoal:
        overshoot = math.copysign(self._rng.uniform(0, 0.05), angle)
        yaw = transforms.yaw_of(self.pose) + angle + overshoot
        return self._begin(NavGoal(yaw=yaw, yaw_tolerance=1e-3))

    def step(self, seconds: float) -> None:
        self.time += seconds
        if self.nav_goal.progress is Progress.RUNNING and not self.is_stuck:
            self._pursue(self.nav_goal, seconds)

    def localise(self) -> None:
        x, y, yaw = self._rng.normal(0, self._noise, 3)
        believed = self.map_offset @ self.pose @ planar(x, y, yaw / 5)
        self.odom_to_map, self._fixed_at = believed @ transforms.inverse(self.odometry), self.time

    def _begin(self, nav_goal: NavGoal) -> NavGoal:
        if self.nav_goal.progress is Progress.RUNNING:  # Nav2 aborts a goal that is replaced
            self.nav_goal.progress = Progress.FAILED
        self.nav_goal = nav_goal
        return nav_goal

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
            if after < min(RADIUS, before):
                self.collisions, self.nav_goal.progress = self.collisions + 1, Progress.FAILED
                return
            self.track.append(pose[:2, 3])
        slips = self._rng.normal(0, _SLIP * np.sqrt([abs(turn) + forward / 4, forward]))
        self.pose = pose
        self.odometry = self.odometry @ planar(0, 0, turn + slips[0])
        self.odometry = self.odometry @ planar(forward + slips[1], 0, 0)
        if self.time - self._fixed_at >= _FIX_EVERY:  # as AMCL, only while it moves
            self.localise()
