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
from vln_tta_ros.memory.roadmap.free_space import length_of
from vln_tta_ros.pilot.nav2_errors import FAILED_TO_MAKE_PROGRESS, NO_VALID_PATH
from vln_tta_ros.pilot.robot import Progress

# Each server has one goal at a time. They drive at once, and know nothing of each other.
NAVIGATOR = "navigator"
BEHAVIOUR_SERVER = "behaviour server"
DOCKING_SERVER = "docking server"
SPIN = "spin"
BACK_UP = "back up"

_SPEED = 0.5
_DOCKING_SPEED = 0.15
_TURN_RATE = 1.5
_TOLERANCE = 0.25  # Nav2's goal checker, in metres and in radians
_PLANNER_TOLERANCE = 0.5  # by which Nav2's planner moves a goal that is occupied
_SLIP = 0.02  # of the odometry, for each root metre or radian
_FIX_EVERY = 1.0


class Recovery(NamedTuple):
    """One of Nav2's recovery behaviours, as a steady motion."""

    name: str
    seconds: float
    turn_rate: float = 0.0
    speed: float = 0.0


_CLEAR = Recovery("clear a costmap", 1.0)
_SPIN = Recovery(SPIN, 1.6, turn_rate=1.0)
_WAIT = Recovery("wait", 5.0)
_BACK_UP = Recovery(BACK_UP, 2.0, speed=-0.15)
# Those of the default tree for a goal without a path: 13, in about 20 s.
_RECOVERIES = (*[_CLEAR] * 4, _SPIN, _CLEAR, _WAIT, _CLEAR, _BACK_UP, *[_CLEAR] * 3, _SPIN)


@dataclass
class NavGoal:
    """One of Nav2's goals, in true coordinates."""

    corners: list[Points] = field(default_factory=list)
    target: Points | None = None
    """Within the tolerance of this, the corners that are left are dropped."""
    yaw: float = 0.0
    yaw_tolerance: float = _TOLERANCE
    progress: Progress = Progress.RUNNING
    recoveries_left: list[Recovery] = field(default_factory=list)
    """Of a goal without a path, which fails after the last one."""
    recoveries: int = 0
    server: str = NAVIGATOR
    error_code: int = 0
    planned_metres: float = 0.0
    metres_to_reverse: float = 0.0

    @property
    def is_recovering(self) -> bool:
        """Whether it has begun its recoveries."""
        return bool(self.recoveries and self.recoveries_left)

    def fail(self, error_code: int = 0) -> None:
        """Abort the goal."""
        self.progress = Progress.FAILED
        self.error_code = error_code

    def cancel(self) -> None:
        """Cancel the goal, unless it has ended."""
        if self.progress is Progress.RUNNING:
            self.progress = Progress.CANCELLED


