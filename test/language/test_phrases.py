"""Many wordings of moves, stops and remarks, and what happens when words are added to a move."""

import random

import pytest

from sim_bridge.house.goals import house_goals
from sim_bridge.house.splits import generate_split
from vln_tta_ros.language.parser import is_stop, parse_request
from vln_tta_ros.language.plan import Intent

SPOILERS = """
do not {}
never {}
nobody asked you to {}
it would be wrong to {}
{}, but not yet
{}. Actually, don't.
{} and do not use the lift
{} except on the carpet
in ten minutes, {}
at 5 pm {}
tomorrow {}
after lunch, {}
when I say so, {}
when the light is on, {}
if the door is open, {}
once the floor is dry {}
{} in 10 minutes
{} in a while
{} at five
{} at 17:30
{} on Friday
{} later
{} after the meeting
{} after the bell rings
{} when you are ready
{} as soon as Maria arrives
{} unless it is busy
{} every hour
{} and fetch the mail
{} and disinfect the sink
{}, then sing a song
{} and turn on the light
{} to water the plants
{} and leave the box on the table
{}, the floor is wet
{}. The cat likes fish.
Mañana, {}
before you leave, {}
{} and pass the salt
feed the cat and {}
my boss wants a coffee, {}
""".strip().splitlines()


@pytest.fixture(params=["", "office_"], ids=["house", "office"])
def building(request, phrases, names):
    """The names of one building, and a reader of the phrases that were written for it."""
    prefix = request.param
    return phrases("office_names") if prefix else names, lambda kind: phrases(prefix + kind)


def tasks(plan):
    return " ".join(step.task for step in plan.steps)


@pytest.mark.slow
def test_plain_requests_run_with_the_right_steps(building):
    names, phrases = building
    wrong = []
    for line in phrases("moves"):
        text, wanted = line.split(" | ")
        plan = parse_request(text, names)
        if plan.intent is not Intent.RUN or tasks(plan) != wanted:
            wrong.append((text, plan.kind, tasks(plan)))
    assert wrong == []


def test_every_stop_is_heard(building):
    names, phrases = building
    for known in ([], names):
        assert [text for text in phrases("stops") if not is_stop(text, known)] == []
        assert {parse_request(text, known).intent for text in phrases("stops")} == {Intent.STOP}


def test_nothing_else_moves_the_robot_and_everything_is_answered(building):
    names, phrases = building
    plans = [parse_request(text, names) for text in phrases("still")]
    assert [plan.text for plan in plans if plan.intent is Intent.RUN] == []
    for plan in plans:
        if plan.intent is Intent.CONFIRM:
            assert plan.steps and plan.message.endswith("?"), plan
        if plan.intent is Intent.REFUSED:
            assert plan.message and not plan.steps, plan


@pytest.mark.slow
def test_the_generated_house_is_understood():
    dataset, houses = generate_split("val_unseen")
    for task in dataset.tasks[::2]:
        text = task.instruction.text
        plan = parse_request(text)
        assert (plan.intent, tasks(plan)) == (Intent.RUN, "route"), text
        assert plan.steps[0].description.text == text
    for words in {goal.words for house in houses.values() for goal in house_goals(house)}:
        assert parse_request(f"go to the {words}").kind == "goal", words


@pytest.mark.slow
def test_a_negation_a_delay_or_an_unknown_clause_keeps_any_request_from_running(phrases, names):
    rng = random.Random(0)
    accepted = [line.split(" | ")[0] for line in phrases("moves")]
    accepted += [task.instruction.text for task in generate_split("demo")[0].tasks]
    ran = []
    for text in accepted:
        for spoiler in rng.sample(SPOILERS, 4):
            spoilt = spoiler.format(text.rstrip(".!?"))
            if parse_request(spoilt, names).intent is Intent.RUN:
                ran.append(spoilt)
    assert ran == []


def test_a_stop_is_heard_before_or_after_any_remark(phrases, names):
    missed = []
    for remark in phrases("still"):
        for form in ("{}. Stop!", "stop, {}", "{}, please stop now"):
            if not is_stop(form.format(remark), names):
                missed.append(form.format(remark))
    assert missed == []


@pytest.mark.slow
def test_shuffled_words_always_give_a_well_formed_plan(phrases, names):
    rng = random.Random(0)
    words = " ".join(phrases("still") + phrases("stops") + names).split()
    requests = [line.split(" | ")[0].split() for line in phrases("moves")]
    for _ in range(1000):
        request = list(rng.choice(requests))
        for _ in range(rng.randint(1, 3)):
            request.insert(rng.randint(0, len(request)), rng.choice(words))
        text = " ".join(request[rng.randint(0, 2) :])
        plan = parse_request(text, names)
        assert bool(plan.steps) == (plan.intent in (Intent.RUN, Intent.CONFIRM)), text
        assert is_stop(text, names) == (plan.intent is Intent.STOP), text
