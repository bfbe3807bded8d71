"""The operator's controls, takeovers and truthful results, across processes."""

import subprocess
from xml.etree import ElementTree

import pytest

from support import require_ros

require_ros()

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose, Spin
from rclpy.action import GoalResponse
from std_srvs.srv import Trigger

from sim_bridge.robot.rig import RobotSpec
from support.robot_on_topics import TEXT, FakeNavigator, Robot, command, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros.core.codes import Code
from vln_tta_ros.msg import Observation, PilotStatus
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import read_answer
from vln_tta_ros.pilot.robot import Progress

pytestmark = pytest.mark.xdist_group("operator")


class WatchedRobot(Robot):
    def __init__(self, harness, spec=None, **settings):
        self.status, self.notices = PilotStatus(), []
        topics.STATUS.subscribe(harness.node, lambda status: setattr(self, "status", status))
        topics.NOTICE.subscribe(harness.node, lambda notice: self.notices.append(notice.data))
        super().__init__(harness, spec, speed=5, **{"sensor_timeout": 15} | settings)
        self.received = self.sim.nav2.received
        self.await_state(PilotStatus.IDLE)

    def await_state(self, state):
        wait_for(lambda: self.status.state == state)

    def run(self, *words):
        words = command(self.harness, *words, "--wait", "60")
        return subprocess.run(words, capture_output=True, text=True, timeout=120)

    def send_own_goal(self, kind=NavigateToPose, action=topics.NAVIGATE):
        client, goal = self.harness.client(kind, action), kind.Goal()
        if kind is NavigateToPose:
            goal.pose.pose.position.x, goal.pose.pose.position.y = self.base.pose[:2, 3].tolist()
        handle = self.harness.send(client, goal)
        wait_for(lambda: self.received[-1:] == [handle.id])
        return handle

    def stays_quiet(self, seconds=4):
        count, end = len(self.received), self.base.time + seconds
        wait_for(lambda: self.base.time > end)
        return len(self.received) == count


@pytest.fixture(scope="module")
def shared_robot(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("operator")) as harness:
        harness.start(
            "navigator", adapt="none", look_timeout=60, move_timeout=60, use_sim_time=True
        )
        yield WatchedRobot(harness, navigator_timeout=20)


@pytest.fixture
def robot(shared_robot):
    base = shared_robot.base
    base.is_stuck, base.is_active, base.is_boxed_in = True, True, False
    shared_robot.notices.clear()
    return shared_robot


def test_the_verb_stops_a_drive_and_the_status_follows(robot):
    handle, goal = robot.set_off()
    robot.await_state(PilotStatus.DRIVING)
    assert robot.status.place and not robot.status.ended
    assert robot.run("stop").returncode == 0 and is_cancelled(goal)
    result = robot.harness.result(handle)
    assert result.error_code == Code.CANCELLED
    robot.await_state(PilotStatus.IDLE)
    assert (robot.status.episode_id, robot.status.reason) == (result.episode_id, Code.CANCELLED)
    assert robot.stays_quiet()


def test_a_pause_outlasts_the_navigators_timeout(robot):
    handle, goal = robot.set_off()
    assert robot.run("pause").returncode == 0 and is_cancelled(goal)
    robot.await_state(PilotStatus.PAUSED)
    with robot.sim.lock:
        robot.base.time += 70
    assert robot.stays_quiet()
    assert robot.run("resume").returncode == 0
    wait_for(lambda: robot.base.nav_goal is not goal)
    assert robot.harness.call(Trigger, topics.STOP).success and is_cancelled(robot.base.nav_goal)
    assert robot.harness.result(handle).error_code == Code.CANCELLED


@pytest.mark.parametrize(
    ("kind", "action"), [(NavigateToPose, topics.NAVIGATE), (Spin, topics.SPIN)]
)
def test_an_operators_goal_ends_the_episode_and_keeps_the_next_from_starting(robot, kind, action):
    handle, _ = robot.set_off()
    own = robot.send_own_goal(kind, action)
    assert robot.harness.result(handle).error_code == Code.TAKEN_OVER
    result = robot.harness.result(robot.harness.send_instruction(TEXT))
    assert result.error_code == Code.TAKEN_OVER and action in result.error_msg
    assert robot.received[-1] == own.id
    assert robot.base.nav_goal.progress is Progress.RUNNING
    robot.harness.cancel(own)
    robot.harness.result(own)
    assert robot.stays_quiet()


