"""No slip of a finger or a key moves the robot, or gives a verdict that was not meant."""

import threading

import pytest

from support.console import SEARCH, expect
from support.fake_console import errand, match, reply, request
from vln_tta_ros.core.errors import RunError

pytestmark = pytest.mark.slow


@pytest.fixture
def size():
    return "small"


@pytest.fixture
def operator(console, open_page, size):
    operator = open_page(console.link, size)
    expect(operator.state).to_have_text("Idle")
    return operator


def commands_until_now(console, operator):
    """Return the kinds of all commands. A page sends in order, so a last one flushes the rest."""
    operator.send(do="search", text=".")
    kinds = [each["do"] for each in console.robot.commands]
    assert kinds.pop() == "search"
    console.robot.commands.pop()
    return kinds


def double_tap(operator, name):
    """Tap a button twice, within the page, so that a busy machine cannot stretch the gap."""
    taps = """async (button) => {
        while (button.ariaDisabled) await new Promise(requestAnimationFrame);
        button.click();
        await new Promise((done) => setTimeout(done, 300));
        button.click();
    }"""
    operator.button(name).evaluate(taps)


@pytest.mark.parametrize("size", ["phone", "small", "wide"])
def test_a_tap_low_on_the_map_only_selects_and_the_card_hides_nothing(console, operator):
    page = operator.page
    console.robot.answers["search"] = lambda _: {"matches": [match((5.5, 0.5), place="5/0")]}
    operator.type(SEARCH, "the lowest place")
    x, y = operator.centre("Match 1")
    page.get_by_label(SEARCH).fill("")
    floor = page.locator("#map").bounding_box()
    assert y > floor["y"] + 0.85 * floor["height"]

    page.touchscreen.tap(x, y)
    expect(operator.button("Go there")).to_be_enabled()
    page.touchscreen.tap(x, y)
    assert page.locator("#map").bounding_box() == floor
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", [x, y]) == "moving"
    assert commands_until_now(console, operator) == ["search"]
    operator.check_layout("selected")

    operator.button("Go there").tap()
    operator.wait(lambda: console.robot.commands[-1].get("place") == "5/0")


def test_a_button_that_has_just_appeared_ignores_the_tap_that_was_on_its_way(console, operator):
    press_at_once = """() => new Promise((done) => new MutationObserver(() => {
        const yes = [...document.querySelectorAll("#activity button")][0];
        if (yes) done(yes.click());
    }).observe(document.getElementById("activity"), {childList: true}))"""
    operator.page.evaluate(f"() => {{ window.pressed = ({press_at_once})(); }}")
    console.robot.set(reply=reply("go to the kichen", "confirm", kind="confirm"))
    operator.page.evaluate("window.pressed")
    assert commands_until_now(console, operator) == []


def test_a_double_tap_sends_one_errand_and_leaves_the_robot_paused(console, operator):
    robot = console.robot
    robot.answers["pause"] = lambda _: robot.set(pilot="paused")
    robot.answers["resume"] = lambda _: robot.set(pilot="idle")
    operator.page.get_by_label("Request").fill("find the sofa")
    x, y = operator.centre("Send")
    operator.page.touchscreen.tap(x, y)
    operator.page.touchscreen.tap(x, y)
    double_tap(operator, "Go to kitchen")
    assert commands_until_now(console, operator) == ["say", "say"]

    double_tap(operator, "Pause")
    assert set(commands_until_now(console, operator)[2:]) == {"pause"}
    expect(operator.state).to_have_text("Paused")
    operator.press("Resume")
    expect(operator.state).to_have_text("Idle")


def test_a_search_without_a_match_leaves_nothing_to_drive_to(console, operator):
    robot, page, slow = console.robot, operator.page, threading.Event()

    def search(command):
        if command["text"] == "slow sofa":
            slow.wait(60)
        found = robot.sightings("red", "blue") if "sofa" in command["text"] else []
        return {"matches": found, "message": "" if found else "The robot has never seen that."}

    robot.answers["search"] = search
    robot.set(
        reply=reply("where is the bed?", "done", kind="question", choices=robot.sightings("tan"))
    )
    expect(operator.button("Go to 1")).to_be_visible()
    operator.type(SEARCH, "sofa")
    operator.press("Match 2")
    operator.type(SEARCH, "slow sofa")
    operator.type(SEARCH, "piano")
    expect(page.locator("#results")).to_contain_text("Nothing found")
    slow.set()
    commands_until_now(console, operator)
    commands_until_now(console, operator)
    expect(page.locator("#results")).to_contain_text("The robot has never seen that.")
    expect(page.locator(".marker, .matches")).to_have_count(0)
    expect(operator.selection).to_be_hidden()


