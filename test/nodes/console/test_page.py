"""The page's main uses, in a browser, against the real nodes and the simulated robot."""

import math
import re
import shutil

import pytest

from support import require_ros

require_ros()

from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from sim_bridge.house.goals import house_goals
from support.console import expect, start_console
from support.robot import ASSIGNMENTS
from support.robot_on_topics import MAPPED, Robot, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros import msg
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.storage.episodes.journal import Journal

ROOMS = [each for each in house_goals(ASSIGNMENTS[0].house) if each.is_room]
MARKUP = "<b>lab</b> <img src=x onerror=alert(1)>"
both_sizes = pytest.mark.parametrize("size", ["phone", "desktop"])


@pytest.fixture(scope="module")
def robot(toured, tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("console")) as harness:
        shutil.copytree(toured, harness.folder / "state")
        harness.start("navigator", adapt="recall", look_timeout=600, move_timeout=600)
        harness.start("adapter", adapt="recall")
        harness.start("watchdog", heartbeat_timeout=20)
        # On a busy machine the pilot's pose lags behind the fast clock.
        patient = {"sensor_timeout": 40, "navigator_timeout": 20, "arrival_tolerance": 1.5}
        robot = Robot(harness, MAPPED, speed=5, **patient)
        robot.console, robot.link = start_console(harness)
        wait_for(lambda: "Loaded on" in harness.log("navigator"))
        yield robot


@pytest.fixture
def operator(robot, open_page, size):
    operator = open_page(robot.link, size)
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


@both_sizes
def test_a_request_is_driven_shown_and_judged(robot, operator):
    room = far_room(robot)
    operator.check_layout("idle")
    operator.type("Request", f"go to the {room.words}")
    expect(operator.activity).to_contain_text(f"Taken as: go to the {room.words} (a search)")
    expect(operator.activity).to_contain_text(re.compile(r"[1-9] m so far"))
    operator.check_layout("driving")
    expect(operator.activity).to_contain_text(re.compile(r"Arrived · \d+% sure"))
    assert room.is_reached(robot.base.pose[:2, 3])

    camera = operator.tab("Camera")
    expect(camera.get_by_role("img")).to_have_js_property("complete", True)
    assert camera.get_by_role("img").evaluate("image => image.naturalWidth") > 0
    expect(camera.locator(".candidate").first).to_be_visible()
    expect(camera).to_contain_text(re.compile(r"Candidates.*\d m"))
    captions = topics.CAPTIONS.publisher(robot.harness.node)
    wait_for(captions.get_subscription_count)
    captions.publish(msg.ViewFeatures(captions=["a sofa and a lamp"] * 36))
    expect(camera).to_contain_text("Aheadsofa, lamp")
    camera.get_by_role("img").scroll_into_view_if_needed()
    operator.check_layout("camera")

    errands = operator.tab("Errands")
    errands.locator(".errand").first.click()
    right = errands.get_by_role("button", name="Right:").first
    right.click()
    expect(right).to_have_attribute("aria-pressed", "true")
    assert Journal(robot.harness.folder / "state").entries()[-1].success()
    operator.check_layout("errands")

    health = operator.tab("Health")
    for node in ("navigator", "pilot", "watchdog", "adapter"):
        expect(health).to_contain_text(f"{node}: OK")
    expect(health).to_contain_text(re.compile(r"Episodes[1-9]"))
    operator.check_layout("health")


@pytest.mark.parametrize("size", ["phone"])
def test_a_request_with_a_delay_waits_for_one_tap(robot, operator):
    room, last = far_room(robot), robot.base.nav_goal
    operator.type("Request", f"go to the {room.words} in ten minutes")
    expect(operator.activity).to_contain_text(f"Go to the {room.words} now?")
    operator.check_layout("confirm")
    assert robot.base.nav_goal is last
    operator.press("Yes")
    expect(operator.activity).to_contain_text(re.compile(r"Arrived · \d+% sure"))
    assert room.is_reached(robot.base.pose[:2, 3])


@both_sizes
def test_pause_resume_and_stop_reach_nav2_and_every_page(robot, operator, open_page):
    goal, other = set_off(robot, operator), open_page(robot.link, "desktop")
    expect(other.state).to_have_text("Driving")
    operator.press("Pause")
    assert is_cancelled(goal)
    expect(other.state).to_have_text("Paused")
    operator.check_layout("paused")

    operator.page.get_by_label("Request").fill("half a thought")
    operator.page.reload()
    expect(operator.activity).to_contain_text("(a search)")
    expect(operator.page.get_by_label("Request")).to_have_value("half a thought")

    other.press("Resume")
    wait_for(lambda: robot.base.nav_goal is not goal)
    if operator.size == "phone":
        operator.button("Stop").tap()
    else:
        operator.page.keyboard.press("Escape")
    assert is_cancelled(robot.base.nav_goal)
    expect(other.activity).to_contain_text("The operator has stopped the robot.")


@pytest.mark.parametrize("size", ["desktop"])
def test_a_stop_right_behind_a_request_is_not_overtaken(robot, operator):
    robot.base.is_stuck = True
    operator.page.get_by_label("Request").fill(f"go to the {far_room(robot).words}")
    both = "document.forms[0].requestSubmit(); document.getElementById('stop').click()"
    operator.page.evaluate(both)
    expect(operator.page.locator("#toast")).to_have_text("The robot stands still.")
    later = robot.base.time + 15  # a goal that had got through would still run then
    wait_for(lambda: robot.base.time > later)
    wait_for(lambda: robot.base.nav_goal.progress is not Progress.RUNNING)


