"""Kinds of request, names, docking and the Python client, across processes."""

import json
import math
import shutil
import subprocess
import sys

import pytest

from support import ROOT, require_ros

require_ros()

from nav2_msgs.action import DockRobot, NavigateToPose
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import String
from std_srvs.srv import SetBool

from sim_bridge.house.goals import house_goals
from support.robot import ASSIGNMENTS
from support.robot_on_topics import MAPPED, Robot, command, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros.core.codes import Code
from vln_tta_ros.nodes.clients.commander import Commander
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Progress

GOALS = {each.words: each for each in house_goals(ASSIGNMENTS[0].house)}


def start(harness, toured, **pilot):
    shutil.copytree(toured, harness.folder / "state")
    patient = {"look_timeout": 600, "move_timeout": 600, "use_sim_time": True}
    harness.start("navigator", adapt="recall", **patient)
    robot = Robot(harness, MAPPED, speed=8, sensor_timeout=40, navigator_timeout=20, **pilot)
    wait_for(lambda: "Loaded on" in harness.log("navigator"))
    return robot


@pytest.fixture(scope="module")
def robot(toured, tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("requests")) as harness:
        yield start(harness, toured)


def run(robot, *words, text=""):
    words = command(robot.harness, *words, "--wait", "90")
    return subprocess.run(words, input=text, capture_output=True, text=True, timeout=240)


def set_off(robot, text):
    robot.base.is_stuck, last = True, robot.base.nav_goal
    handle = robot.harness.send_instruction(text)
    wait_for(lambda: robot.base.nav_goal is not last)
    return handle, robot.base.nav_goal


def test_questions_and_remarks_leave_an_errand_alone_and_a_typed_stop_ends_it(robot):
    harness = robot.harness
    handle, goal = set_off(robot, "go to the bathtub")
    answer = harness.result(harness.send_instruction("Where are you?"))
    assert answer.error_code == Code.NONE and "The robot is at" in answer.error_msg
    assert harness.result(harness.send_instruction("Good morning!")).error_code == Code.REFUSED
    [best, *_] = json.loads(run(robot, "where", "the bathtub", "--json").stdout)["matches"]
    assert GOALS["bathtub"].is_reached((best["x"], best["y"]))
    assert robot.base.nav_goal is goal and goal.progress is Progress.RUNNING
    publisher = topics.INSTRUCTION.publisher(harness.node)
    wait_for(publisher.get_subscription_count)
    publisher.publish(String(data="Do not move."))
    assert is_cancelled(goal) and harness.result(handle).error_code == Code.CANCELLED


def test_a_named_pose_is_found_again_and_say_offers_choices(robot):
    robot.base.is_stuck, named = False, robot.base.pose[:2, 3]
    assert "now called 'Post 7'" in run(robot, "places", "name", "Post 7").stdout
    twice = next(words for words, each in GOALS.items() if len(each.spots) > 1)
    count = len(robot.sim.nav2.received)
    declined = run(robot, "say", "--ask", f"go to the {twice}")
    assert declined.returncode == 1 and "2. (" in declined.stdout
    assert len(robot.sim.nav2.received) == count
    assert run(robot, "say", "--ask", f"go to the {twice}", text="2\n").returncode == 0
    assert GOALS[twice].is_reached(robot.base.pose[:2, 3].tolist())
    assert "Confidence: 100%" in run(robot, "say", "go to post 7").stdout
    assert math.dist(robot.base.pose[:2, 3], named) < 0.5


def test_the_example_script_makes_its_rounds(robot):
    robot.base.is_stuck = False
    words = [sys.executable, ROOT / "examples/rounds.py", "the stove", "the zorp"]
    words += ["--namespace", robot.harness.namespace]
    printed = subprocess.run(words, capture_output=True, text=True, timeout=240, check=True).stdout
    assert "the stove: reached" in printed and "the zorp: unknown" in printed
    assert any(GOALS["stove"].is_reached(each.tolist()) for each in robot.base.track)


def test_dock_uses_nav2s_action_whose_own_drive_is_no_takeover(robot):
    node, asked = robot.harness.node, []
    navigate = ActionClient(node, NavigateToPose, topics.NAVIGATE)

    async def dock(goal):
        asked.append(goal.request.dock_id)
        staging = NavigateToPose.Goal()
        staging.pose.pose.position.x, staging.pose.pose.position.y = robot.base.track[0].tolist()
        await (await navigate.send_goal_async(staging)).get_result_async()
        goal.succeed()
        return DockRobot.Result()

    robot.base.is_stuck = False
    with Commander(robot.harness.namespace, timeout=90) as commander:
        assert "docking server" in commander.go("dock").message
        ActionServer(
            node,
            DockRobot,
            topics.DOCK,
            dock,
            cancel_callback=lambda goal: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        reply = wait_for(lambda: (own := commander.go("Dock.")) and asked and own)
        assert (reply.error_code, reply.kind, asked) == (Code.NONE, "place", ["home_dock"])
        commander.stop()
        assert wait_for(lambda: commander.status().location).building == "building"


def test_a_whole_way_waits_for_approval(toured, tmp_path):
    with RosHarness(tmp_path) as harness:
        robot, notice = start(harness, toured, approval=True), harness.inbox(topics.NOTICE)
        wait_for(lambda: topics.NOTICE.has_publisher(harness.node))
        harness.send_instruction("go to the bathtub")
        assert notice().data == topics.AWAITING_APPROVAL and not robot.sim.nav2.received
        assert harness.call(SetBool, topics.APPROVE, data=True).success
        wait_for(lambda: robot.base.goals)
        assert GOALS["bathtub"].is_reached(robot.base.goals[-1].tolist())
