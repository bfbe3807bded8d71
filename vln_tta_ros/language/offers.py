"""What to say when a request was not wholly understood: a question, or a refusal."""

from itertools import pairwise

from vln_tta_ros.language.clauses import Clause
from vln_tta_ros.language.destinations import DESCRIPTION, KNOWN_DESCRIPTION, NAME
from vln_tta_ros.language.elements import Grammar
from vln_tta_ros.language.plan import Intent, Plan, Step
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.route_evidence import Role, role_of
from vln_tta_ros.language.routes import quoted, route_step
from vln_tta_ros.language.steps import goal_step, place_step
from vln_tta_ros.language.things import is_room, is_thing
from vln_tta_ros.language.vocabulary import (
    CHORE_VERBS,
    COPULAS,
    DETERMINERS,
    EXCEPTIONS,
    NEGATIONS,
    SUBJECTS,
)
from vln_tta_ros.language.words import MARKS, word_set

NOT_UNDERSTOOD = "That is no request to go somewhere. Try 'go to the kitchen', or describe a route."
_FOREIGN_SCRIPT = "The robot cannot read this script. Write the request in English."
_EXCLUDES = "The robot cannot keep away from a place. Say where it should go."
_MAX_QUOTED_CLAUSES = 3
_MIN_WORDS_OF_A_CHORE = 4
_MIN_WORDS_OF_A_LONG_REQUEST = 7
_MAX_WORDS_SEARCHED = 60
_EXCLUDING = NEGATIONS | EXCEPTIONS
_VAGUE = word_set("any some another other")
_PLACING = word_set("in at to into inside on from of near by")
_NAME = Grammar(NAME)
_KNOWN_DESCRIPTION = Grammar(KNOWN_DESCRIPTION)
_DESCRIPTION = Grammar(DESCRIPTION)


def refusal(request: Request, reason: str) -> Plan:
    """Return the plan that only gives a reason for not moving."""
    return Plan(request.text, Intent.REFUSED, message=reason)


def offer(request: Request, steps: list[Step], reason: str = "", repeats: bool = False) -> Plan:
    """Return the plan that gives a reason for asking, and asks whether to carry out the steps."""
    summary = Plan(request.text, Intent.RUN, tuple(steps), repeats).summary
    question = f"{summary[0].upper()}{summary[1:]} now?"
    message = f"{reason} {question}".strip()
    return Plan(request.text, Intent.CONFIRM, tuple(steps), repeats, message)


def offer_the_rest(
    request: Request, clauses: list[Clause], unknown: list[Clause], repeats: bool
) -> Plan:
    """Offer the steps that were understood, and name the clauses that were not."""
    steps = [
        clause.step
        for clause in clauses
        if clause.step and not _is_excluded(request, clause, unknown)
    ]
    if steps:
        reason = _reason(request, unknown)
        return offer(request, steps, reason, repeats and len(steps) > 1)
    letters = [each for each in request.text if each.isalpha()]
    if 2 * sum(map(str.isascii, letters)) < len(letters):
        return refusal(request, _FOREIGN_SCRIPT)
    guess = _guess(request, unknown[0].start)
    if guess:
        all_words = request.typed(unknown[0].start, unknown[-1].end)
        is_all = guess.task == "goal" and guess.text == all_words
        return offer(request, [guess], "" if is_all else _reason(request, unknown))
    excludes = not EXCEPTIONS.isdisjoint(request.words) or any(clause.step for clause in clauses)
    return refusal(request, _EXCLUDES if excludes else NOT_UNDERSTOOD)


def _reason(request: Request, unknown: list[Clause]) -> str:
    first = unknown[0]
    if len(unknown) == 1 and request.words[first.rest] in CHORE_VERBS:
        return f"The robot cannot {quoted(request.typed(first.rest, first.end))}."
    parts = [quoted(request.typed(each.rest, each.end)) for each in unknown[:_MAX_QUOTED_CLAUSES]]
    more = ", and more" if len(unknown) > _MAX_QUOTED_CLAUSES else ""
    return f"The robot cannot act on {' or '.join(parts)}{more}."


