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

from sim_bridge.house.goals import house_goals
from support.robot import ASSIGNMENTS
from support.robot_on_topics import MAPPED, Robot, command, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.clients.commander import Commander
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.srv import ListEpisodes, NamePlace
from vln_tta_ros.storage.episodes.journal import Journal

GOALS = {each.words: each for each in house_goals(ASSIGNMENTS[0].house)}


def start(harness, toured, navigator=None, **pilot):
    shutil.copytree(toured, harness.folder / "state")
    patient = {"look_timeout": 600, "move_timeout": 600, "use_sim_time": True}
    harness.start("navigator", adapt="recall", **patient, **navigator or {})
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
    assert answer.error_code == Code.NONE and "The robot is in " in answer.error_msg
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


def test_typed_pause_and_resume_press_the_buttons_and_a_stop_keeps_the_pause(robot):
    harness = robot.harness
    with Commander(harness.namespace, timeout=90) as commander:
        handle, goal = set_off(robot, "go to the office")
        assert commander.go("pause").error_code == Code.NONE and is_cancelled(goal)
        assert commander.go("resume").error_code == Code.NONE
        wait_for(lambda: robot.base.nav_goal is not goal)
        commander.go("Robbie, pause please")
        commander.stop()
        assert harness.result(handle).error_code == Code.CANCELLED
        assert commander.status().pilot.state == PilotStatus.PAUSED
        assert commander.go("approve").error_code == Code.REFUSED
        assert commander.go("resume").kind == "resume"


def test_a_request_with_a_chore_moves_only_after_a_yes(robot):
    robot.base.is_stuck = False
    text = "go to the stove and fetch the mail"
    count = len(robot.sim.nav2.received)
    asked = run(robot, "say", text)
    assert asked.returncode == 1 and "fetch the mail" in asked.stderr
    assert run(robot, "stop").returncode == 0
    assert "no open question" in run(robot, "say", "yes").stderr
    assert run(robot, "say", "--ask", text, text="n\n").returncode == 1
    assert len(robot.sim.nav2.received) == count
    assert run(robot, "say", "--ask", text, text="y\n").returncode == 0
    assert GOALS["stove"].is_reached(robot.base.pose[:2, 3].tolist())


def test_a_wait_can_be_stopped_and_the_next_step_never_runs(robot):
    count = len(robot.sim.nav2.received)
    statuses = robot.harness.inbox(topics.STATUS)
    handle = robot.harness.send_instruction("wait 50 minutes, then go to the office")
    wait_for(lambda: statuses().state == PilotStatus.DECIDING)
    assert robot.harness.result(robot.harness.send_instruction("stop")).error_code == Code.NONE
    assert robot.harness.result(handle).error_code == Code.CANCELLED
    assert len(robot.sim.nav2.received) == count


def test_a_trip_to_a_name_is_in_the_journals_listing(robot):
    robot.base.is_stuck = False
    harness = robot.harness
    x, y = robot.base.track[0].tolist()
    with Buildings(harness.folder / "state")["building"].edit() as edit:
        edit.names.give({"Bus stop": PlaceMatch("", x, y, 0.0)})
    result = harness.result(harness.send_instruction("go to the bus stop"))
    listed = harness.call(ListEpisodes, topics.LIST_EPISODES)
    assert result.error_code == Code.NONE
    assert (listed.episodes[-1].episode_id, listed.episodes[-1].kind) == (
        result.episode_id,
        "place",
    )


def test_a_pose_that_has_gone_stale_is_not_named(robot):
    def is_named(name):
        return robot.harness.call(NamePlace, topics.NAME_PLACE, name=name, replace=True).success

    robot.sim.silent = {"localisation"}
    try:
        wait_for(lambda: not is_named("somewhere"))
    finally:
        robot.sim.silent = set()
    wait_for(lambda: is_named("somewhere"))


def test_without_sorting_a_goals_words_are_followed_as_a_route(toured, tmp_path):
    with RosHarness(tmp_path) as harness:
        robot = start(harness, toured, navigator={"sort_requests": False})
        robot.base.is_stuck = False
        result = harness.result(harness.send_instruction("go to the fridge", max_steps=2))
    [entry] = Journal(tmp_path / "state").with_id(result.episode_id)
    assert entry.read().kind == "route" and len(entry.read().steps[0].proposed.actions) > 1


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
        assert harness.result(harness.send_instruction("approve")).error_code == Code.NONE
        wait_for(lambda: robot.base.goals)
        assert GOALS["bathtub"].is_reached(robot.base.goals[-1].tolist())
