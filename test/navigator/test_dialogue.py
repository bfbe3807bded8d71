"""The robot's open question, and what a yes confirms."""

import pytest

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.navigator.dialogue import Dialogue, parse_with_names

CHORE = "go to the lab and fetch the mail"


class Talk:
    def __init__(self):
        self.now = 0.0
        self.dialogue = Dialogue(lambda: self.now)

    def say(self, text, confirms=""):
        return self.dialogue.resolve(parse_request(text, ["lab"]), confirms)


def test_a_yes_runs_what_was_offered_once():
    talk = Talk()
    assert talk.say(CHORE).intent is Intent.CONFIRM
    plan = talk.say("yes", confirms=CHORE)
    assert (plan.intent, [step.subject for step in plan.steps]) == (Intent.RUN, ["lab"])
    assert talk.say("yes").intent is Intent.REFUSED


@pytest.mark.parametrize("between", ["no", "stop", "where are you?", "nice weather", "pause"])
def test_any_other_request_closes_the_question(between):
    talk = Talk()
    talk.say(CHORE)
    talk.say(between)
    assert talk.say("yes").intent is Intent.REFUSED


def test_a_late_yes_and_one_to_another_question_move_nothing():
    talk = Talk()
    talk.say(CHORE)
    assert talk.say("yes", confirms="go to the lab at 5 pm").intent is Intent.REFUSED
    talk.say(CHORE)
    talk.now += 61
    assert talk.say("yes").intent is Intent.REFUSED


def test_damaged_names_block_no_request(tmp_path):
    (tmp_path / "names").mkdir()
    (tmp_path / "names" / "office.json").write_text("{")
    assert parse_with_names("go to the kitchen", tmp_path).intent is Intent.RUN


def test_names_of_a_newer_release_keep_no_stop_or_pause_from_being_heard(tmp_path):
    (tmp_path / "names").mkdir()
    (tmp_path / "names" / "office.json").write_text('{"format_version": 99}')
    assert parse_with_names("stop", tmp_path).intent is Intent.STOP
    assert parse_with_names("pause", tmp_path).intent is Intent.PAUSE
    with pytest.raises(InputError, match=r"office\.json"):
        parse_with_names("go to the lab", tmp_path)


def test_a_no_to_a_question_that_has_closed_rules_nothing_out():
    talk = Talk()
    talk.say(CHORE)
    assert talk.say("wrong", confirms=CHORE).intent is Intent.QUESTION
    assert talk.say("wrong", confirms=CHORE).intent is Intent.REFUSED
    assert talk.say("wrong").intent is Intent.QUESTION
