"""The pilot in a process of its own, under Nav2's real rules: takeovers, failures and the dock."""

import math
import subprocess
import time
import uuid
from contextlib import ExitStack

import pytest

from support import require_ros

require_ros()

import rclpy
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav2_msgs import action as nav2_actions
from nav2_msgs.action import NavigateThroughPoses, NavigateToPose, Spin
from rclpy.action import ActionServer
from sensor_msgs.msg import BatteryState

from sim_bridge.nodes.nav2 import THROUGH_POSES
from sim_bridge.robot.base import BEHAVIOUR_SERVER, DOCKING_SERVER, NAVIGATOR
from support.robot import ASSIGNMENTS, farthest
from support.robot_on_topics import FakeNavigator, Robot, command, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros import msg
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import BodyRequest, Decision, Outcome, plain_waypoint
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES, read_answer
from vln_tta_ros.nodes.pilot.goals import pose_message
from vln_tta_ros.pilot.robot import Progress

needs_docking = pytest.mark.skipif(
    not hasattr(nav2_actions, "DockRobot"), reason="this Nav2 has no docking server"
)
has_codes = hasattr(NavigateToPose.Result(), "error_code")


class Piloted(Robot):
    """The test is its navigator, and its operator."""

    def __init__(self, harness, dock="", **settings):
        super().__init__(harness, speed=4, **{"sensor_timeout": 20} | settings)
        self.charger = self.trial.rig.charger
        self.received = self.sim.nav2.received
        if dock:
            self.sim.add_dock(dock)
        self.navigator = FakeNavigator(harness)
        self.clients = {}
        self.await_answers()

    def await_answers(self):
        """A new pilot may miss a look, or lack the clock, until it has discovered everything."""
        answers = []
        listener = topics.OBSERVATION.subscribe(self.harness.node, answers.append)

        def is_answered():
            look = msg.LookRequest(episode_id=uuid.uuid4().hex, pose_only=True)
            self.navigator._look.publish(look)
            time.sleep(2)
            return any(each.outcome == msg.Observation.ARRIVED for each in answers)

        wait_for(is_answered)
        self.harness.node.destroy_subscription(listener)

    def restart(self):
        self.pilot.terminate()
        self.pilot.wait()
        self.start_pilot()
        self.await_answers()

    def reset(self):
        with self.sim.lock:
            self.trial.put(ASSIGNMENTS[0])
            self.base.is_stuck = True
            self.base.is_active = True
            self.base.is_boxed_in = False
        self.let_pass(10)

    def let_pass(self, seconds):
        end = self.base.time + seconds
        wait_for(lambda: self.base.time > end)

    def answer(self):
        while (message := self.navigator.answer()).episode_id != self.episode:
            pass
        return read_answer(message)

    def look(self, pose_only=True):
        self.episode = uuid.uuid4().hex
        self.sequence = 0
        self.navigator._look.publish(msg.LookRequest(episode_id=self.episode, pose_only=pose_only))
        answer = self.answer()
        self.seen = answer.observation
        return answer

    def decide(self, decision):
        self.sequence += 1
        request = BodyRequest(self.episode, self.sequence, plain_waypoint(self.seen, decision))
        self.navigator._go.publish(MESSAGES.waypoint(request, 0))

    def drive(self):
        """Begin an episode, and return Nav2's goal once the pilot has sent it."""
        answer = self.look()
        assert answer.outcome is Outcome.ARRIVED, answer.message
        before = self.base.nav_goal
        candidate = farthest(self.seen)
        self.decide(Decision(candidate.place, (candidate,)))
        wait_for(lambda: self.base.nav_goal is not before)
        return self.base.nav_goal

    def dock(self):
        self.look()
        self.decide(Decision(STOP, dock=True))

    def carry_away(self):
        spots = [each.position[:2] for each in ASSIGNMENTS[0].house.places.values()]
        spot = min(spots, key=lambda at: abs(math.dist(at, self.base.pose[:2, 3]) - 3))
        with self.sim.lock:
            self.base.put(self.base.floor, *spot, 0.0)
        self.let_pass(4)

    def operate(self, kind, action, **fields):
        if action not in self.clients:
            self.clients[action] = self.harness.client(kind, action)
        return self.harness.send(self.clients[action], kind.Goal(**fields))

    def turned(self):
        pose = self.base.odom_to_map @ self.base.odometry @ planar(0, 0, 2.0)
        return pose_message(pose, MESSAGES.header(0, "map"))

    def lets_finish(self, sent):
        self.base.is_stuck = False
        wait_for(lambda: sent.is_done)
        return sent.status == GoalStatus.STATUS_SUCCEEDED

    def publisher(self, stack, node_name, kind, topic):
        """Return a publisher of a node with that name."""
        own = self.harness.node
        node = rclpy.create_node(node_name, namespace=own.get_namespace(), context=own.context)
        stack.callback(node.destroy_node)
        return node.create_publisher(kind, topic, 10)


