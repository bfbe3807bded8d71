"""Faults that only a real Nav2 showed: its rules for goals, its restarts, and its dock."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from geometry_msgs.msg import Twist
from nav2_msgs.action import NavigateThroughPoses, NavigateToPose, Spin
from rclpy.node import Node
from std_msgs.msg import Empty

from sim_bridge.nodes.nav2 import THROUGH_POSES
from sim_bridge.robot.base import BEHAVIOUR_SERVER, NAVIGATOR
from sim_bridge.robot.dock import SimCharger
from vln_tta_ros.action import Tour
from vln_tta_ros.bench.faults.restartable_nodes import FalseSuccess, GoalAfterTakeover, require
from vln_tta_ros.bench.faults.robot_testbed import RobotTestbed
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.actions import GoalClient, SentGoal
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.nodes.pilot.takeover import FOLLOW_PATH
from vln_tta_ros.nodes.stopping.brake import status_topic
from vln_tta_ros.nodes.stopping.moving_actions import FEEDBACK
from vln_tta_ros.pilot.robot import Progress

_QUIET_SECONDS = 3  # simulated, in which no further goal may come
_SETTLE_SECONDS = 10  # simulated, for the pilot to hear of a change
_STICK_SECONDS = 0.05
_LET_GO_SECONDS = 1.0
_IN_FLIGHT_SECONDS = 0.3  # for the tree to end before the errand does
_SAME_POINT_METRES = 0.3
_LOW_CHARGE = 0.1


@contextmanager
def _operators_goal(testbed: RobotTestbed, kind: Any, action: str, goal: Any) -> Iterator[SentGoal]:
    node = testbed.nodes.node
    client = GoalClient(node, kind, action, "Nav2")
    try:
        testbed.nodes.wait(client.server_is_ready, f"Nothing serves {action}.")
        sent = client.send(goal)
        testbed.nodes.wait(lambda: sent.is_accepted, "Nav2 does not take the operator's goal.")
        yield sent
    finally:
        node.executor.create_task(client.destroy)


@contextmanager
def _dock(testbed: RobotTestbed) -> Iterator[SimCharger]:
    """Put a dock beside the robot, and take it away afterwards."""
    charger = testbed.driving.trial.rig.charger
    testbed.driving.robot.add_dock()
    try:
        testbed.let_pass(_SETTLE_SECONDS)
        yield charger
    finally:
        with testbed.lock:
            charger.remove()
            charger.charge = 1.0
            charger.saves_power = False
        testbed.let_pass(_SETTLE_SECONDS)


def _turned_pose(testbed: RobotTestbed) -> Any:
    turned = testbed.base.odom_to_map @ testbed.base.odometry @ planar(0, 0, 2.0)
    return pose_message(turned, MESSAGES.header(0, "map"))


def _require_takeover(testbed: RobotTestbed) -> Any:
    """Check that the episode ends as taken over, and that no goal follows. Return its result."""
    result = testbed.result()
    testbed.require_failure(result, Code.TAKEN_OVER)
    testbed.nodes.wait(lambda: not _is_pilot_driving(testbed), "A goal is left active.")
    received = testbed.driving.robot.nav2.received
    count = len(received)
    testbed.let_pass(_QUIET_SECONDS)
    require(len(received) == count, "The pilot has sent a goal since.", GoalAfterTakeover)
    return result


def _is_pilot_driving(testbed: RobotTestbed) -> bool:
    drive = testbed.base.running(NAVIGATOR)
    return drive is not None and drive.planned_metres > 0.5  # an operator's goal only turns


def _require_reached(testbed: RobotTestbed, sent: SentGoal) -> None:
    goal = testbed.base.nav_goal
    testbed.base.is_stuck = False
    testbed.nodes.wait(lambda: sent.is_done, "The operator's goal does not end.")
    require(goal.progress is Progress.SUCCEEDED, "The operator's goal is not reached.")


def _operator_spin(testbed: RobotTestbed) -> None:
    drive = testbed.set_off()
    with _operators_goal(testbed, Spin, topics.SPIN, Spin.Goal(target_yaw=1.0)) as sent:
        testbed.await_cancel(drive)
        _require_takeover(testbed)
        require(testbed.base.running(BEHAVIOUR_SERVER), "The operator's turn is cancelled.")
        _require_reached(testbed, sent)


def _operator_poses(testbed: RobotTestbed) -> None:
    drive = testbed.set_off()
    goal = NavigateThroughPoses.Goal(poses=[_turned_pose(testbed)])
    with _operators_goal(testbed, NavigateThroughPoses, THROUGH_POSES, goal):
        testbed.await_cancel(drive)
        result = _require_takeover(testbed)
    require("send it again" in result.error_msg, "The operator is not told of Nav2's refusal.")


def _operator_docking(testbed: RobotTestbed) -> None:
    with _dock(testbed):
        _leave_the_dock_behind(testbed)
        testbed.base.is_stuck = True
        received = testbed.driving.robot.nav2.received
        count = len(received)
        testbed.driving.client.send(Instruction("dock"))
        testbed.nodes.wait(
            lambda: any(each.startswith(topics.GOAL_MARK) for each in received[count:]),
            "The robot does not set off for its dock.",
        )
        goal = NavigateToPose.Goal(pose=_turned_pose(testbed))
        with _operators_goal(testbed, NavigateToPose, topics.NAVIGATE, goal) as sent:
            _require_takeover(testbed)
            require(received[-1] == sent.id, "A goal has replaced theirs.", GoalAfterTakeover)
            _require_reached(testbed, sent)


def _leave_the_dock_behind(testbed: RobotTestbed) -> None:
    """Carry the robot to the farthest place of its house."""
    house = testbed.driving.trial.rig.house
    assert house is not None, "the testbed's robot is in a house"
    here = testbed.base.pose[:2, 3]
    spots = [place.position[:2] for place in house.places.values()]
    x, y = max(spots, key=lambda spot: abs(spot - here).sum())
    with testbed.lock:
        testbed.base.put(testbed.base.floor, x, y, 0.0)
    testbed.let_pass(_SETTLE_SECONDS)


def _joystick(testbed: RobotTestbed) -> None:
    node = testbed.nodes.node
    stick = node.create_publisher(Twist, "cmd_vel_teleop", 1)
    testbed.nodes.wait(stick.get_subscription_count, "The pilot does not watch the joystick.")
    drive = testbed.set_off()
    pushed = Twist()
    pushed.linear.x = testbed.rng.uniform(0.05, 0.5)

    def push() -> bool:
        stick.publish(pushed)
        time.sleep(_STICK_SECONDS)
        return drive.progress is Progress.CANCELLED

    testbed.nodes.wait(push, "A goal is left active.")
    _require_takeover(testbed)
    node.executor.create_task(node.destroy_publisher, stick)  # it may be in the wait set now
    time.sleep(_LET_GO_SECONDS)


def _nav2_deactivated(testbed: RobotTestbed) -> None:
    testbed.set_off()
    testbed.base.is_active = False
    try:
        testbed.require_failure(testbed.await_end(), Code.GOAL_REJECTED)
    finally:
        testbed.base.is_active = True


def _nav2_restart(testbed: RobotTestbed) -> None:
    """Kill bt_navigator, and start it again at once or only after the episode has ended."""
    nav2 = testbed.driving.robot.nav2
    drive = testbed.set_off()
    is_back_soon = testbed.rng.random() < 0.5
    nav2.kill_navigator()
    if is_back_soon:
        nav2.restart_navigator()
    try:
        testbed.await_cancel(drive)
        testbed.require_failure(testbed.await_end(), Code.FAULT)
    finally:
        if not is_back_soon:
            nav2.restart_navigator()
    testbed.let_pass(_SETTLE_SECONDS)
    # Unlike a dead process, the simulated one still tells a later stop of its last goal.
    node, status = testbed.nodes.node, status_topic(topics.NAVIGATE).name
    testbed.nodes.wait(
        lambda: len(topics.publishers(node, status)) == 1, "The dead server stays in the graph."
    )


def _nav2_timeout(testbed: RobotTestbed, leaves_path: bool) -> None:
    """Have the tree drop a goal once. The pilot must ask for the same point again."""
    drive = testbed.set_off()
    point = testbed.base.goals[-1]
    testbed.driving.robot.nav2.time_out(leaves_path)
    if leaves_path:
        testbed.await_cancel(drive)
    testbed.nodes.wait(lambda: testbed.base.nav_goal is not drive, "The goal is not sent again.")
    is_same = math.dist(point, testbed.base.goals[-1]) < _SAME_POINT_METRES
    testbed.base.is_stuck = False
    testbed.await_end()
    require(is_same, "A free way counts as blocked.")


def _stray_path_after_end(testbed: RobotTestbed) -> None:
    drive = testbed.set_off()
    testbed.driving.robot.nav2.time_out(leaves_path=True)
    time.sleep(_IN_FLIGHT_SECONDS)
    testbed.driving.client.cancel()
    testbed.await_cancel(drive)
    testbed.require_failure(testbed.await_end(), Code.CANCELLED)
    testbed.require_no_goal()


def _doubtful_path(testbed: RobotTestbed) -> None:
    """Leave a path running while an operator's node has a client that could have sent it."""
    own = testbed.nodes.node
    operator = Node("operator", namespace=own.get_namespace(), context=own.context)
    try:
        operator.create_subscription(Empty, FOLLOW_PATH + FEEDBACK, lambda _: None, 1)
        drive = testbed.set_off()
        count = len(testbed.received)
        testbed.driving.robot.nav2.time_out(leaves_path=True)
        testbed.await_cancel(drive)
        testbed.require_failure(testbed.await_end(), Code.FAULT)
        testbed.require_no_goal(since=count)
    finally:
        operator.destroy_node()