@both_sizes
def test_places_are_found_named_visited_and_renamed_and_markup_stays_text(robot, operator):
    room, page = far_room(robot), operator.page
    operator.type("Search for a place", room.words)
    expect(operator.button("Go to 1")).to_be_visible()
    box = operator.button("Result 1").bounding_box()
    operator.check_layout("search")
    page.get_by_label("Search for a place").fill("")
    expect(operator.button("Result 1")).to_be_hidden()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    operator.check_layout("selected")
    operator.press("Name")
    operator.type("Name", "!!")
    expect(page.get_by_role("dialog")).to_contain_text("is no name")
    operator.check_layout("naming")
    operator.type("Name", MARKUP)
    expect(page.locator("#names")).to_contain_text(MARKUP)

    operator.press(f"Go to {MARKUP}")
    expect(operator.activity).to_contain_text(f"Taken as: go to {MARKUP} (a named place)")
    expect(operator.activity).to_contain_text(f"Arrived · 100% surego to {MARKUP}")
    assert room.is_reached(robot.base.pose[:2, 3])
    assert page.locator("b, img[src=x]").count() == 0
    operator.check_layout("named")

    operator.press(f"Edit {MARKUP}")
    operator.type("Name", "workshop")
    operator.press("Edit workshop")
    operator.press("Remove the name")
    expect(page.locator("#names")).to_contain_text("None yet")


@both_sizes
def test_a_tour_shows_its_progress(robot, operator):
    operator.press("Renew all places")
    expect(operator.activity).to_contain_text(re.compile(r"[1-9]\d* of \d+ places"))
    operator.check_layout("tour")
    operator.type("Request", "stop")
    expect(operator.activity).to_contain_text("Stopped")
    wait_for(lambda: robot.base.nav_goal.progress is not Progress.RUNNING)


@pytest.mark.parametrize("size", ["desktop"])
def test_the_map_pans_and_zooms_by_keyboard_and_mouse_and_all_controls_have_names(operator):
    page = operator.page
    operator.type("Search for a place", ROOMS[0].words)
    marker = operator.button("Result 1")
    expect(marker).to_have_attribute("style", re.compile("left"))
    for move in (
        lambda: page.locator("#moving").press("ArrowLeft"),
        lambda: operator.press("Zoom in"),
        lambda: page.locator("#moving").drag_to(page.locator("#zoom-fit")),
    ):
        before = marker.get_attribute("style")
        move()
        expect(marker).not_to_have_attribute("style", before)
    assert not re.search(r"- (button|textbox|searchbox|tab)$", page.aria_snapshot(), re.M)


def test_when_unsure_a_tap_picks_and_each_waypoint_can_be_approved(robot, open_page):
    configure(robot, "navigator", least_confidence=1.0)
    configure(robot, "pilot", approval=True)
    robot.base.is_stuck = False
    ends = (("phone", "Refuse", "The waypoint was refused"), ("desktop", "Approve", "Arrived"))
    for size, answer, end in ends:
        operator, room, last = open_page(robot.link, size), far_room(robot), robot.base.nav_goal
        expect(operator.state).to_have_text("Idle")
        operator.type("Request", f"go to the {room.words}")
        expect(operator.activity).to_contain_text("Which one?")
        operator.check_layout("unsure")
        operator.press("Pick choice 1")
        expect(operator.button(answer)).to_be_visible()
        operator.check_layout("approval")
        assert robot.base.nav_goal is last
        operator.press(answer)
        expect(operator.activity).to_contain_text(end)
        assert room.is_reached(robot.base.pose[:2, 3]) == (answer == "Approve")


def test_a_lost_connection_shows_and_nothing_is_sent_again(robot, open_page):
    operators = [open_page(robot.link, size) for size in ("phone", "desktop")]
    operator, goals = operators[0], len(robot.sim.nav2.received)
    expect(operator.state).to_have_text("Idle")
    robot.console.kill()
    robot.console.wait()
    for each in operators:
        expect(each.page.get_by_role("alert").first).to_contain_text("no connection")
        each.check_layout("offline")
    operator.type("Request", f"go to the {far_room(robot).words}")
    expect(operator.page.locator("#toast")).to_contain_text("nothing was sent")
    operator.press("Stop")
    expect(operator.page.locator("#stop-failure")).to_contain_text("emergency stop")

    count = sum(bool(e.read().steps) for e in Journal(robot.harness.folder / "state").entries())
    start_console(robot.harness, console_port=re.search(r":(\d+)/", robot.link)[1])
    expect(operator.state).to_have_text("Idle")
    expect(operator.tab("Errands").locator(".errand")).to_have_count(count)
    assert len(robot.sim.nav2.received) == goals
    for each in operators:  # the browser itself logs each refused connection
        each.errors = [error for error in each.errors if "ERR_CONNECTION" not in error]


def test_every_missing_part_has_a_screen_that_names_it(open_page, tmp_path):
    with RosHarness(tmp_path) as harness:
        link = start_console(harness)[1]
        operators = [open_page(link, size) for size in ("phone", "desktop")]

        def shows(selector, text, screenshot):
            for each in operators:
                expect(each.page.locator(selector)).to_contain_text(text)
                each.check_layout(screenshot)

        shows("#banner", "The navigator is not running", "no-navigator")
        operators[0].type("Request", "go to the kitchen")
        expect(operators[0].page.locator("#toast")).to_contain_text("navigator is not running")
        harness.start("navigator", adapt="none")
        robot = Robot(harness)
        shows("#map-note", "No map has come", "no-map")
        shows("#tour", "No tour yet", "no-tour")
        harness.node.executor.create_task(robot.sim.nav2.servers[0].destroy)
        shows("#banner", "Start Nav2", "no-nav2")
        for each in operators:
            each.page.goto("about:blank")
