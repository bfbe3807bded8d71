"""Faults while the simulated robot is under way. After each, no goal may be left active."""

import copy
import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from nav2_msgs.action import NavigateToPose

import vln_tta_ros.msg as msg
from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.robot_stack import RobotStack
from sim_bridge.robot.base import NavGoal
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import assignments
from vln_tta_ros.bench.faults.restartable_nodes import (
    PATIENCE,
    FalseSuccess,
    RestartableNodes,
    require,
)
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import GoalClient
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.nodes.stopping.client import StopClient
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.storage.episodes.journal import Journal

# Only a fault may end a goal, and not the pilot's own limit on its time.
_PILOT = {
    "goal_timeout": 5000,
    "navigator_timeout": 4,
    "heartbeat_timeout": 2,
    "sensor_timeout": 15,
}
_QUIET_SECONDS = 3  # simulated, in which no further goal may come
_LONG_AFTER_ZERO = 1e6  # so that the clock can jump back


class RobotTestbed:
    """Runs all four nodes on the simulated robot, and checks that no goal is left active."""

    def __init__(self, nodes: RestartableNodes, state: Path, rng: random.Random) -> None:
        self.nodes, self.rng, self._journal = nodes, rng, Journal(state)
        dataset, houses = generate_split("demo")
        self._assignments = assignments(dataset, houses.values())
        values = {"state_dir": str(state), "adapt": "none", "device": "cpu", "use_sim_time": True}
        self.driving = RobotStack(nodes, RobotSpec(), values, self._assignments[0], _PILOT)
        self.base, self.lock = self.driving.trial.base, self.driving.robot.lock
        self.waypoints: list[msg.Waypoint] = []
        topics.WAYPOINT.subscribe(nodes.node, self.waypoints.append)
        self.notices: list[str] = []
        topics.NOTICE.subscribe(nodes.node, lambda notice: self.notices.append(notice.data))
        self.status = msg.PilotStatus()
        topics.STATUS.subscribe(nodes.node, self._on_status)
        self.replies: dict[str, msg.Reply] = {}
        """The newest reply of each kind."""
        topics.REPLY._replace(depth=0).subscribe(nodes.node, self._on_reply)
        self.instructions = topics.INSTRUCTION.publisher(nodes.node)
        self._stop_client = StopClient(nodes.node, PATIENCE)
        self._operator = GoalClient(nodes.node, NavigateToPose, topics.NAVIGATE, "Nav2")
        self.strays = topics.WAYPOINT.publisher(nodes.node)
        with self.lock:
            self.base.time += _LONG_AFTER_ZERO
        self.audit()

    @property
    def received(self) -> list[bytes]:
        """The ids of all goals that Nav2 has accepted, in order."""
        return self.driving.robot.nav2.received

    def stop(self) -> None:
        """Stop the robot, and raise `RunError` unless that succeeds."""
        self._stop_client.stop()

    def send_operators_goal(self) -> bytes:
        """Send Nav2 a turn as an operator, and return the goal's id once it is accepted."""
        turned = self.base.odom_to_map @ self.base.odometry @ planar(0, 0, 2.0)
        goal = NavigateToPose.Goal(pose=pose_message(turned, MESSAGES.header(0, "map")))
        own = self._operator.send(goal).id
        self.nodes.wait(lambda: own in self.received, "Nav2 does not take the operator's goal.")
        return own

    def require_no_goal(self, since: int | None = None) -> None:
        """Check that Nav2 gets no goal for a while, nor has since it had received so many."""
        count = len(self.received) if since is None else since
        self.let_pass(_QUIET_SECONDS)
        require(len(self.received) == count, "The pilot has sent another goal.")

    def set_off(self) -> NavGoal:
        """Start an episode, and return Nav2's goal, which only a cancel can end."""
        before, self.base.is_stuck = self.base.nav_goal, True
        self.instruct(max_steps=2)
        self.nodes.wait(lambda: self.base.nav_goal is not before, "The robot does not set off.")
        time.sleep(self.rng.uniform(0, 0.5))
        require(self.base.nav_goal.progress is Progress.RUNNING, "A goal has ended for no reason.")
        return self.base.nav_goal

    def await_cancel(self, goal: NavGoal) -> None:
        self.nodes.wait(lambda: goal.progress is Progress.CANCELLED, "A goal is left active.")

    def result(self) -> Any:
        with self.nodes.within(PATIENCE):
            return self.driving.client.result()

    def await_end(self) -> Any:
        """Return the episode's result, once no goal is left active."""
        result = self.result()
        self._await_rest()
        return result

    def require_failure(self, result: Any, *codes: int) -> None:
        """Check that an episode has failed with one of these codes, and will not be trained on."""
        require(result.error_code != result.NONE, "A success is reported.", FalseSuccess)
        require(result.error_code in codes, f"The code is {result.error_code}: {result.error_msg}")
        stored = (each for each in self._journal.entries() if each.episode_id == result.episode_id)
        require(not any(each.read().ending.complete for each in stored), "It would be trained on.")

    def instruct(self, max_steps: int = 0) -> None:
        """Put the robot at a start, and send the instruction."""
        self.driving.put(assignment := self.rng.choice(self._assignments))
        self.driving.client.send(replace(assignment.task.instruction, max_steps=max_steps))

    def let_pass(self, seconds: float) -> None:
        """Wait for that much simulated time."""
        end = self.base.time + seconds
        self.nodes.wait(lambda: self.base.time > end, "The simulated clock stands still.")

    def audit(self) -> None:
        def short_episode() -> None:
            self.driving.put(assignment := self.rng.choice(self._assignments))
            episode_id = self.driving.follow(replace(assignment.task.instruction, max_steps=1))
            stored = [each for each in self._journal.entries() if each.episode_id == episode_id]
            finished = EndReason.STOPPED, EndReason.STEP_LIMIT, EndReason.BLOCKED
            require(stored and stored[0].read().ending in finished, "A finished episode is lost.")

        self.base.is_stuck = False
        self.nodes.rejoin(short_episode)
        self._await_rest()

    def _on_status(self, status: msg.PilotStatus) -> None:
        self.status = status

    def _on_reply(self, reply: msg.Reply) -> None:
        self.replies[reply.kind] = reply

    def _await_rest(self) -> None:
        self.nodes.wait(
            lambda: self.base.nav_goal.progress is not Progress.RUNNING, "A goal is left active."
        )


