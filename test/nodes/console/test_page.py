"""The page's main uses, in a browser, against the real nodes and the simulated robot."""

import math
import re
import shutil
import signal
import time

import pytest

from support import require_ros

require_ros()

from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from sim_bridge.house.goals import house_goals
from support.console import SEARCH, expect, start_console
from support.robot import ASSIGNMENTS
from support.robot_on_topics import MAPPED, Robot, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.storage.episodes.journal import Journal

ROOMS = [each for each in house_goals(ASSIGNMENTS[0].house) if each.is_room]
MARKUP = "<b>lab</b> <img src=x onerror=alert(1)>"
LEARNING = {"policy": "demo", "adapt": "recall"}  # the policy that knows the generated house


def start_navigator(harness):
    return harness.start("navigator", **LEARNING, look_timeout=600, move_timeout=600)


@pytest.fixture(scope="module")
def robot(toured, tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("console")) as harness:
        shutil.copytree(toured, harness.folder / "state")
        navigator = start_navigator(harness)
        harness.start("adapter", **LEARNING)
        harness.start("watchdog", heartbeat_timeout=20)
        # On a busy machine the pilot's pose lags behind the fast clock.
        patient = {"sensor_timeout": 40, "navigator_timeout": 20, "arrival_tolerance": 1.5}
        robot = Robot(harness, MAPPED, speed=5, **patient)
        robot.navigator = navigator
        robot.console, robot.link = start_console(harness)
        wait_for(lambda: "Loaded on" in harness.log("navigator"))
        yield robot


@pytest.fixture
def operator(robot, open_page):
    operator = open_page(robot.link, "phone")
    expect(operator.page.get_by_text("places remembered").first).to_be_visible()
    expect(operator.state).to_have_text("Idle")
    robot.base.is_stuck = False
    return operator


def far_room(robot):
    return max(ROOMS, key=lambda room: math.dist(room.spots[0][1], robot.base.pose[:2, 3]))


def set_off(robot, operator):
    """Returns Nav2's goal, which ends only if it is cancelled."""
    robot.base.is_stuck, last = True, robot.base.nav_goal
    operator.type("Request", f"go to the {far_room(robot).words}")
    wait_for(lambda: robot.base.nav_goal is not last)
    return robot.base.nav_goal


