"""The pilot, its watchdog and a navigator in processes of their own, on the simulated robot."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from support import ROOT, load, require_ros

require_ros()

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from nav2_msgs.action import NavigateToPose
from rclpy.action import GoalResponse
from std_srvs.srv import SetBool

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from support.robot import farthest
from support.robot_on_topics import TEXT, FakeNavigator, Robot, command, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros import msg
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import read_answer
from vln_tta_ros.nodes.pilot import display
from vln_tta_ros.pilot.robot import Progress


class TestStopping:
    """Without a watchdog until the last test, so it is the pilot that cancels."""

    @pytest.fixture(scope="class")
    def robot(self, tmp_path_factory):
        with RosHarness(tmp_path_factory.mktemp("stopping")) as harness:
            harness.navigator = harness.start("navigator", adapt="none", look_timeout=60)
            yield Robot(harness)

    def test_a_cancel(self, robot):
        goal_handle, goal = robot.set_off()
        robot.harness.cancel(goal_handle)
        assert is_cancelled(goal)
        assert robot.harness.result(goal_handle).error_code == Code.CANCELLED

    def test_a_new_instruction(self, robot):
        _, goal = robot.set_off()
        goal_handle, next_goal = robot.set_off()
        assert is_cancelled(goal)
        robot.harness.cancel(goal_handle)
        assert is_cancelled(next_goal)

    @pytest.mark.parametrize("node", ["navigator", "pilot"])
    def test_deactivation(self, robot, node):
        goal_handle, goal = robot.set_off()
        assert robot.harness.transition(Transition.TRANSITION_DEACTIVATE, node)
        if node == "pilot":  # at once, as a lifecycle manager does
            assert robot.harness.transition(Transition.TRANSITION_CLEANUP, node)
        assert is_cancelled(goal)
        assert robot.harness.result(goal_handle).error_code == Code.CANCELLED
        if node == "pilot":
            assert robot.harness.transition(Transition.TRANSITION_CONFIGURE, node)
        assert robot.harness.transition(Transition.TRANSITION_ACTIVATE, node)

    @pytest.mark.parametrize("sensor", ["camera", "laser", "odometry", "localisation"])
    def test_a_silent_sensor(self, robot, sensor):
        goal_handle, goal = robot.set_off()
        notice = robot.harness.inbox(topics.NOTICE)
        robot.sim.silent.add(sensor)
        assert is_cancelled(goal)
        robot.sim.silent.clear()
        result, name = robot.harness.result(goal_handle), {"laser": "scan"}.get(sensor, sensor)
        assert result.error_code == Code.SENSOR_FAULT
        assert name in notice().data and name in result.error_msg
        recovered = robot.base.time + 1.5
        wait_for(lambda: robot.base.time > recovered)

    def test_a_jump_of_the_map(self, robot):
        goal_handle, goal = robot.set_off()
        with robot.sim.lock:
            robot.base.map_offset = planar(1.0, 1.0, 0.0)
            robot.base.localise()
        assert is_cancelled(goal)
        wait_for(lambda: robot.base.nav_goal is not goal)  # the episode goes on
        robot.harness.cancel(goal_handle)
        assert is_cancelled(robot.base.nav_goal)

    def test_a_goal_that_is_accepted_after_the_cancel(self, robot):
        server, asked, answer = robot.sim.nav2.servers[0], threading.Event(), threading.Event()

        def dither(request):
            asked.set()
            answer.wait(60)
            return GoalResponse.ACCEPT

        def endings():  # from the log, as a subscriber this new may miss the notice
            return robot.harness.log("pilot").count("ended the episode")

        last = robot.base.nav_goal
        with RosHarness(robot.harness.folder, robot.harness.namespace) as other:
            server.register_goal_callback(dither)
            other.callback(answer.set)
            other.callback(server.register_goal_callback, None)
            goal_handle = other.send_instruction(TEXT)
            assert asked.wait(60)
            before = endings()
            other.cancel(goal_handle)
            wait_for(lambda: endings() > before)
        wait_for(lambda: robot.base.nav_goal is not last)
        assert is_cancelled(robot.base.nav_goal)

    def test_ctrl_c_in_say(self, robot):
        last = robot.base.nav_goal
        say = subprocess.Popen(
            command(robot.harness, "say", TEXT), stdout=subprocess.PIPE, text=True
        )
        assert say.stdout.readline().startswith("1. Go to (")
        wait_for(lambda: robot.base.nav_goal is not last)
        say.send_signal(signal.SIGINT)
        assert is_cancelled(robot.base.nav_goal)
        assert say.wait(60) == 130

    @pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
    def test_the_pilots_end(self, robot, how):
        def lasting_goal():
            _, goal = robot.set_off()
            time.sleep(2.5)  # longer than the watchdog's timeout, as nothing is to happen
            return goal if goal.progress is Progress.RUNNING else None

        if how == signal.SIGKILL:
            robot.harness.start("watchdog", heartbeat_timeout=1.5)
            node = robot.harness.node
            wait_for(lambda: node.count_subscribers(topics.PILOT_HEARTBEAT.resolved(node)))
            goal = wait_for(lasting_goal)  # it cancels until it has discovered the pilot
        else:
            _, goal = robot.set_off()
        robot.pilot.send_signal(how)
        assert is_cancelled(goal)
        robot.restart_pilot()

    def test_a_dead_navigator(self, robot):
        _, goal = robot.set_off()
        robot.harness.navigator.kill()
        assert is_cancelled(goal)
        assert wait_for(lambda: "The navigator is silent" in robot.harness.log("pilot"))

    def test_the_watchdog_leaves_others_goals_alone(self, robot):
        client = robot.harness.client(NavigateToPose, topics.NAVIGATE)
        goal, last = NavigateToPose.Goal(), robot.base.nav_goal
        at, (x, y) = goal.pose.pose.position, robot.base.pose[:2, 3].tolist()
        at.x, at.y = x + 1.0, y + 1.0  # the same spot, as the map has jumped
        goal.pose.pose.orientation.z, goal.pose.pose.orientation.w = 1.0, 0.0
        robot.harness.send(client, goal)
        wait_for(lambda: robot.base.nav_goal is not last)
        time.sleep(2.5)
        assert robot.base.nav_goal.progress is Progress.RUNNING


def test_the_pilot_outlasts_a_goal_that_nav2_forgets(tmp_path):
    with RosHarness(tmp_path) as harness:
        robot = Robot(harness, speed=5, goal_timeout=5, sensor_timeout=60)
        navigator = FakeNavigator(harness)
        navigator.go(read_answer(navigator.look()).observation, 1)
        wait_for(lambda: robot.sim.nav2._goals)
        with robot.sim.lock:
            robot.sim.nav2._goals = []
        answers = [navigator.answer(), navigator.look("second"), navigator.look("third")]
        assert [each.outcome for each in answers] == [answers[0].CANCELLED] * 2 + [0]
        assert "An earlier goal does not end" in harness.log("pilot")


def test_the_pilot_outlasts_a_goal_that_nav2_never_answers(tmp_path, monkeypatch):
    async def drop(request):
        pass

    with RosHarness(tmp_path) as harness:
        robot, navigator = Robot(harness), FakeNavigator(harness)
        monkeypatch.setattr(robot.sim.nav2.servers[0], "_execute_goal_request", drop)
        navigator.go(read_answer(navigator.look()).observation, 1)
        assert navigator.answer().outcome == msg.Observation.CANCELLED
        assert navigator.look("second").outcome == msg.Observation.ARRIVED
        assert "Nav2 has not answered" in harness.log("pilot")


def test_an_episodes_time_counts_from_the_first_tick_of_the_clock(tmp_path, monkeypatch):
    ticking, tick = threading.Event(), RobotOnTopics._tick
    monkeypatch.setattr(RobotOnTopics, "_tick", lambda self: ticking.is_set() and tick(self))
    with RosHarness(tmp_path) as harness:
        robot, navigator = Robot(harness, sensor_timeout=30), FakeNavigator(harness)
        robot.base.time, robot.base.is_stuck = 1e6, False
        assert navigator.look("first").outcome == msg.Observation.CANCELLED
        assert "Nothing has come on /clock" in harness.log("pilot")
        threading.Timer(0.5, ticking.set).start()
        navigator.go(read_answer(navigator.look()).observation, 1)
        assert navigator.answer().outcome != msg.Observation.CANCELLED


def test_approved_waypoints_go_to_another_stack_and_are_shown(tmp_path):
    with RosHarness(tmp_path) as harness:
        goal = harness.inbox(topics.Topic("goal_pose", PoseStamped))
        shown = [harness.inbox(each) for each in (display.MARKERS, display.PATH, display.PANORAMA)]
        notice = harness.inbox(topics.NOTICE)
        robot = Robot(harness, goal_topic="goal_pose", approval=True, odometry_topic="odom")
        navigator = FakeNavigator(harness)
        first = navigator.look()
        assert bytes(first.compressed_panorama.data[:2]) == b"\xff\xd8" and not first.panorama.data
        navigator.go(read_answer(first).observation, 1)
        assert notice().data == topics.AWAITING_APPROVAL
        assert harness.call(SetBool, topics.APPROVE, data=False).success
        second = navigator.answer()
        assert second.outcome == msg.Observation.REJECTED
        navigator.go(seen := read_answer(second).observation, 2)
        assert notice().data == topics.AWAITING_APPROVAL
        assert harness.call(SetBool, topics.APPROVE, data=True).success
        at = goal().pose.position
        assert (at.x, at.y) == pytest.approx(farthest(seen).position[:2], abs=0.01)
        navigator.end()
        at = goal().pose.position
        assert (at.x, at.y) == pytest.approx(robot.base.pose[:2, 3], abs=0.15)
        assert robot.base.goals == []
        markers, path, panorama = (each() for each in shown)
        assert "100%" in [each.text for each in markers.markers]
        assert (len(path.poses), panorama.width) == (1, 1024)
        assert "libtorch" not in open(f"/proc/{robot.pilot.pid}/maps").read()  # noqa: SIM115


def test_two_robots_run_in_two_namespaces(tmp_path):
    with ExitStack() as stack:
        harnesses = [stack.enter_context(RosHarness(tmp_path)) for _ in range(2)]
        for harness in harnesses:
            harness.start("navigator", adapt="recall", look_timeout=100)
        health = harnesses[0].inbox(topics.Topic("/diagnostics", DiagnosticArray))
        robots = [
            Robot(harness, RobotSpec(camera), speed=5, sensor_timeout=30, navigator_timeout=20)
            for harness, camera in zip(harnesses, ("spin", "equirectangular"), strict=True)
        ]
        for robot in robots:
            robot.base.is_stuck = False
        orders = [harness.send_instruction(TEXT, max_steps=2) for harness in harnesses]
        for robot, goal_handle in zip(robots, orders, strict=True):
            result = robot.harness.result(goal_handle)
            assert result.error_code == Code.STEP_LIMIT, result.error_msg
            assert result.episode_id.startswith(robot.harness.namespace[1:])
            assert len(robot.base.goals) == 2
        saved = tmp_path / "state/maps/building.json"
        assert wait_for(lambda: saved.exists() and len(load(saved)["places"]) > 6)
        name = f"vln_tta_ros: {harnesses[1].namespace}/pilot"
        status = wait_for(
            lambda: [s for s in health().status if s.name == name and "wat" in s.message]
        )
        assert status[0].level == DiagnosticStatus.WARN


def test_the_robot_demo_runs_across_processes(tmp_path):
    words = [sys.executable, ROOT / "scripts/vln-tta", "demo", "--robot", "--limit", "2"]
    subprocess.run([*words, "--adapt", "auto", "--out", tmp_path], check=True, timeout=400)
    scores = load(tmp_path / "metrics.json")
    assert (scores["episodes"], scores["waypoints_in_walls"]) == (2, 0) and scores["tl"] > 5
    assert (tmp_path / "report.html").read_text().count('class="walked"') == 2
    [tour] = scores["run"]["tours"]
    assert tour["places"] > 20 and tour["metres"] > 30 and scores["collisions"] == 0
