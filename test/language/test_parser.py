"""What a plan holds: its steps, its question or its reason, and the limits of parsing."""

import math
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from vln_tta_ros.language.names import NameIndex
from vln_tta_ros.language.parser import MAX_STEPS, describe, is_stop, parse_request
from vln_tta_ros.language.plan import Description, Intent, Topic


def subjects(plan):
    return [step.subject for step in plan.steps]


def test_names_are_found_in_a_list_as_they_are_stored(names):
    plan = parse_request("visit room twelve, the living room, lost & found and the bus stop", names)
    assert subjects(plan) == ["room 12", "living_room", "Lost and Found", "Bus stop"]
    assert not plan.repeats


@pytest.mark.parametrize(
    ("text", "stops"),
    [
        ("go to the lab via the lobby and room 12, then dock", ["lobby", "room 12", "lab", "dock"]),
        ("go via the lobby to the lab", ["lobby", "lab"]),
        ("leave the lobby and go to the lab", ["lab"]),
        ("walk past the sofa and stop at Tim's desk", ["", "Tim's desk"]),
    ],
)
def test_named_stops_are_driven_to_in_their_order(names, text, stops):
    plan = parse_request(text, names)
    assert (plan.intent, subjects(plan)) == (Intent.RUN, stops)


def test_a_stop_is_heard_though_the_names_cannot_be_read(monkeypatch, names):
    monkeypatch.setattr(NameIndex, "find", lambda *_: 1 / 0)
    assert parse_request("Robbie, stop", names).intent is Intent.STOP


@pytest.mark.parametrize("thing", ["till", "tins", "crisps", "weights", "drapes", "pan", "remote"])
def test_a_thing_whose_name_is_like_another_word_is_sought(thing):
    plan = parse_request(f"find the {thing}")
    assert plan.intent is Intent.RUN
    assert plan.steps[0].description.phrase == f"the {thing}"


def test_a_goal_is_described_without_its_fillers():
    [step] = parse_request("uh, could you find the Red sofa for me?").steps
    assert step.description == Description("go to the red sofa", "the red sofa", ("red", "sofa"))


def test_a_stored_name_wins_but_home_and_dock_keep_their_steps():
    assert parse_request("go to the charger").steps[0].task == "dock"
    assert subjects(parse_request("go to the charger", ["Charger"])) == ["Charger"]
    plan = parse_request("go to the dock, then home", ["Dock", "Home"])
    assert [(step.task, step.subject) for step in plan.steps] == [("dock",) * 2, ("home",) * 2]


@pytest.mark.parametrize(
    "name",
    ["stop", "emergency stop", "wait area", "Don't Panic", "Room 3, east", "7", "A", "yes", "back"],
)
def test_any_name_can_be_driven_to(name):
    plan = parse_request(f"go to {name}", [name])
    assert (plan.intent, subjects(plan)) == (Intent.RUN, [name])


def test_a_stop_is_told_from_a_place_that_is_called_one():
    assert is_stop("stop", ["stop"])
    assert is_stop("emergency stop", ["emergency stop"])
    assert is_stop("Robbie, stop", ["Robbie stop"])
    assert not is_stop("go to the bus stop")
    assert not is_stop("pause")


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("wait two minutes", 120),
        ("wait 30s", 30),
        ("wait for half an hour", 1800),
        ("wait twenty-five seconds", 25),
        ("wait one and a half minutes", 90),
        ("wait a minute and a half", 90),
        ("wait 1 hour and 30 minutes", 5400),
        ("wait 24 hours", 86_400),
        ("turn around", math.pi),
        ("turn left", math.pi / 2),
        ("turn right 45 degrees", -math.pi / 4),
        ("rotate ninety degrees clockwise", -math.pi / 2),
    ],
)
def test_a_wait_has_its_seconds_and_a_turn_its_radians(text, amount):
    assert parse_request(text).steps[0].amount == pytest.approx(amount)


def test_a_patrol_repeats_unless_it_would_never_reach_a_step():
    plan = parse_request("patrol A, B and C", ["A", "B", "C"])
    assert (plan.intent, plan.repeats, subjects(plan)) == (Intent.RUN, True, ["A", "B", "C"])
    for text in ("patrol A", "patrol A and B, then dock", "go to C, then patrol A and B"):
        plan = parse_request(text, ["A", "B", "C"])
        assert (plan.intent, plan.repeats) == (Intent.CONFIRM, False), text


