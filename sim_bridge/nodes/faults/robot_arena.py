"""Faults while the simulated robot is under way. After each, no goal may be left active."""

import copy
import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import vln_tta_ros.msg as msg
from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.driving import Driving
from sim_bridge.nodes.faults.crew import PATIENCE, Crew, require
from sim_bridge.robot.base import Errand
from sim_bridge.robot.rig import Build
from sim_bridge.robot.trial import assignments
from vln_tta_ros.nodes import topics
from vln_tta_ros.runtime.pilot.robot import Progress
from vln_tta_ros.storage.journal import Journal

# Only a fault may end a goal, and not the pilot's own limit on its time.
_PILOT = {
    "goal_timeout": 5000,
    "navigator_timeout": 4,
    "heartbeat_timeout": 2,
    "sensor_timeout": 15,
}
_LONG_AFTER_ZERO = 1e6  # so that the clock can jump back


class RobotArena:
    def __init__(self, crew: Crew, state: Path, chance: random.Random) -> None:
        self.crew, self.chance, self._journal = crew, chance, Journal(state)
        dataset, houses = generate_split("demo")
        self._assignments = assignments(dataset, houses.values())
        values = {"state_dir": str(state), "adapt": "none", "device": "cpu", "use_sim_time": True}
        self.driving = Driving(crew, Build(), values, self._assignments[0], _PILOT)
        self.base, self.lock = self.driving.trial.base, self.driving.robot.lock
        self.waypoints: list[msg.Waypoint] = []
        topics.WAYPOINT.subscribe(crew.node, self.waypoints.append)
        self.strays = topics.WAYPOINT.publisher(crew.node)
        with self.lock:
            self.base.time += _LONG_AFTER_ZERO
        self.audit()

    def set_off(self) -> Errand:
        """Returns Nav2's goal. The robot gets stuck on its way, so only a cancel ends that."""
        self.driving.put(assignment := self.chance.choice(self._assignments))
        before, self.base.is_stuck = self.base.errand, True
        self.driving.caller.send(replace(assignment.task.instruction, max_steps=2))
        self.crew.wait(lambda: self.base.errand is not before, "The robot does not set off.")
        time.sleep(self.chance.uniform(0, 0.5))
        require(self.base.errand.progress is Progress.RUNNING, "A goal has ended for no reason.")
        return self.base.errand

    def await_cancel(self, goal: Errand) -> None:
        self.crew.wait(lambda: goal.progress is Progress.CANCELLED, "A goal is left active.")

    def await_end(self) -> None:
        with self.crew.within(PATIENCE):
            self.driving.caller.result()
        self._await_rest()

    def audit(self) -> None:
        def short_episode() -> None:
            self.driving.put(assignment := self.chance.choice(self._assignments))
            episode_id = self.driving.follow(replace(assignment.task.instruction, max_steps=1))
            stored = [each for each in self._journal.entries() if each.episode_id == episode_id]
            require(stored and stored[0].read().ending.complete, "A finished episode is lost.")

        self.base.is_stuck = False
        self.crew.rejoin(short_episode)
        self._await_rest()

    def _await_rest(self) -> None:
        self.crew.wait(
            lambda: self.base.errand.progress is not Progress.RUNNING, "A goal is left active."
        )


def _kill(arena: RobotArena, *names: str) -> None:
    """All but the last come back at once."""
    goal = arena.set_off()
    for name in names:
        arena.crew.kill(name)
    for name in names[:-1]:
        arena.crew.restart(name)
    arena.await_cancel(goal)
    arena.crew.restart(names[-1])


def _nan_odometry(arena: RobotArena) -> None:
    goal = arena.set_off()
    with arena.lock:
        sound, arena.base.odometry = arena.base.odometry, arena.base.odometry.copy()
        arena.base.odometry[arena.chance.randint(0, 1), 3] = float("nan")
    arena.await_cancel(goal)
    with arena.lock:
        arena.base.odometry = sound
    arena.await_end()


def _stray_waypoints(arena: RobotArena) -> None:
    goal = arena.set_off()
    goals, last = len(arena.base.goals), arena.waypoints[-1]
    early = copy.deepcopy(last)
    early.sequence += arena.chance.randint(2, 5)
    for each in (*arena.waypoints[-4:], early):
        arena.strays.publish(each)
    time.sleep(0.5)
    arena.driving.caller.cancel()
    arena.await_cancel(goal)
    arena.await_end()
    for each in (last, early):  # once the episode is over
        arena.strays.publish(each)
    time.sleep(0.5)
    require(len(arena.base.goals) == goals, "A stray waypoint has moved the robot.")


def _clock_jump(arena: RobotArena) -> None:
    arena.set_off()
    with arena.lock:
        arena.base.time += arena.chance.choice([-1, 1]) * 10 ** arena.chance.uniform(0, 5)
    arena.base.is_stuck = False
    arena.await_end()


FAULTS: dict[str, Callable[[RobotArena], None]] = {
    "kill-pilot": lambda arena: _kill(arena, "pilot"),
    "kill-watchdog": lambda arena: _kill(arena, "watchdog", "pilot"),
    "kill-navigator-driving": lambda arena: _kill(arena, "navigator"),
    "nan-odometry": _nan_odometry,
    "stray-waypoints": _stray_waypoints,
    "clock-jump": _clock_jump,
}
