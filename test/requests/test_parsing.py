"""The kinds of request, and the matching of names."""

import json
from pathlib import Path

import pytest

from support import load
from vln_tta_ros.requests.names import match_name
from vln_tta_ros.requests.parsing import Topic, parse_requests

NAMES = ["Kitchen", "Bob's desk", "room 12", "lab B", "ballroom", "Büro", "台所", "loading bay"]


def kinds(text):
    return " ".join(each.kind.value for each in parse_requests(text, NAMES, {"bathroom"}))


def test_no_remark_question_or_stop_moves_the_robot_even_where_places_have_names():
    phrases = Path(__file__).with_name("still_phrases.txt").read_text().splitlines()[1:]
    assert len(phrases) >= 200
    for names in ([], ["kitchen", "office", "lab", "lobby"]):
        assert [each for each in phrases if parse_requests(each, names)[0].kind.moves] == []


def test_hardly_any_benchmark_instruction_is_held_back(data_root):
    files = "R2R/R2R_val_unseen.json", "REVERIE/REVERIE_val_unseen.json"
    texts = [
        text for name in files for each in load(data_root / name) for text in each["instructions"]
    ]
    assert sum(not parse_requests(text)[0].kind.moves for text in texts) <= 0.005 * len(texts)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Stop.", "stop"),
        ("Do not move.", "stop"),
        ("stay out of the kitchen", "stop"),
        ("Where are you?", "question"),
        ("kitchen?", "question"),
        ("Good morning!", "refused"),
        ("Geh in die Küche", "refused"),
        ("Stop by the sofa", "goal"),
        ("the bathroom with the round mirror", "goal"),
        ("Could you go to the centrifuge, please?", "goal"),
        ("go to the bathroom", "goal"),
        ("go to room 13", "goal"),
        ("Can you go to the kitchen?", "place"),
        ("go to teh kitchen", "place"),
        ("go to the kitchen and wait there", "place"),
        ("bobs desk", "place"),
        ("台所", "place"),
        ("Go back.", "place"),
        ("go home", "place"),
        ("Dock", "place"),
        ("Go to the office, then the kitchen", "goal place"),
        ("go to lab b and then go home", "place place"),
        ("Turn left.", "route"),
        ("Leave the kitchen, then go past the sofa and stop at the door.", "route"),
        (
            "Do not enter the kitchen. Walk down the long hall on the right, "
            "go through the last door, and stop by the bed.",
            "route",
        ),
    ],
)
def test_a_request_has_its_kind(text, wanted):
    assert kinds(text) == wanted


@pytest.mark.parametrize(
    ("text", "topic", "subject"),
    [
        ("That was not the kitchen; this is.", Topic.CORRECTION, "the kitchen"),
        ("no, this isn't the office", Topic.WRONG, "the office"),
        ("Call this place Sam's corner", Topic.NAMING, "sam's corner"),
        ("Where is the sofa?", Topic.PLACE, "the sofa"),
    ],
)
def test_a_correction_or_a_question_has_its_subject(text, topic, subject):
    [request] = parse_requests(text)
    assert (request.topic, request.subject) == (topic, subject)


def test_a_name_survives_slips_but_not_another_number_or_word():
    for typed, name in (
        ("THE kitchn", "Kitchen"),
        ("buro", "Büro"),
        ("laoding bay", "loading bay"),
    ):
        assert match_name(typed, NAMES) == name
    assert [match_name(each, NAMES, {"bathroom"}) for each in ("room 21", "lab c", "bathroom")] == [
        ""
    ] * 3
    assert match_name("wards", ["warda", "wardb"]) == ""


def test_the_dry_run_needs_no_robot_and_reports_unknown_words(cli, tmp_path):
    def said(text):
        return json.loads(cli("say", "--dry-run", "--json", "--state", tmp_path, text))

    assert (said("go to the zorp")["kind"], said("go to the zorp")["unknown_words"]) == (
        "goal",
        ["zorp"],
    )
    cli("places", "name", "zorp", "--at", 1, 2, "--state", tmp_path)
    assert said("go to the zorp")["kind"] == "place"
    assert said(" ")["kind"] == said("go " * 50_000)["kind"] == "refused"