@pytest.mark.parametrize(
    ("text", "message", "offered"),
    [
        (
            "go to the lab and fetch the mail",
            "The robot cannot 'fetch the mail'. Go to the lab now?",
            ["lab"],
        ),
        (
            "in ten minutes, go to the lab",
            "The robot cannot act on 'in ten minutes'. Go to the lab now?",
            ["lab"],
        ),
        ("go to 12 room", "Did you mean room 12?", ["room 12"]),
        ("go to radiology", "'radiology' may be no place. Go to radiology now?", [""]),
        ("go to the old print room", "Did you mean print room?", ["print room"]),
        ("go to the wrong lab", "'the wrong lab' is not 'lab'. Go to the wrong lab now?", [""]),
        (
            "leave the lab",
            "That does not say where to go. Follow the route 'leave the lab' now?",
            [""],
        ),
        ("go to Tom's desk", "Did you mean Tim's desk?", ["Tim's desk"]),
        ("go to the lab and the west wing", "Did you mean east wing?", ["lab", "east wing"]),
    ],
)
def test_a_question_says_what_was_not_understood(names, text, message, offered):
    plan = parse_request(text, names)
    assert (plan.kind, plan.message, subjects(plan)) == ("confirm", message, offered)


@pytest.mark.parametrize(
    "text",
    [
        "any room except the lobby",
        "go to any room except the lobby",
        "go to any room but the lobby",
        "go anywhere except the lab and the lobby",
        "go to the lab, not the lobby",
        "go to the lab and do not go to the lobby",
        "nobody said go to the lobby",
        "clean every room on this floor except the lobby",
        "patrol the lab, the lobby and the print room, but skip the lobby",
    ],
)
def test_an_excluded_place_is_never_offered(names, text):
    plan = parse_request(text, names)
    assert plan.intent is not Intent.RUN
    assert "lobby" not in plan.summary
    assert "any room" not in plan.summary


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("yes please", Intent.YES),
        ("OK.", Intent.YES),
        ("Robbie, pause please", Intent.PAUSE),
        ("please resume", Intent.RESUME),
        ("Robbie, carry on", Intent.RESUME),
        ("approve", Intent.APPROVE),
        ("yes but not the lab", Intent.REFUSED),
        ("do not resume", Intent.REFUSED),
        ("kitchen?", Intent.QUESTION),
        ("wait 25 hours", Intent.REFUSED),
        ("", Intent.REFUSED),
    ],
)
def test_a_short_request_has_its_intent(text, intent):
    assert parse_request(text).intent is intent


@pytest.mark.parametrize(
    ("text", "topic", "subject"),
    [
        ("That was not the kitchen; this is.", Topic.CORRECTION, "the kitchen"),
        ("no, this isn't the office", Topic.WRONG, "the office"),
        ("Call this place Sam's corner", Topic.NAMING, "Sam's corner"),
        ("this is the bus stop", Topic.NAMING, "the bus stop"),
        ("Where is the sofa?", Topic.PLACE, "the sofa"),
        ("hey robot, where are you?", Topic.POSITION, ""),
        ("which places do you know?", Topic.NAMES, ""),
        ("what do you see", Topic.SIGHT, ""),
        ("why did you stop?", Topic.OTHER, ""),
    ],
)
def test_a_question_has_its_topic_and_subject(text, topic, subject):
    question = parse_request(text).question
    assert (question.topic, question.subject) == (topic, subject)


def test_a_search_is_described_with_or_without_a_verb():
    sofa = Description("go to the sofa", "the sofa", ("sofa",))
    assert describe("the sofa") == describe("Go to the sofa.") == sofa
    assert parse_request("where is the sofa?").question.description == sofa
    assert describe("something not blue").key_words == ("something", "not", "blue")


def test_a_plan_has_a_limit_of_steps():
    assert len(parse_request("go to the sofa. " * MAX_STEPS).steps) == MAX_STEPS
    plan = parse_request("go to the sofa. " * (MAX_STEPS + 1))
    assert plan.intent is Intent.REFUSED
    assert str(MAX_STEPS) in plan.message


@pytest.mark.parametrize(
    "piece",
    [
        "go ",
        "a",
        "a.",
        "1-",
        "é",
        "not ",
        "one ",
        "please ",
        "the lab, ",
        "stop by the sofa ",
        "\0",
    ],
)
def test_any_text_is_parsed_in_a_bounded_time_and_a_stop_after_it_is_heard(piece):
    many_names = [f"stop {number} in the long east wing" for number in range(2000)]
    for count in (140, 100_000 // len(piece)):
        began = time.process_time()
        parse_request(f"go to {piece * count}", many_names)
        assert is_stop(f"{piece * count}. Stop!", many_names)
        assert time.process_time() - began < 3


def test_threads_get_the_same_plans(phrases, names):
    texts = [line.split(" | ")[0] for line in phrases("moves")]
    with ThreadPoolExecutor(4) as pool:
        plans = list(pool.map(lambda text: parse_request(text, names), texts))
    assert plans == [parse_request(text, names) for text in texts]


def test_a_stop_loads_no_dictionary_and_no_torch():
    script = (
        "import sys; from vln_tta_ros.language.parser import parse_request;"
        "assert parse_request('Robbie, stop').kind == 'stop';"
        "assert not {'lemminflect', 'torch', 'rclpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