class MobileBase:
    """A differential-drive base that follows Nav2 goals, with noisy odometry and localisation."""

    floor: Floor | MapFloor

    def __init__(self, pose_noise: float, seed: int) -> None:
        """`pose_noise` is the localisation's, in metres; and a fifth of it in radians."""
        self._noise = pose_noise
        self._rng = np.random.default_rng(seed)
        self.time = 1.0
        self._fixed_at = self.time
        self.pose = np.eye(4)
        self.odometry = np.eye(4)
        self.odom_to_map = np.eye(4)
        self.map_offset = np.eye(4)
        """How the map frame lies over the truth. To change it is a jump."""
        self.nav_goal = NavGoal(progress=Progress.SUCCEEDED)
        """The newest goal, of any server."""
        self._goal_of_server: dict[str, NavGoal] = {}
        self.track: list[Points] = []
        self.goals: list[Points] = []
        self.collisions = 0
        self.is_stuck = False
        """It then makes no headway, so that a goal ends only if it is cancelled."""
        self.is_active = True
        """An inactive Nav2 rejects every goal, and aborts those that it has without a code."""
        self.is_boxed_in = False
        """Nav2 then finds no path to any goal."""
        self.stops_short = 0.0
        """Metres by which Nav2 falls short of a goal that it reports as reached."""

    def put(self, floor: Floor | MapFloor, x: float, y: float, yaw: float) -> None:
        """Move the robot by hand. The localisation follows, and the odometry does not."""
        for nav_goal in self._goal_of_server.values():
            nav_goal.cancel()
        self.floor = floor
        self.pose = planar(x, y, yaw)
        self.track = [self.pose[:2, 3]]
        self.goals = []
        self.collisions = 0
        self.localise()

    def running(self, server: str) -> NavGoal | None:
        """Return the goal that a server is running, if any."""
        nav_goal = self._goal_of_server.get(server)
        return nav_goal if nav_goal and nav_goal.progress is Progress.RUNNING else None

    def metres_left(self, nav_goal: NavGoal) -> float:
        """Return the length of the rest of a goal's path."""
        return length_of(np.array([self.pose[:2, 3], *nav_goal.corners]))

    def drive(self, goal_in_map: Transform, may_recover: bool = True) -> NavGoal:
        """Start driving to a pose, as Nav2's navigator does."""
        if not self.is_active:
            return NavGoal(progress=Progress.REJECTED)
        goal = self.pose @ transforms.inverse(self.odom_to_map @ self.odometry) @ goal_in_map
        self.goals.append(goal[:2, 3])
        start = self.pose[:2, 3]
        way = goal[:2, 3] - start
        end = start + way * max(1 - self.stops_short / max(math.hypot(*way), 1e-9), 0)
        corners = None if self.is_boxed_in else self.floor.path(start, end, _PLANNER_TOLERANCE)
        if corners is not None:
            nav_goal = NavGoal(corners, corners[-1], transforms.yaw_of(goal))
            nav_goal.planned_metres = self.metres_left(nav_goal)
            return self.begin(nav_goal)
        if may_recover:
            return self.begin(NavGoal(recoveries_left=list(_RECOVERIES)))
        return self.begin(NavGoal(progress=Progress.FAILED, error_code=NO_VALID_PATH))

    def spin(self, angle: float) -> NavGoal:
        """Start turning on the spot, as Nav2's behaviour server does."""
        if not self.is_active:
            return NavGoal(progress=Progress.REJECTED)
        overshoot = math.copysign(self._rng.uniform(0, 0.05), angle)
        yaw = transforms.yaw_of(self.pose) + angle + overshoot
        return self.begin(NavGoal(yaw=yaw, yaw_tolerance=1e-3, server=BEHAVIOUR_SERVER))

    def begin(self, nav_goal: NavGoal) -> NavGoal:
        """Give a goal to its server, which aborts the one that it had."""
        replaced = self.running(nav_goal.server)
        if replaced is not None:
            replaced.fail()
        self._goal_of_server[nav_goal.server] = nav_goal
        self.nav_goal = nav_goal
        return nav_goal

    def step(self, seconds: float) -> None:
        """Let time pass, in which every running goal moves the robot."""
        self.time += seconds
        for nav_goal in filter(None, map(self.running, self._goal_of_server)):
            if not self.is_active:
                nav_goal.fail()
            elif self.is_stuck:
                continue
            elif nav_goal.recoveries_left:
                self._recover(nav_goal, seconds)
            elif nav_goal.metres_to_reverse:
                self._reverse(nav_goal, seconds)
            else:
                self._pursue(nav_goal, seconds)

    def localise(self) -> None:
        """Take a new, noisy fix of the pose."""
        x, y, yaw = self._rng.normal(0, self._noise, 3)
        believed = self.map_offset @ self.pose @ planar(x, y, yaw / 5)
        self.odom_to_map = believed @ transforms.inverse(self.odometry)
        self._fixed_at = self.time

    def _recover(self, nav_goal: NavGoal, seconds: float) -> None:
        left = nav_goal.recoveries_left
        recovery = left[0]
        nav_goal.recoveries = len(_RECOVERIES) - len(left) + 1
        behind = (self.pose @ planar(recovery.speed * seconds, 0, 0))[None, :2, 3]
        has_room = self.floor.clearance(behind)[0] >= self.floor.radius  # Nav2 checks its costmap
        forward = recovery.speed * seconds if has_room else 0.0
        self._move(nav_goal, recovery.turn_rate * seconds, forward)
        left[0] = recovery._replace(seconds=recovery.seconds - seconds)
        if left[0].seconds <= 0:
            left.pop(0)
        if not left:
            nav_goal.fail(NO_VALID_PATH)

    def _reverse(self, nav_goal: NavGoal, seconds: float) -> None:
        metres = min(_DOCKING_SPEED * seconds, nav_goal.metres_to_reverse)
        nav_goal.metres_to_reverse -= metres
        if not nav_goal.metres_to_reverse:
            nav_goal.progress = Progress.SUCCEEDED
        self._move(nav_goal, 0.0, -metres)

    def _pursue(self, nav_goal: NavGoal, seconds: float) -> None:
        position = self.pose[:2, 3]
        yaw = transforms.yaw_of(self.pose)
        if nav_goal.target is not None and np.linalg.norm(nav_goal.target - position) <= _TOLERANCE:
            nav_goal.corners = []
        turn = wrap(nav_goal.yaw - yaw)
        forward = 0.0
        if nav_goal.corners:
            x, y = nav_goal.corners[0] - position
            turn = wrap(math.atan2(y, x) - yaw)
            if abs(turn) <= _TURN_RATE * seconds:
                speed = _DOCKING_SPEED if nav_goal.server == DOCKING_SERVER else _SPEED
                forward = min(speed * seconds, math.hypot(x, y))
                if forward == math.hypot(x, y):
                    nav_goal.corners.pop(0)
        elif abs(turn) <= nav_goal.yaw_tolerance:
            nav_goal.progress = Progress.SUCCEEDED
            return
        self._move(nav_goal, math.copysign(min(abs(turn), _TURN_RATE * seconds), turn), forward)

    def _move(self, nav_goal: NavGoal, turn: float, forward: float) -> None:
        pose = self.pose @ planar(0, 0, turn) @ planar(forward, 0, 0)
        if forward:
            before, after = self.floor.clearance(np.array([self.pose[:2, 3], pose[:2, 3]]))
            if after < min(self.floor.radius, before):
                self.collisions += 1
                nav_goal.fail(FAILED_TO_MAKE_PROGRESS)
                return
            self.track.append(pose[:2, 3])
        slips = self._rng.normal(0, _SLIP * np.sqrt([abs(turn) + abs(forward) / 4, abs(forward)]))
        self.pose = pose
        self.odometry = self.odometry @ planar(0, 0, turn + slips[0])
        self.odometry = self.odometry @ planar(forward + slips[1], 0, 0)
        if self.time - self._fixed_at >= _FIX_EVERY:  # as AMCL, only while it moves
            self.localise()