def test_say_fails_with_the_pilots_reason(robot):
    robot.base.is_active = False
    said = robot.run("say", TEXT)
    assert said.returncode == 1 and "Nav2 has rejected the goal" in said.stderr
    assert robot.status.reason == PilotStatus.GOAL_REJECTED


def test_recoveries_are_announced_and_a_blocked_robot_reports_no_success(robot):
    robot.base.is_stuck, robot.base.is_boxed_in = False, True
    result = robot.harness.result(robot.harness.send_instruction(TEXT, max_steps=2))
    assert result.error_code == Code.BLOCKED and "The last goal failed" in result.error_msg
    wait_for(lambda: robot.status.reason == PilotStatus.BLOCKED)
    assert robot.status.recoveries >= 3 and sum("recovery" in each for each in robot.notices) == 1


def test_the_doctor_compares_the_running_nodes_with_the_file(robot, tmp_path):
    settings = "{approval: true, goal_timeout: 1000.0, use_sim_time: true}"
    (config := tmp_path / "robot.yaml").write_text(f"/**:\n  ros__parameters: {settings}")
    words = command(robot.harness, "doctor", "--config", config, "--set", f"state_dir={tmp_path}")
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    [line] = [each for each in done.stdout.splitlines() if each.startswith("FAIL pilot")]
    assert done.returncode == 1 and "approval is False, not True" in line
    assert "goal_timeout" not in line and "adapter: It is not running" in done.stdout


@pytest.mark.parametrize("moment", ["spin", "approval", "inference"])
def test_stop_works_in_any_state(harness, moment):
    spec = RobotSpec("spin") if moment == "spin" else None
    robot, navigator = WatchedRobot(harness, spec, approval=True), FakeNavigator(harness)
    if moment == "spin":
        navigator.begin()
        wait_for(lambda: robot.received)
    else:
        seen = read_answer(navigator.look()).observation
    if moment == "approval":
        navigator.go(seen, 1)
        robot.await_state(PilotStatus.AWAITING_APPROVAL)
    assert harness.call(Trigger, topics.STOP).success
    robot.await_state(PilotStatus.IDLE)
    if moment == "inference":
        navigator.go(seen, 1)
    assert (
        navigator.answer().outcome == Observation.CANCELLED and "operator" in robot.status.message
    )
    assert is_cancelled(robot.base.nav_goal) if moment == "spin" else not robot.received


def test_a_takeover_during_inference_holds_even_if_that_goal_is_over(harness):
    robot, navigator = WatchedRobot(harness, behavior_tree="no_recoveries"), FakeNavigator(harness)
    seen = read_answer(navigator.look()).observation
    robot.base.is_stuck = False
    harness.result(robot.send_own_goal())
    wait_for(lambda: robot.status.reason == PilotStatus.TAKEN_OVER)
    navigator.go(seen, 1)
    assert navigator.answer().outcome == Observation.CANCELLED and len(robot.received) == 1

    trees = []
    server = robot.sim.nav2.servers[0]
    server.register_goal_callback(lambda g: trees.append(g.behavior_tree) or GoalResponse.ACCEPT)
    navigator.go(read_answer(navigator.look("next")).observation, 1, "next")
    tags = {each.tag for each in ElementTree.parse(wait_for(lambda: trees)[0]).iter()}
    assert "FollowPath" in tags and not tags & {"Spin", "BackUp", "RecoveryNode"}


def test_another_pose_on_the_goal_topic_is_a_takeover(harness):
    topic, goals = topics.Topic("goal_pose", PoseStamped), []
    topic.subscribe(harness.node, goals.append)
    operator = topic.publisher(harness.node)
    robot, navigator = WatchedRobot(harness, goal_topic=topic.name), FakeNavigator(harness)
    navigator.go(read_answer(navigator.look()).observation, 1)
    wait_for(lambda: goals and operator.get_subscription_count() == 2)
    operator.publish(PoseStamped())
    assert navigator.answer().outcome == Observation.CANCELLED and robot.stays_quiet()
    assert robot.status.reason == PilotStatus.TAKEN_OVER and goals[1:] == [PoseStamped()]


def test_stop_without_a_pilot_says_so(harness):
    done = subprocess.run(command(harness, "stop", "--wait", "1"), capture_output=True, text=True)
    assert done.returncode == 1 and "No pilot answered" in done.stderr