def _asleep_on_dock(testbed: RobotTestbed) -> None:
    with _dock(testbed) as charger:
        with testbed.lock:
            charger.put_robot_on_dock()
            charger.saves_power = True
        testbed.let_pass(_SETTLE_SECONDS)
        undockings = charger.undockings
        testbed.driving.client.send(Instruction("turn left"))
        result = testbed.await_end()
        require(result.error_code == Code.NONE, f"It does not leave its dock: {result.error_msg}")
        require(charger.undockings == undockings + 1, "It has not undocked once.", FalseSuccess)


def _low_battery(testbed: RobotTestbed) -> None:
    with _dock(testbed) as charger:
        before = testbed.base.nav_goal
        testbed.driving.client.send_tour(Tour.Goal(renew=True))
        testbed.nodes.wait(lambda: testbed.base.nav_goal is not before, "The tour does not begin.")
        charger.charge = _LOW_CHARGE
        result = testbed.await_end()
        require(result.error_code != Code.NONE, "A success is reported.", FalseSuccess)
        require(result.error_code == Code.LOW_BATTERY, f"It ends wrongly: {result.error_msg}")
        charger.charge = 1.0
        testbed.let_pass(_SETTLE_SECONDS)
        require(charger.is_docked(), "The robot is not on its dock, or has left it unasked.")


FAULTS: dict[str, Callable[[RobotTestbed], None]] = {
    "operator-spin": _operator_spin,
    "operator-poses": _operator_poses,
    "operator-docking": _operator_docking,
    "joystick": _joystick,
    "nav2-deactivated": _nav2_deactivated,
    "nav2-restart": _nav2_restart,
    "nav2-timeout": partial(_nav2_timeout, leaves_path=False),
    "stray-path": partial(_nav2_timeout, leaves_path=True),
    "stray-path-after-end": _stray_path_after_end,
    "doubtful-path": _doubtful_path,
    "asleep-on-dock": _asleep_on_dock,
    "low-battery": _low_battery,
}