def _is_excluded(request: Request, clause: Clause, unknown: list[Clause]) -> bool:
    """Return whether other words may rule a step out, so that it must not even be offered."""
    is_a_goal = clause.step is not None and clause.step.task == "goal"
    is_vague = is_a_goal and not _VAGUE.isdisjoint(request.words[clause.start : clause.rest])
    for other in unknown:
        words = request.words[other.rest : other.end]
        if is_vague and words[0] == "but":
            return True
        if not _excludes(words):
            continue
        # "Nobody said go to the lab" negates the step. "Not the lobby, go to the lab" does not.
        between = request.words[other.end : clause.start]
        is_just_before = other.end <= clause.start and "." not in between
        if is_just_before and not any(map(is_thing, words)):
            return True
        if is_vague or (clause.step and _names_the_step(request, other, clause.step)):
            return True
    return False


def _excludes(words: list[str]) -> bool:
    return not _EXCLUDING.isdisjoint(words) or ("away", "from") in pairwise(words)


def _names_the_step(request: Request, other: Clause, step: Step) -> bool:
    if step.task == "goal" and step.description is not None:
        wanted = set(step.description.key_words)
        return bool(wanted) and wanted <= set(request.words[other.rest : other.end])
    starts = range(other.rest, other.end)
    names = (request.name(start, request.name_end(start)) for start in starts)
    return bool(step.subject) and step.subject in names


def _guess(request: Request, start: int) -> Step | None:
    """Return what words that make no step may mean, such as the place of a chore."""
    words = [word for word in request.words[start:] if word not in MARKS]
    is_a_chore = words[0] in CHORE_VERBS | {"make", "take", "move"}
    if _excludes(words) and not is_a_chore:
        return None
    described = _DESCRIPTION.match(request, start)
    if described and words[0] == "the" and MARKS.issuperset(request.words[described.end :]):
        return goal_step(described.text, described.text)
    if len(words) < _MIN_WORDS_OF_A_CHORE or _is_a_remark(words):
        return None
    if role_of(words[:_MIN_WORDS_OF_A_CHORE]) is Role.MOVE and not _excludes(words):
        return route_step(request.text)
    places = _places_in(request, start)
    # A room is a better guess than the thing that the chore is about.
    rooms = [step for step in places if _begins_with_a_room(step)]
    if rooms:
        return rooms[0]
    return places[0] if places and len(words) >= _MIN_WORDS_OF_A_LONG_REQUEST else None


def _is_a_remark(words: list[str]) -> bool:
    if len(words) >= _MIN_WORDS_OF_A_LONG_REQUEST:
        return False
    return words[0] in SUBJECTS | DETERMINERS or not COPULAS.isdisjoint(words)


def _places_in(request: Request, start: int) -> list[Step]:
    places = []
    for index in range(start, min(len(request.words), start + _MAX_WORDS_SEARCHED)):
        before = request.words[start:index]
        if _excludes(before) or "but" in before:
            break
        if request.word(index - 1) in _PLACING or request.word(index) == "the":
            places.append(_place_at(request, index))
    return [place for place in places if place]


def _place_at(request: Request, index: int) -> Step | None:
    name = _NAME.match(request, index)
    description = _KNOWN_DESCRIPTION.match(request, index)
    if name and (description is None or name.end >= description.end):
        return place_step(request.name(*name.span("place")), name.text)
    if description is None or request.word(index) in _VAGUE:
        return None
    return goal_step(description.text, description.text)


def _begins_with_a_room(step: Step) -> bool:
    if step.description is None:
        return True
    for word in step.description.phrase.split():
        if word in _PLACING or word == "with":
            return False
        if is_room(word):
            return True
    return False