def configure(robot, node, **values):
    for transition in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_CLEANUP):
        assert robot.harness.transition(transition, node)
    changes = [Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
    robot.harness.call(SetParameters, f"{node}/set_parameters", parameters=changes)
    for transition in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
        assert robot.harness.transition(transition, node)


def test_a_request_is_driven_shown_and_judged(robot, operator):
    room = far_room(robot)
    operator.type("Request", f"go to the {room.words} in ten minutes")
    expect(operator.activity).to_contain_text(f"Go to the {room.words} now?")
    operator.press("Yes")
    expect(operator.activity).to_contain_text(re.compile(r"[1-9] m so far"))
    operator.check_layout("driving")
    expect(operator.activity).to_contain_text(re.compile(r"Arrived · \d+% sure"))
    assert room.is_reached(robot.base.pose[:2, 3])

    operator.sees(operator.tab("Camera").get_by_role("img"))
    operator.check_layout("live-camera")
    right = operator.tab("Errands").get_by_role("button", name="Right:").first
    right.click()
    expect(right).to_have_attribute("aria-pressed", "true")
    assert Journal(robot.harness.folder / "state").entries()[-1].success()
    health = operator.tab("Health")
    for node in ("navigator", "pilot", "watchdog", "adapter"):
        expect(health).to_contain_text(f"{node}: OK")


def test_pause_resume_and_stop_reach_nav2_and_every_page(robot, operator, open_page):
    goal, other = set_off(robot, operator), open_page(robot.link, "desktop")
    expect(other.state).to_have_text("Driving")
    operator.press("Pause")
    assert is_cancelled(goal)
    expect(other.activity).to_contain_text("The robot is paused")

    operator.page.get_by_label("Request").fill("half a thought")
    operator.page.reload()
    expect(operator.activity).to_contain_text("(a search)")
    expect(operator.page.get_by_label("Request")).to_have_value("half a thought")

    other.press("Resume")
    wait_for(lambda: robot.base.nav_goal is not goal)
    operator.button("Stop").tap()
    assert is_cancelled(robot.base.nav_goal)
    expect(other.activity).to_contain_text("The operator has stopped the robot.")

    set_off(robot, operator)
    expect(other.state).to_have_text("Driving")
    expect(other.activity).not_to_contain_text(re.compile("stopped|paused"))
    operator.type("Request", "stop")
    assert is_cancelled(robot.base.nav_goal)


def test_a_stop_right_behind_a_request_is_not_overtaken(robot, operator):
    robot.base.is_stuck = True
    operator.page.get_by_label("Request").fill(f"go to the {far_room(robot).words}")
    both = "document.forms[0].requestSubmit(); document.getElementById('stop').click()"
    operator.page.evaluate(both)
    expect(operator.toast).to_contain_text(re.compile("stands still|stopped"))
    later = robot.base.time + 15  # a goal that had got through would still run then
    wait_for(lambda: robot.base.time > later)
    wait_for(lambda: robot.base.nav_goal.progress is not Progress.RUNNING)


def test_places_are_found_named_visited_and_renamed_and_markup_stays_text(robot, operator):
    room, page = far_room(robot), operator.page
    operator.type(SEARCH, room.words)
    operator.press("Match 1")
    operator.press("Name")
    operator.type("Name", "!!")
    expect(page.get_by_role("dialog")).to_contain_text("is no name")
    operator.type("Name", MARKUP)
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_label(SEARCH).fill("la")

    operator.press(f"Go to {MARKUP}")
    expect(operator.activity).to_contain_text(f"Arrived · 100% surego to {MARKUP}")
    assert room.is_reached(robot.base.pose[:2, 3])
    assert page.locator("b, img[src=x]").count() == 0

    operator.press(f"Edit {MARKUP}")
    operator.type("Name", "laundry")
    operator.press("Edit laundry")
    operator.press("Remove the name")
    expect(operator.button("Edit laundry")).to_be_hidden()


def test_a_tour_is_not_started_again_by_a_page_that_is_behind(robot, operator):
    operator.press("Look at everything again")
    expect(operator.activity).to_contain_text(re.compile(r"[1-9]\d* of \d+ places"))
    assert "under way" in operator.send(do="tour", renew=True)["error"]
    operator.press("Stop")
    expect(operator.activity).to_contain_text("Stopped")
    wait_for(lambda: robot.base.nav_goal.progress is not Progress.RUNNING)


def test_when_unsure_a_tap_picks_and_each_waypoint_can_be_approved(robot, operator):
    configure(robot, "navigator", least_confidence=1.0)
    configure(robot, "pilot", approval=True)
    room, last = far_room(robot), robot.base.nav_goal
    operator.type("Request", f"go to the {room.words}")
    expect(operator.activity).to_contain_text("Which one?")
    operator.press("Go to 1")
    expect(operator.button("Approve")).to_be_visible()
    operator.check_layout("approval")
    assert robot.base.nav_goal is last
    operator.press("Approve")
    expect(operator.activity).to_contain_text("Arrived")
    assert room.is_reached(robot.base.pose[:2, 3])
    configure(robot, "navigator", least_confidence=0.0)
    configure(robot, "pilot", approval=False)


def test_a_request_is_refused_while_the_navigator_is_down_and_history_outlives_it(robot, operator):
    def history():
        expect(operator.tab("Errands")).to_contain_text("Tap an errand")
        return operator.page.evaluate("import('./static/state.js').then((s) => s.state.errands)")

    def is_refused():
        text = f"go to the {far_room(robot).words}"
        operator.type("Request", text)
        expect(operator.page.get_by_label("Request")).to_have_value(text)
        refusal = "navigator (does not answer|is not run)"
        expect(operator.toast).to_contain_text(re.compile(f"{refusal}|connection"))
        # Fast DDS may stall on a dead node's port, for so long that the page reconnects.
        if "connection" in operator.toast.inner_text():
            operator.wait(lambda: re.search(refusal, ask(text).get("error", "")))

    def ask(text):
        time.sleep(0.5)
        return operator.send(do="say", text=text)

    def is_answered():
        return "error" not in ask("where are you?")

    start = robot.base.pose[:2, 3].copy()
    operator.type("Request", f"go to the {far_room(robot).words}")
    wait_for(lambda: math.dist(robot.base.pose[:2, 3], start) > 2)
    operator.press("Stop")
    expect(operator.activity).to_contain_text("Stopped")
    operator.wait(lambda: math.dist(history()[-1]["route"][-1], robot.base.pose[:2, 3]) < 1)
    before, goals = history(), len(robot.sim.nav2.received)
    assert math.dist(before[-1]["route"][0], start) < 0.5
    counters = operator.page.locator("#counters")

    robot.navigator.send_signal(signal.SIGSTOP)
    is_refused()
    robot.navigator.send_signal(signal.SIGCONT)
    operator.wait(is_answered)  # a request that had been kept would have come first
    robot.navigator.kill()
    is_refused()
    robot.console.kill()
    expect(operator.state).to_have_text("Offline")
    assert len(robot.sim.nav2.received) == goals

    start_console(robot.harness, console_port=re.search(r":(\d+)/", robot.link)[1])
    operator.page.reload()
    expect(operator.page.locator("#banner")).to_contain_text("The navigator is not running")
    start_navigator(robot.harness)
    assert history() == before
    expect(counters).to_contain_text(re.compile(r"Episodes[1-9]"))
    assert len(robot.sim.nav2.received) == goals
