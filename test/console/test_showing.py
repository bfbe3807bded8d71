"""The page shows pictures and words, asks the robot's questions, and needs no mouse."""

import itertools
import re

import pytest

from support.console import SEARCH, expect
from support.fake_console import errand, jpeg, match, reply, request

pytestmark = pytest.mark.slow
both_sizes = pytest.mark.parametrize("size", ["phone", "desktop"])


@pytest.fixture
def size():
    return "small"


@pytest.fixture
def operator(console, open_page, size):
    robot = console.robot
    robot.answers["search"] = lambda _: {"matches": robot.sightings("red", "blue", "tan")}
    operator = open_page(console.link, size)
    expect(operator.state).to_have_text("Idle")
    return operator


def last_command(console, operator, kind):
    operator.wait(lambda: console.robot.commands and console.robot.commands[-1]["do"] == kind)
    return console.robot.commands.pop()


@both_sizes
def test_every_tab_shows_its_pictures_and_axe_finds_no_serious_fault(console, operator):
    robot, page = console.robot, operator.page
    operator.check_layout("idle")
    operator.type(SEARCH, "ball")
    results = page.locator("#results")
    expect(results).to_contain_text("1. Near the kitchen90% likely · 6 min. ago")
    for image in results.get_by_role("img").all():
        operator.sees(image)
    expect(page.locator(".marker")).to_have_count(3)
    operator.check_layout("search")
    operator.press("Match 2")
    operator.sees(operator.selection.get_by_role("img"))
    operator.check_layout("sighting")
    operator.check_accessibility()
    operator.press("Go there")
    assert last_command(console, operator, "go") == {"do": "go", "place": "blue", "text": "ball"}

    picture, found = robot.pictures.add(jpeg("blue")), robot.sightings("blue")
    robot.set(request=request("ball"))
    expect(results).to_be_hidden()
    robot.set(request=None, reply=reply("ball", "done", picture=picture, choices=found))
    robot.set(errands=[errand("a", "find the sofa"), errand("b", "ball") | {"verdict": True}])
    expect(operator.activity).to_contain_text("Arrived · 99% sure")
    operator.sees(operator.activity.get_by_role("img"))
    operator.check_layout("arrived")

    operator.sees(operator.tab("Camera").get_by_role("img"))
    operator.check_layout("camera")
    operator.check_accessibility()

    robot.answers["evidence"] = lambda _: {"picture": picture, "matches": found}
    errands = operator.tab("Errands")
    errands.locator(".errand").first.click()
    expect(errands.get_by_role("img")).to_have_count(2)
    assert last_command(console, operator, "evidence")["episode"] == "b"
    operator.check_layout("errands")
    operator.check_accessibility()

    learnt = {"level": "ok", "message": "Idle.", "values": {"learnt": "It knows 14 things."}}
    down = {"level": "down", "message": "Restart it.", "values": {}}
    robot.set(health=robot.state()["health"] | {"navigator": learnt, "pilot": down})
    expect(operator.tab("Health")).to_contain_text("It knows 14 things.")
    page.get_by_text("Counters").click()
    operator.check_layout("health")
    operator.tab("Places")
    operator.press("Name the robot's spot")
    operator.check_layout("naming")
    page.get_by_role("tab", name="Health").evaluate("tab => tab.click()")
    operator.check_accessibility()


def test_only_a_request_that_has_succeeded_is_green_or_says_arrived(console, operator):
    titles = {
        "not_approved": "Refused",
        "not_found": "It is not there",
        "unknown_place": "Nothing found",
        "unconfirmed": "Not sure",
        "gave_up": "Gave up",
        "failed": "Failed",
    }
    for outcome, title in titles.items():
        console.robot.set(reply=reply("find the sofa", outcome))
        expect(operator.activity.get_by_role("heading")).to_have_text(title)
        assert operator.activity.locator(".ok").count() == 0


