"""Routes and their legs, and the instructions of the benchmarks."""

import hashlib
from collections import Counter

import pytest

from support import load
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.language.routes import benchmark_step, route_step

FIRST_LEG = "Walk down the long hall and stop at the sofa."
SECOND_LEG = "Then turn left and go into the kitchen."


def instructions(data_root, name):
    episodes = load(data_root / name / f"{name}_val_unseen.json")
    return [text for episode in episodes for text in episode["instructions"]]


def test_a_route_that_stops_and_goes_on_has_legs():
    text = f"{FIRST_LEG} {SECOND_LEG}"
    assert route_step(text).legs == (FIRST_LEG, SECOND_LEG)
    assert parse_request(text).steps == (route_step(text),)


@pytest.mark.parametrize(
    "text",
    [
        f"Walk down the hall and do not stop at the sofa. {SECOND_LEG}",
        f"{FIRST_LEG} It is the red one by the window.",
        f"{FIRST_LEG} Wait there until we all go home.",
        "Stop.",
        "",
    ],
)
def test_other_routes_have_no_legs(text):
    assert route_step(text).legs == ()


def test_a_route_ends_where_another_kind_of_step_begins():
    plan = parse_request("leave the office and stop by the sofa, then take a picture")
    assert [step.text for step in plan.steps] == [
        "leave the office and stop by the sofa",
        "take a picture",
    ]


@pytest.mark.parametrize(
    ("name", "digest"), [("R2R", "4302622d59bca63c"), ("REVERIE", "5eb0a9ca1509541b")]
)
def test_benchmarks_are_read_as_they_were_for_the_published_figures(data_root, name, digest):
    readings = []
    for text in instructions(data_root, name):
        step = benchmark_step(text)
        assert step.description.text == text
        readings.append((step.task, step.description.phrase, step.description.key_words, step.legs))
    assert hashlib.sha256(repr(readings).encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize(("name", "min_share_run"), [("R2R", 0.85), ("REVERIE", 0.0)])
def test_hardly_any_benchmark_instruction_is_held_back(data_root, name, min_share_run):
    texts = instructions(data_root, name)
    intents = Counter(parse_request(text).intent for text in texts)
    assert intents[Intent.RUN] + intents[Intent.CONFIRM] >= 0.99 * len(texts), intents
    assert intents[Intent.RUN] >= min_share_run * len(texts), intents