@pytest.mark.parametrize("size", ["desktop"])
def test_escape_closes_what_is_open_and_only_otherwise_stops(console, operator):
    page = operator.page
    operator.press("Name the robot's spot")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(operator.button("Name the robot's spot")).to_be_focused()
    operator.press("Show Sam's desk")
    page.keyboard.press("Escape")
    expect(operator.selection).to_be_hidden()
    page.get_by_label(SEARCH).fill("so")
    page.keyboard.press("Escape")
    expect(page.get_by_label(SEARCH)).to_have_value("")
    assert commands_until_now(console, operator) == []

    page.keyboard.press("Escape")
    expect(operator.toast).to_have_text("The robot stands still.")


def test_during_a_tour_its_button_shows_the_progress_and_starts_no_other(console, operator):
    tour = {"visited": 12, "left": 28, "skipped": 0, "seconds_left": 100, "seen": 0.45}
    console.robot.answers["tour"] = lambda _: console.robot.set(
        request=request("", "tour"), tour=tour
    )
    operator.press("Start a tour")
    operator.button("Touring: 12 of 40").tap(force=True)
    expect(operator.button("Look at everything again")).to_be_hidden()
    expect(operator.activity).to_contain_text("45% of the building seen")
    assert commands_until_now(console, operator) == ["tour"]
    operator.check_layout("tour")


@pytest.mark.parametrize("size", ["desktop"])
def test_the_focus_stays_on_its_errand_while_the_list_refreshes(console, operator):
    robot, keyboard = console.robot, operator.page.keyboard
    errands = [errand(name, "find the sofa") for name in "abc"]
    robot.set(errands=errands[:2])
    rows = operator.tab("Errands").get_by_role("listitem")
    expect(rows).to_have_count(2)
    for _ in range(6):  # to the older errand's Wrong
        keyboard.press("Tab")
    robot.set(errands=[errands[0] | {"verdict": True}, *errands[1:]])
    expect(rows).to_have_count(3)
    keyboard.press("Enter")
    operator.wait(lambda: robot.commands)
    assert robot.commands == [{"do": "feedback", "episode": "a", "success": False}]

    robot.set(errands=errands[1:])
    expect(rows).to_have_count(2)
    keyboard.press("Enter")
    assert commands_until_now(console, operator) == ["feedback"]


def test_what_was_said_of_a_stop_goes_when_the_robot_carries_on(console, operator):
    def fail(command):
        raise RunError("The robot still moves. Use its emergency stop.")

    robot, failure = console.robot, operator.page.locator("#stop-failure")
    robot.answers["stop"] = fail
    operator.press("Stop")
    expect(failure).to_contain_text("emergency stop")
    robot.set(reply=reply("find the sofa", "cancelled"))
    expect(operator.activity).to_contain_text("Stopped")
    expect(failure).to_be_visible()
    operator.check_layout("stop-failure")

    robot.answers["say"] = lambda command: robot.set(request=request(command["text"]), reply=None)
    operator.type("Request", "find the sofa")
    expect(failure).to_be_hidden()
    expect(operator.activity).not_to_contain_text("Stopped")


def test_stop_gets_through_while_pictures_and_searches_hang(console, operator):
    robot, page, held, released = console.robot, operator.page, [], threading.Event()
    page.route("**/pictures/*", lambda route: held.append(route))
    many = [robot.sightings(f"#{shade}00")[0] for shade in range(8)]
    robot.set(reply=reply("find the sofa", "unsure", choices=many))
    robot.answers["search"] = lambda _: released.wait(60) and None
    operator.wait(lambda: held)
    for _ in range(3):
        operator.type(SEARCH, "sofa")
    operator.press("Stop")
    expect(operator.toast).to_have_text("The robot stands still.")
    released.set()
    assert len(held) == 2  # of a browser's six connections