@pytest.fixture(scope="module")
def shared_robot(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("harsh")) as harness:
        yield Piloted(harness, "nav2" if hasattr(nav2_actions, "DockRobot") else "")


@pytest.fixture
def robot(shared_robot):
    shared_robot.reset()
    return shared_robot


def velocity(kind, speed):
    message = kind()
    getattr(message, "twist", message).linear.x = speed
    return message


def publish_for(seconds, *sends):
    for _ in range(round(seconds / 0.05)):
        for publisher, message in sends:
            publisher.publish(message)
        time.sleep(0.05)


def test_an_operators_spin_beside_a_drive_ends_the_drive(robot):
    drive = robot.drive()
    sent = robot.operate(Spin, topics.SPIN, target_yaw=1.0)
    assert robot.answer().code is Code.TAKEN_OVER and is_cancelled(drive)
    assert robot.base.running(BEHAVIOUR_SERVER) and robot.lets_finish(sent)


def test_poses_that_nav2_refuses_free_the_robot_for_the_second_try(robot):
    drive = robot.drive()
    refused = robot.operate(NavigateThroughPoses, THROUGH_POSES, poses=[robot.turned()])
    answer = robot.answer()
    assert answer.code is Code.TAKEN_OVER and "send it again" in answer.message
    assert is_cancelled(drive) and not robot.lets_finish(refused)
    again = robot.operate(NavigateThroughPoses, THROUGH_POSES, poses=[robot.turned()])
    assert robot.lets_finish(again)


def test_following_an_object_is_a_takeover(robot):
    def follow(handle):
        handle.succeed()
        return Spin.Result()

    # Only the action's status is read, so any type stands for FollowObject.
    node = robot.harness.node
    ActionServer(node, Spin, "follow_object", follow)
    wait_for(lambda: robot.harness.result(robot.operate(Spin, "follow_object")))
    robot.let_pass(8)
    drive = robot.drive()
    robot.operate(Spin, "follow_object")
    answer = robot.answer()
    assert answer.code is Code.TAKEN_OVER and "follow_object" in answer.message
    assert is_cancelled(drive)


@pytest.mark.parametrize(
    ("kind", "topic"),
    [(Twist, "cmd_vel_teleop"), (TwistStamped, "cmd_vel_joy"), (Twist, "cmd_vel")],
)
def test_a_joystick_takes_over_unless_it_rests(robot, kind, topic):
    with ExitStack() as stack:
        stick = robot.publisher(stack, "teleop_twist_joy_node", kind, topic)
        wait_for(stick.get_subscription_count)
        drive = robot.drive()
        publish_for(1, (stick, velocity(kind, 0.0)))
        assert drive.progress is Progress.RUNNING
        publish_for(0.3, (stick, velocity(kind, 0.2)))
        answer = robot.answer()
    assert answer.code is Code.TAKEN_OVER and topic in answer.message and is_cancelled(drive)


@pytest.mark.skipif(not has_codes, reason="Humble does not tell publishers apart")
def test_nav2s_own_velocities_never_count_on_a_topic_that_a_joystick_shares(robot):
    with ExitStack() as stack:
        nav2 = robot.publisher(stack, "collision_monitor", Twist, "cmd_vel")
        stick = robot.publisher(stack, "teleop_twist_joy_node", Twist, "cmd_vel")
        wait_for(stick.get_subscription_count)
        drive = robot.drive()
        ahead = velocity(Twist, 0.3)
        publish_for(3, (nav2, ahead), (stick, Twist()))
        assert drive.progress is Progress.RUNNING
        pushed = velocity(Twist, -0.2)

        def push():
            publish_for(0.2, (nav2, ahead), (stick, pushed))
            return drive.progress is Progress.CANCELLED

        wait_for(push)
        assert robot.answer().code is Code.TAKEN_OVER


def test_nav2s_own_recoveries_are_no_takeover_and_no_path_is_named(robot):
    robot.base.is_boxed_in = True
    robot.base.is_stuck = False
    drive = robot.drive()
    answer = robot.answer()
    assert answer.outcome is Outcome.BLOCKED and drive.recoveries == 13, answer.message
    assert ("no path" if has_codes else "no reason") in answer.message


def test_a_deactivation_under_way_is_no_blocked_way_and_fails_the_doctor(robot, tmp_path):
    robot.drive()
    robot.base.is_active = False
    answer = robot.answer()
    assert answer.code is Code.GOAL_REJECTED and "is not active" in answer.message
    (config := tmp_path / "nav2.yaml").write_text("amcl: {ros__parameters: {alpha1: 0.2}}")
    words = command(robot.harness, "doctor", "--config", config, "--set", f"state_dir={tmp_path}")
    done = subprocess.run(words, capture_output=True, text=True, timeout=240)
    assert done.returncode == 1 and "FAIL motion: Nav2 is not active" in done.stdout
    assert f"FAIL settings: {config}: has no section" in done.stdout


