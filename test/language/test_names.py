"""Which spellings are one name, and which are only near it."""

import pytest

from vln_tta_ros.language.names import find_name, name_key, similar_name
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import Intent


@pytest.mark.parametrize(
    "spellings",
    [
        ("Büro", "the buro", "BÜRO"),
        ("living_room", "a living-room", "Living Room"),
        ("room 21", "room twenty-one", "room #21", "room21"),
        ("room 101", "room one hundred and one", "room one oh one"),
        ("1st floor", "the first floor"),
        ("level -1", "level minus one", "level \u22121"),
        ("007", "zero zero seven"),
        ("Tim's desk", "tims desk", "Tim\u2019s desk"),
        ("R&D", "r and d"),
    ],
)
def test_spellings_of_one_name_share_a_key(spellings):
    assert len(set(map(name_key, spellings))) == 1


def test_different_names_have_different_keys():
    names = "level 1, level -1, C lab, C# lab, C++ lab, shelf 1-12, shelf 11-2, 007, 7, 1.5, 15, "
    names += "lab, lab A, A 15, the, 台所, कमरा, कमर, かき, かぎ, мой, мои, 🙂"
    keys = [name_key(name) for name in names.split(", ")]
    assert "" not in keys
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize("text", ["", "  ", "...", "_-_", "'", "@/"])
def test_marks_alone_are_no_name(text):
    assert name_key(text) == ""
    assert find_name(text, [text]) == ""


def test_the_same_spelling_is_preferred():
    assert find_name("room twelve", ["room 12", "room twelve"]) == "room twelve"
    assert find_name("Room Twelve", ["room 12"]) == "room 12"
    assert find_name("room 13", ["room 12"]) == ""


@pytest.mark.parametrize(
    ("text", "near"),
    [
        ("laoding bay", "loading bay"),
        ("loadingbay", "loading bay"),
        ("Maria's desk", "Tim's desk"),
        ("room sixteen", "room fifteen"),
        ("south wing", "north wing"),
        ("loading bay", ""),
        ("bathroom", ""),
        ("dining room", ""),
        ("office", ""),
    ],
)
def test_a_typo_or_another_label_is_near_but_another_thing_is_not(text, near):
    names = ["loading bay", "Tim's desk", "room fifteen", "north wing", "ballroom", "office 2"]
    assert similar_name(text, [*names, "living room"]) == near


@pytest.mark.parametrize(
    "name",
    [
        "<b>lab</b> <img src=x onerror=alert(1)>",
        "Lab (2nd floor)",
        "[old] store / archive",
        "R&D: bay #4, left",
        "=SUM(A1:A9)",
        "a/b/c/d/e/f/g/h/i/j/k/l/m/n/o/p",
    ],
)
def test_a_name_with_many_marks_is_driven_to(name):
    plan = parse_request(f"go to {name}", [name])
    assert (plan.intent, [step.subject for step in plan.steps]) == (Intent.RUN, [name])
