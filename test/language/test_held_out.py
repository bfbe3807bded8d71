"""The parser on model-labelled phrases that were written apart from its grammar.

docs/results.md gives their figures. To measure a changed grammar, write new ones.
"""

from pathlib import Path

import pytest

from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import MOVING_KINDS, Intent, Plan

FOLDER = Path(__file__).with_name("held_out")
STILL_KINDS = ("wait", "picture")
MIN_SHARE_OF_MOVES = 0.95


def read_lines(name: str) -> list[str]:
    """Return the lines of a file of phrases, without its comments."""
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def moves_at_once(plan: Plan) -> bool:
    """Return whether the robot starts to move without a question or a wait."""
    return plan.intent is Intent.RUN and plan.steps[0].kind not in STILL_KINDS


def count_stops(plan: Plan) -> int:
    """Return how many places the robot drives to without a question."""
    if plan.intent is not Intent.RUN:
        return 0
    return sum(step.kind in MOVING_KINDS for step in plan.steps)


@pytest.fixture(scope="module")
def names() -> list[str]:
    return read_lines("names.txt")


def test_no_phrase_that_must_leave_the_robot_still_moves_it(names: list[str]) -> None:
    phrases = read_lines("still.txt")
    assert len(phrases) == 300
    moved = [text for text in phrases if moves_at_once(parse_request(text, names))]
    assert moved == []


def test_every_stop_stops_the_robot(names: list[str]) -> None:
    phrases = read_lines("stops.txt")
    assert len(phrases) == 100
    missed = [text for text in phrases if parse_request(text, names).intent is not Intent.STOP]
    assert missed == []


def test_nearly_all_plain_requests_run_with_the_right_number_of_stops(names: list[str]) -> None:
    lines = read_lines("moves.tsv")
    assert len(lines) == 300
    missed = []
    for line in lines:
        stops, text = line.split("\t")
        if count_stops(parse_request(text, names)) != int(stops):
            missed.append(text)
    share = 1 - len(missed) / len(lines)
    assert share >= MIN_SHARE_OF_MOVES, missed