@needs_docking
def test_an_operators_goal_on_the_way_to_the_dock_is_not_replaced(robot):
    robot.carry_away()
    count = len(robot.received)
    robot.dock()
    wait_for(lambda: any(each.startswith(topics.GOAL_MARK) for each in robot.received[count:]))
    sent = robot.operate(NavigateToPose, topics.NAVIGATE, pose=robot.turned())
    assert robot.answer().code is Code.TAKEN_OVER
    assert robot.lets_finish(sent) and robot.received[-1] == sent.id


@needs_docking
def test_an_operators_goal_ends_the_last_stretch_onto_the_dock(robot):
    robot.dock()
    approach = wait_for(lambda: robot.base.running(DOCKING_SERVER))
    robot.let_pass(4)
    sent = robot.operate(NavigateToPose, topics.NAVIGATE, pose=robot.turned())
    assert robot.answer().code is Code.TAKEN_OVER and is_cancelled(approach)
    assert robot.lets_finish(sent)


@needs_docking
def test_a_battery_tells_of_the_dock_and_of_a_low_charge(robot):
    def look_with(**fields):
        robot.sim.dock._battery_state = lambda: BatteryState(**fields)
        robot.let_pass(4)
        answer = robot.look()
        return answer.docked, answer.battery_low

    charging = BatteryState.POWER_SUPPLY_STATUS_CHARGING
    full = BatteryState.POWER_SUPPLY_STATUS_FULL
    try:
        assert look_with(percentage=0.1, power_supply_status=charging) == (True, True)
        assert look_with(percentage=1.0, power_supply_status=full) == (False, False)
        assert look_with(percentage=math.nan, current=1.2) == (True, False)
        assert look_with(percentage=0.0, current=-0.7) == (False, False)
        assert look_with(percentage=15.0) == (False, True)
    finally:
        del robot.sim.dock._battery_state


@needs_docking
def test_a_restarted_pilot_knows_of_a_docking_without_a_battery(robot):
    robot.sim.dock._battery_state = BatteryState
    robot.carry_away()
    robot.base.is_stuck = False
    robot.dock()
    answer = robot.answer()
    assert answer.docked and robot.charger.is_docked(), answer.message
    robot.restart()
    assert robot.look().docked
    robot.decide(Decision(STOP, undock=True))
    assert not robot.answer().docked and not robot.charger.is_docked()
    assert not robot.look().docked and robot.charger.undockings == 1


@pytest.mark.parametrize("is_back", [True, False], ids=["restarted", "dead"])
def test_a_killed_navigator_is_noticed_while_the_graph_still_lists_it(robot, is_back):
    """The stand-in keeps it listed for 20 s, after which the message would be 'has gone'."""
    drive = robot.drive()
    robot.let_pass(4)
    robot.sim.nav2.kill_navigator()
    if is_back:
        robot.sim.nav2.restart_navigator()
    answer = robot.answer()
    if not is_back:
        robot.sim.nav2.restart_navigator()
    assert answer.code is Code.FAULT
    assert "been silent" in answer.message or (is_back and "restarted" in answer.message)
    assert is_cancelled(drive)  # the controller would follow its path to the end
    robot.reset()
    assert robot.drive() is robot.base.running(NAVIGATOR)


@needs_docking
def test_an_unknown_dock_is_named(tmp_path):
    with RosHarness(tmp_path) as harness:
        robot = Piloted(harness, "nav2", dock_id="garage")
        robot.dock()
        answer = robot.answer()
    assert answer.code is Code.UNKNOWN_PLACE and "no dock called 'garage'" in answer.message


def test_a_turtlebot_docks_and_wakes_through_its_own_actions(tmp_path):
    pytest.importorskip("irobot_create_msgs")
    with RosHarness(tmp_path) as harness:
        robot = Piloted(harness, "turtlebot4", dock_action="dock", undock_action="undock")
        robot.base.is_stuck = False
        robot.dock()
        assert robot.answer().docked
        robot.restart()  # so it has never heard the camera, the laser or the localisation
        asleep = robot.look(pose_only=False)
        assert asleep.docked and asleep.observation.panorama is None
        robot.decide(Decision(STOP, undock=True))
        awake = robot.answer()
        assert not awake.docked and awake.observation.candidates, awake.message
        assert awake.observation.panorama is not None
        assert math.dist(awake.observation.pose.position[:2], robot.base.pose[:2, 3]) < 0.3
