"""Faults of a real Nav2 robot and its operator. No result may claim a success that is none."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vln_tta_ros.action import FollowInstruction
from vln_tta_ros.bench.faults.restartable_nodes import PATIENCE, GoalAfterTakeover, require
from vln_tta_ros.bench.faults.robot_testbed import RobotTestbed
from vln_tta_ros.core.codes import Code
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.clients.services import trigger
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.perception.lidar.grid import LETHAL
from vln_tta_ros.pilot.robot import Progress

Result = FollowInstruction.Result
_QUIET_SECONDS = 3  # simulated, in which no further goal may come
_IN_FLIGHT_SECONDS = 0.3  # for a waypoint to reach the pilot
_DELIVERY_SECONDS = 20  # simulated; enough for DDS to repeat a large message that was lost


@contextmanager
def _changed(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def _reach_any_moment(testbed: RobotTestbed) -> None:
    """Start an episode, and return during a drive, or while the robot looks or decides."""
    goal = testbed.set_off()
    if testbed.rng.random() < 0.5:
        testbed.base.is_stuck = False
        testbed.nodes.wait(lambda: goal.progress is not Progress.RUNNING, "A goal does not end.")
        testbed.base.is_stuck = True
        time.sleep(testbed.rng.uniform(0, 0.4))


def _operator_goal(testbed: RobotTestbed) -> None:
    """Take over during a drive, a look or a decision.

    No pilot can call back a goal that crosses the operator's on its way to Nav2. So the navigator
    is held until the pilot has heard of the takeover, and may send its next waypoint only then.
    """
    _reach_any_moment(testbed)
    nodes = testbed.nodes
    base = testbed.base
    received = testbed.received

    def sends_nothing() -> bool:
        is_waiting = testbed.status.state in (PilotStatus.DECIDING, PilotStatus.IDLE)
        return is_waiting or base.nav_goal.progress is Progress.RUNNING

    with nodes.holding("navigator"):
        time.sleep(_IN_FLIGHT_SECONDS)
        nodes.wait(sends_nothing, "The pilot neither drives nor waits.")
        own = testbed.send_operators_goal()
        nodes.wait(lambda: testbed.status.ended, "The pilot does not notice the takeover.")
    testbed.let_pass(_QUIET_SECONDS)
    require(received[-1] == own, "The pilot has sent a goal since.", GoalAfterTakeover)
    base.is_stuck = False
    testbed.require_failure(testbed.await_end(), Code.TAKEN_OVER)
    require(received[-1] == own, "The pilot has sent a goal since.", GoalAfterTakeover)
    require(base.nav_goal.progress is Progress.SUCCEEDED, "The operator's goal is not reached.")


def _fails_with(testbed: RobotTestbed, code: int) -> None:
    testbed.instruct(max_steps=testbed.rng.choice([2, 4]))
    testbed.require_failure(testbed.await_end(), code)


def _nav2_inactive(testbed: RobotTestbed) -> None:
    with _changed(testbed.base, "is_active", False):
        _fails_with(testbed, Code.GOAL_REJECTED)


def _nav2_stops_short(testbed: RobotTestbed) -> None:
    with _changed(testbed.base, "stops_short", testbed.rng.uniform(0.7, 3)):
        _fails_with(testbed, Code.BLOCKED)


def _all_blocked(testbed: RobotTestbed) -> None:
    with _changed(testbed.base, "is_boxed_in", True):
        _fails_with(testbed, Code.BLOCKED)


def _no_waypoint(testbed: RobotTestbed) -> None:
    with _changed(testbed.driving.trial.rig, "lost_beams", 1.0):
        _fails_with(testbed, Code.NO_WAYPOINT)


def _costmap_update(testbed: RobotTestbed) -> None:
    """Close the whole floor in the costmap, which only an update tells the pilot."""
    cells = testbed.base.floor.costmap.cells
    before, cells[:] = cells.copy(), LETHAL
    testbed.let_pass(_DELIVERY_SECONDS)
    _fails_with(testbed, Code.NO_WAYPOINT)
    cells[:] = before
    testbed.let_pass(_DELIVERY_SECONDS)


def _recovery(testbed: RobotTestbed) -> None:
    with _changed(testbed.base, "is_boxed_in", True):
        goal = testbed.set_off()
    testbed.notices.clear()
    testbed.base.is_stuck = False
    result = testbed.await_end()
    require(goal.recoveries and any("recovery" in e for e in testbed.notices), "None is announced.")
    require(result.error_code != Code.TAKEN_OVER, "Nav2's own recovery counts as a takeover.")


def _late_stamps(testbed: RobotTestbed) -> None:
    """Delay the sensors by seconds. A scan from before the last motion would mislead."""
    with _changed(testbed.driving.trial.rig, "latency", testbed.rng.uniform(1, 4)):
        testbed.instruct(max_steps=2)
        result = testbed.await_end()
    require(
        result.error_code not in (Code.CANCELLED, Code.FAULT, Code.SENSOR_FAULT), result.error_msg
    )
    require(not any(map(testbed.base.floor.in_wall, testbed.base.goals)), "A goal is in a wall.")


def _lost_localisation(testbed: RobotTestbed) -> None:
    goal = testbed.set_off()
    with _changed(testbed.driving.robot, "silent", {"localisation"}):
        testbed.await_cancel(goal)
    testbed.require_failure(result := testbed.await_end(), Code.SENSOR_FAULT)
    require("localisation" in result.error_msg, f"The cause is not named: {result.error_msg}")


def _stop(testbed: RobotTestbed) -> None:
    _reach_any_moment(testbed)
    testbed.stop()
    testbed.require_failure(testbed.await_end(), Code.CANCELLED)
    testbed.require_no_goal()


def _pause(testbed: RobotTestbed) -> None:
    goal = testbed.set_off()
    trigger(testbed.nodes.node, topics.PAUSE, PATIENCE)
    testbed.await_cancel(goal)
    testbed.require_no_goal()
    testbed.base.is_stuck = False
    trigger(testbed.nodes.node, topics.RESUME, PATIENCE)
    result = testbed.await_end()
    require(testbed.base.nav_goal is not goal, f"The robot does not go on: {result.error_msg}")


FAULTS: dict[str, Callable[[RobotTestbed], None]] = {
    "operator-goal": _operator_goal,
    "nav2-inactive": _nav2_inactive,
    "nav2-stops-short": _nav2_stops_short,
    "all-blocked": _all_blocked,
    "no-waypoint": _no_waypoint,
    "costmap-update": _costmap_update,
    "recovery": _recovery,
    "late-stamps": _late_stamps,
    "lost-localisation": _lost_localisation,
    "stop": _stop,
    "pause": _pause,
}