def test_each_kind_of_question_is_answered_with_one_tap(console, operator):
    robot = console.robot
    asked = dict(kind="confirm", message="Did you mean Sam's desk?")
    robot.set(reply=reply("go to Tam's desk", "confirm", **asked))
    operator.button("Yes").tap()
    yes = {"do": "answer", "text": "go to Tam's desk", "yes": True}
    assert last_command(console, operator, "answer") == yes
    operator.button("No").tap()
    expect(operator.button("Yes")).to_be_hidden()
    assert robot.commands == []

    asked = dict(message="Is this the ball?", picture=robot.pictures.add(jpeg("red")))
    for deny in (lambda: operator.button("No").tap(), lambda: operator.type("Request", "No.")):
        robot.set(reply=reply("find the ball", "unconfirmed", **asked))
        expect(operator.button("No")).to_be_in_viewport(ratio=1)
        operator.screenshot("unconfirmed")
        deny()
        no = {"do": "answer", "text": "find the ball", "yes": False}
        assert last_command(console, operator, "answer") == no

    robot.set(reply=reply("find the ball", "unsure", choices=robot.sightings("red", "blue")))
    operator.press("Match 1")  # a marker only selects
    operator.press("Close")
    operator.check_layout("unsure")
    operator.button("Go to 2").tap()
    assert last_command(console, operator, "go")["place"] == "blue"
    assert robot.commands == []


def test_a_plan_shows_its_progress_and_where_it_ended(console, operator):
    steps = ["go to the kitchen", "wait 10 seconds", "go back"]
    console.robot.set(request=request("a round", "wait", steps, step=1))
    items = operator.activity.get_by_role("listitem")
    expect(items).to_have_text(["go to the kitchen ✓", "wait 10 seconds (now)", "go back"])
    operator.check_layout("plan")
    console.robot.set(request=None, reply=reply("a round", "blocked", steps=steps, step=2))
    expect(items.last).to_have_text("go back (ended here)")


def test_labels_never_overlap_and_names_are_found_from_their_first_letters(console, operator):
    page = operator.page
    crowd = [match((3 + n / 10, 9.5), f"shelf number {n}") for n in range(12)]
    console.robot.set(names=[*console.robot.state()["names"], *crowd])
    labels = page.locator("#labels")
    expect(labels).to_contain_text("shelf number")
    expect(labels.locator(".room")).to_have_text(["kitchen", "living room", "office", "bedroom"])
    boxes = labels.evaluate("all => [...all.children].map((each) => each.getBoundingClientRect())")
    for one, other in itertools.combinations(boxes, 2):
        is_beside = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert is_beside or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]
    operator.check_layout("labels")

    for typed, name in (("cafe", "Café corner"), ("DE", "Sam's desk"), ("the liv", "living room")):
        page.get_by_label(SEARCH).fill(typed)
        expect(page.locator("#names li")).to_have_text([re.compile(name)])
    operator.press("Show living room")
    assert last_command(console, operator, "search")["text"] == "living room"


@pytest.mark.parametrize("size", ["desktop"])
def test_every_job_can_be_done_with_a_keyboard_alone(console, operator):
    robot, page, keyboard = console.robot, operator.page, operator.page.keyboard

    def reach(target):
        expect(target).to_be_enabled()
        for _ in range(60):
            if target.evaluate("target => target === document.activeElement"):
                return
            keyboard.press("Tab")
        raise AssertionError("Tab never gets there")

    def press(name):
        reach(operator.button(name))
        expect(operator.button(name)).to_be_enabled()
        keyboard.press("Enter")

    def enter(text):
        keyboard.type(text)
        keyboard.press("Enter")

    reach(page.get_by_role("application"))
    for key in ["ArrowRight"] * 4 + ["ArrowUp"] * 3 + ["+", "-"]:
        keyboard.press(key)
    operator.screenshot("keyboard")
    keyboard.press("Enter")
    press("Name")
    enter("shelf")
    named = last_command(console, operator, "name")
    assert named == {"do": "name", "name": "shelf", "place": "7/6"}
    expect(page.get_by_role("application")).to_be_focused()
    keyboard.press("Enter")
    press("Go there")
    assert last_command(console, operator, "go")["place"] == "7/6"

    reach(page.get_by_label(SEARCH))
    enter("ball")
    press("Go to 3")
    assert last_command(console, operator, "go")["place"] == "tan"
    press("Start a tour")
    last_command(console, operator, "tour")
    robot.set(request=request("ball"), pilot="awaiting_approval", errands=[errand("a", "ball")])
    press("Approve")
    assert last_command(console, operator, "approve")["approved"]
    reach(page.get_by_role("tab", name="Places"))
    keyboard.press("ArrowRight")
    keyboard.press("ArrowRight")
    press("Right: ball")
    assert last_command(console, operator, "feedback")["success"]
    for name in ("Pause", "Stop"):
        press(name)
        last_command(console, operator, name.lower())
