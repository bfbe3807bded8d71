import pytest

from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import Question, Topic
from vln_tta_ros.language.sought import Sought, names_a_room, read_sought


@pytest.mark.parametrize(
    ("phrase", "sought"),
    [
        ("the sofa", Sought("sofa")),
        ("a chest of drawers", Sought("chest of drawers", is_any=True)),
        ("the nearest bin", Sought("bin", distance=-1, is_any=True)),
        ("the furthest red chair", Sought("red chair", distance=1, is_any=True)),
        ("the bin nearest the door", Sought("bin", ("door",))),
        ("the outside door", Sought("outside door")),
        ("the low table by the sofa", Sought("low table", ("sofa",))),
        ("the bin next to the desk in the office", Sought("bin", ("desk", "office"))),
        ("the table with the laptop on it", Sought("table", ("laptop",))),
        ("the picture on the wall", Sought("picture")),
        ("the room with the bed", Sought("bed")),
        ("the black and white rug", Sought("black and white rug")),
        ("the lamp between the bed and the window", Sought("lamp", ("bed", "window"))),
    ],
)
def test_a_phrase_splits_into_the_thing_and_its_landmarks(phrase, sought):
    assert read_sought(phrase) == sought


def test_rooms_are_told_from_things():
    assert all(map(names_a_room, ["kitchen", "master bedroom", "sitting area", "meeting room"]))
    assert not any(map(names_a_room, ["kitchen sink", "broom", "office chair", ""]))
    assert not any(map(names_a_room, ["main entrance", "toilets", "drinks aisle", "closet"]))


@pytest.mark.parametrize("text", ["Wrong!", "that's wrong", "no, that is not it", "wrong one"])
def test_a_bare_wrong_is_about_the_last_search(text):
    assert parse_request(text).question == Question(Topic.WRONG)
