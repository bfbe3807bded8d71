"""A stop halts the right things, and reports success only at a standstill."""

import os
import signal
import subprocess
import time
from functools import partial

import pytest

from support import require_ros

require_ros()

from action_msgs.srv import CancelGoal
from nav2_msgs.action import DockRobot, NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from support.robot_on_topics import FakeNavigator, Robot, command, is_cancelled
from support.ros import PATIENCE, RosHarness, wait_for
from vln_tta_ros.action import Tour
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import read_answer
from vln_tta_ros.nodes.common.discovery import DISCOVERY_SECONDS
from vln_tta_ros.pilot.robot import Progress

pytestmark = pytest.mark.xdist_group("stop")


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("stop")) as harness:
        yield Robot(harness)


def run_stop(harness, *flags):
    words = command(harness, "stop", *flags)
    return subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)


def start_endless_goal(harness, kind, name, answer=CancelResponse.ACCEPT):
    """Serve an action, and send it a goal. Return its server, and a list of the cancels."""
    cancels = []

    async def never_end(goal):
        await Future()

    def on_cancel(goal):
        cancels.append(goal)
        return answer

    server = ActionServer(harness.node, kind, name, never_end, cancel_callback=on_cancel)
    harness.send(harness.client(kind, name), kind.Goal())
    return server, cancels


def test_it_fails_while_the_robot_rolls_on_without_a_goal(robot, monkeypatch):
    base = robot.base

    def creep(seconds):
        base.time += seconds
        base.odometry = base.odometry @ planar(0.02 * seconds, 0, 0)

    monkeypatch.setattr(base, "step", creep)
    done = run_stop(robot.harness)
    assert done.returncode == 1
    assert "still moving. Use its emergency stop" in done.stderr


def test_it_fails_without_odometry(robot, monkeypatch):
    monkeypatch.setattr(robot.sim, "silent", {"odometry"})
    answer = robot.harness.call(Trigger, topics.STOP)
    assert not answer.success
    assert "No odometry" in answer.message and "emergency stop" in answer.message


def test_it_cancels_a_renamed_dock_and_neither_an_arm_nor_another_robot(robot):
    harness = robot.harness
    _, dock = start_endless_goal(harness, DockRobot, "charge")
    _, arm = start_endless_goal(harness, Tour, "arm")
    _, other = start_endless_goal(harness, NavigateToPose, "robot2/navigate_to_pose")
    assert harness.call(Trigger, topics.STOP).success
    assert dock and not arm and not other


def test_it_cancels_the_path_that_a_dead_bt_navigator_has_left(robot):
    cancels = []

    def on_cancel(request, response):
        cancels.append(request)
        return response

    async def never_answer(request, response):
        await Future()

    serve = partial(robot.harness.node.create_service, callback_group=ReentrantCallbackGroup())
    serve(CancelGoal, "follow_path/_action/cancel_goal", on_cancel)
    serve(CancelGoal, "navigate_through_poses/_action/cancel_goal", never_answer)
    done = run_stop(robot.harness, "--wait", "60")
    assert done.returncode == 0 and "No pilot" not in done.stdout, done.stderr
    assert cancels[0] == CancelGoal.Request()


def test_it_fails_if_a_server_keeps_its_goal(harness):
    Robot(harness)
    start_endless_goal(harness, NavigateToPose, "stubborn", CancelResponse.REJECT)
    answer = harness.call(Trigger, topics.STOP)
    assert not answer.success and f"{harness.namespace}/stubborn" in answer.message


@pytest.mark.parametrize("alive", ["watchdog", "none"])
def test_it_ends_an_operators_goal_without_a_pilot(harness, alive):
    trial = Trial(RobotSpec())
    trial.put(ASSIGNMENTS[0])
    trial.base.is_stuck = True
    RobotOnTopics(harness, harness.node, trial, RobotSpec(), speed=1)
    goal = NavigateToPose.Goal()
    goal.pose.pose.position.x, goal.pose.pose.position.y = trial.base.pose[:2, 3].tolist()
    harness.send(harness.client(NavigateToPose, topics.NAVIGATE), goal)
    wait_for(lambda: trial.base.nav_goal.progress is Progress.RUNNING)
    if alive == "watchdog":
        harness.start("watchdog")
        assert harness.call(Trigger, topics.STOP).success
    else:
        done = run_stop(harness)
        assert done.returncode == 0 and "No pilot answered" in done.stdout
    assert trial.base.nav_goal.progress is Progress.CANCELLED


@pytest.mark.parametrize("how", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, "closed output"])
def test_no_end_of_the_pilot_leaves_its_goal(harness, how):
    reader, writer = os.pipe()
    robot = Robot(harness, output=writer)
    os.close(writer)
    navigator = FakeNavigator(harness)
    navigator.go(read_answer(navigator.look()).observation, 1)
    wait_for(lambda: robot.base.nav_goal.progress is Progress.RUNNING)
    if how == "closed output":
        os.close(reader)
    else:
        harness.callback(os.close, reader)
        robot.pilot.send_signal(how)
    assert is_cancelled(robot.base.nav_goal)
    assert robot.pilot.wait(PATIENCE) == 0


def test_a_watchdog_that_is_told_to_end_still_cancels_for_a_dead_pilot(harness):
    watchdog = harness.start("watchdog", heartbeat_timeout=3.0)
    robot = Robot(harness)
    wait_for(lambda: harness.node.count_subscribers(topics.PILOT_HEARTBEAT.resolved(harness.node)))
    time.sleep(DISCOVERY_SECONDS)  # for the watchdog to hear the pilot, and Nav2
    navigator = FakeNavigator(harness)
    navigator.go(read_answer(navigator.look()).observation, 1)
    wait_for(lambda: robot.base.nav_goal.progress is Progress.RUNNING)
    robot.pilot.kill()
    watchdog.send_signal(signal.SIGHUP)
    assert is_cancelled(robot.base.nav_goal)


def test_a_stall_of_the_watchdog_is_not_blamed_on_the_pilot(harness):
    watchdog = harness.start("watchdog", heartbeat_timeout=2.0)
    robot = Robot(harness)
    wait_for(lambda: harness.node.count_subscribers(topics.PILOT_HEARTBEAT.resolved(harness.node)))
    time.sleep(DISCOVERY_SECONDS)  # for the watchdog to hear the pilot, and Nav2
    navigator = FakeNavigator(harness)
    navigator.go(read_answer(navigator.look()).observation, 1)
    wait_for(lambda: robot.base.nav_goal.progress is Progress.RUNNING)
    for how, seconds in ((signal.SIGCONT, 1), (signal.SIGSTOP, 3), (signal.SIGCONT, 1)):
        watchdog.send_signal(how)
        time.sleep(seconds)
    assert robot.base.nav_goal.progress is Progress.RUNNING
    robot.pilot.kill()
    assert is_cancelled(robot.base.nav_goal)
