"""Parsing a request into a plan. The robot moves only if every word is accounted for."""

from collections.abc import Collection
from dataclasses import replace

from vln_tta_ros.language.benchmark import whole_description
from vln_tta_ros.language.clauses import Clause, Reading, read_clauses
from vln_tta_ros.language.goal_doubts import checked_goal
from vln_tta_ros.language.grouping import join_routes
from vln_tta_ros.language.offers import NOT_UNDERSTOOD, offer, offer_the_rest, refusal
from vln_tta_ros.language.plan import (
    Description,
    Intent,
    Plan,
    Question,
    Topic,
)
from vln_tta_ros.language.questions import answer_in, question_in
from vln_tta_ros.language.request import MAX_CHARACTERS, MAX_WORDS, Request
from vln_tta_ros.language.steps import ImpossibleStepError, goal_step
from vln_tta_ros.language.stops import heard_halt
from vln_tta_ros.language.vocabulary import MOVING_VERBS
from vln_tta_ros.language.words import word_set

MAX_STEPS = 20

_MIN_STOPS_OF_A_PATROL = 2
_TOO_LONG = (
    f"The request is too long. Use at most {MAX_WORDS} words and {MAX_CHARACTERS} characters."
)
_TOO_MANY_STEPS = f"The request has too many steps. Ask for at most {MAX_STEPS} at a time."
_ASKING_WORDS = word_set("you u please")


def parse_request(text: str, names: Collection[str] = ()) -> Plan:
    """Return what a text asks for, given the stored names of places."""
    request = Request(text, names)
    halt = heard_halt(request)
    if halt:
        return Plan(text, halt)
    if request.is_too_long:
        return refusal(request, _TOO_LONG)
    answer = answer_in(request)
    if answer:
        return Plan(text, answer)
    try:
        reading = read_clauses(request)
    except ImpossibleStepError as error:
        return refusal(request, str(error))
    # A name such as "Help desk" may begin as a question does.
    if not reading.clauses or not reading.clauses[0].is_understood:
        question = question_in(request)
        if question:
            return Plan(text, Intent.QUESTION, question=question)
    plan = _plan(request, reading)
    if len(plan.steps) > MAX_STEPS:
        return refusal(request, _TOO_MANY_STEPS)
    return _heed_question_mark(request, plan)


def is_stop(text: str, names: Collection[str] = ()) -> bool:
    """Return whether a text asks the robot to stop. It loads no dictionary, and parses nothing."""
    return heard_halt(Request(text, names)) is Intent.STOP


def describe(text: str) -> Description:
    """Return what to search for, given words such as "the sofa" or "go to the kitchen"."""
    for wording in (text, f"go to {text}"):
        plan = parse_request(wording)
        if len(plan.steps) == 1 and (plan.intent is Intent.RUN or plan.steps[0].text == wording):
            step = plan.steps[0]
            if step.task == "goal" and step.description is not None:
                return step.description
    whole = whole_description(text)
    return goal_step(whole.phrase, text).description or whole


def _plan(request: Request, reading: Reading) -> Plan:
    if not reading.clauses:
        return refusal(request, NOT_UNDERSTOOD)
    if sum(clause.task == "goal" for clause in reading.clauses) > MAX_STEPS:
        return refusal(request, _TOO_MANY_STEPS)
    checked = [checked_goal(request, clause) for clause in reading.clauses]
    clauses, foreign = join_routes(request, checked)
    unknown = [clause for clause in clauses if not clause.is_understood]
    unknown += [replace(clause, rest=clause.start) for clause in foreign]
    unknown.sort(key=lambda clause: clause.start)
    asks_to_repeat = reading.asks_to_repeat or any(clause.repeats for clause in clauses)
    patrol_fault = _patrol_fault(clauses) if asks_to_repeat else ""
    repeats = asks_to_repeat and not patrol_fault

    if unknown:
        return offer_the_rest(request, clauses, unknown, repeats)
    steps = [clause.step for clause in clauses if clause.step]
    doubt = patrol_fault or next((clause.doubt for clause in clauses if clause.doubt), "")
    if doubt:
        return offer(request, steps, doubt, repeats)
    meant = [clause.step.subject for clause in clauses if clause.step and clause.is_a_guess]
    if meant:
        plan = offer(request, steps, repeats=repeats)
        return replace(plan, message=f"Did you mean {' and '.join(meant)}?")
    return Plan(request.text, Intent.RUN, tuple(steps), repeats)


def _patrol_fault(clauses: list[Clause]) -> str:
    """Return why these steps cannot simply be repeated, or ''."""
    steps = [clause.step for clause in clauses if clause.step]
    if sum(step.is_a_trip for step in steps) < _MIN_STOPS_OF_A_PATROL:
        return "A patrol needs two places or more."
    begins_late = any(clause.repeats for clause in clauses[1:])
    has_an_end = any(
        step.kind == "place" and step.task != "place" for step in steps[_MIN_STOPS_OF_A_PATROL:]
    )
    if begins_late or has_an_end:
        return "A patrol goes on until it is stopped, so no other trip can come before or after it."
    return ""


def _heed_question_mark(request: Request, plan: Plan) -> Plan:
    """Keep "the kitchen?" from moving the robot. "Can you go to the kitchen?" is a request."""
    if "?" not in request.words:
        return plan
    is_verbless = MOVING_VERBS.isdisjoint(request.words) and _ASKING_WORDS.isdisjoint(request.words)
    if plan.intent is Intent.REFUSED and plan.message == NOT_UNDERSTOOD:
        return Plan(request.text, Intent.QUESTION, question=Question(Topic.OTHER))
    if plan.intent is not Intent.RUN or not _ASKING_WORDS.isdisjoint(request.words):
        return plan
    if is_verbless:
        return Plan(request.text, Intent.QUESTION, question=Question(Topic.OTHER))
    return offer(request, list(plan.steps), repeats=plan.repeats)