def _kill(testbed: RobotTestbed, *names: str) -> None:
    """Kill nodes during a drive. All but the last are restarted at once."""
    goal = testbed.set_off()
    for name in names:
        testbed.nodes.kill(name)
    for name in names[:-1]:
        testbed.nodes.restart(name)
    testbed.await_cancel(goal)
    testbed.nodes.restart(names[-1])


def _nan_odometry(testbed: RobotTestbed) -> None:
    goal = testbed.set_off()
    with testbed.lock:
        sound, testbed.base.odometry = testbed.base.odometry, testbed.base.odometry.copy()
        testbed.base.odometry[testbed.rng.randint(0, 1), 3] = float("nan")
    testbed.await_cancel(goal)
    with testbed.lock:
        testbed.base.odometry = sound
    result = testbed.await_end()
    testbed.require_failure(result, Code.SENSOR_FAULT)


def _stray_waypoints(testbed: RobotTestbed) -> None:
    goal = testbed.set_off()
    goals, last = len(testbed.base.goals), testbed.waypoints[-1]
    early = copy.deepcopy(last)
    early.sequence += testbed.rng.randint(2, 5)
    for each in (*testbed.waypoints[-4:], early):
        testbed.strays.publish(each)
    time.sleep(0.5)
    testbed.driving.client.cancel()
    testbed.await_cancel(goal)
    testbed.await_end()
    for each in (last, early):  # once the episode is over
        testbed.strays.publish(each)
    time.sleep(0.5)
    require(len(testbed.base.goals) == goals, "A stray waypoint has moved the robot.")


def _clock_jump(testbed: RobotTestbed) -> None:
    testbed.set_off()
    with testbed.lock:
        testbed.base.time += testbed.rng.choice([-1, 1]) * 10 ** testbed.rng.uniform(0, 5)
    testbed.base.is_stuck = False
    testbed.await_end()


FAULTS: dict[str, Callable[[RobotTestbed], None]] = {
    "kill-pilot": lambda testbed: _kill(testbed, "pilot"),
    "kill-watchdog": lambda testbed: _kill(testbed, "watchdog", "pilot"),
    "kill-navigator-driving": lambda testbed: _kill(testbed, "navigator"),
    "nan-odometry": _nan_odometry,
    "stray-waypoints": _stray_waypoints,
    "clock-jump": _clock_jump,
}
