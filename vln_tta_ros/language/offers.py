"""What to say when a request was not wholly understood: a question, or a refusal."""

from vln_tta_ros.language.clauses import Clause
from vln_tta_ros.language.destinations import DESCRIPTION, KNOWN_DESCRIPTION, NAME
from vln_tta_ros.language.elements import Grammar
from vln_tta_ros.language.plan import Intent, Plan, Step
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.routes import quoted, route_step
from vln_tta_ros.language.steps import goal_step, place_step
from vln_tta_ros.language.things import is_room, is_thing
from vln_tta_ros.language.vocabulary import (
    CHORE_VERBS,
    COPULAS,
    DETERMINERS,
    EXCEPTIONS,
    MOVING_VERBS,
    NEGATIONS,
    SUBJECTS,
)
from vln_tta_ros.language.words import MARKS, word_set

NOT_UNDERSTOOD = "That is no request to go somewhere. Try 'go to the kitchen', or describe a route."
_FOREIGN_SCRIPT = "The robot cannot read this script. Write the request in English."
_EXCLUDES = "The robot cannot keep away from a place. Say where it should go."
_MAX_QUOTED_CLAUSES = 3
_MIN_WORDS_OF_A_CHORE = 4
_MIN_WORDS_OF_A_LONG_REQUEST = 9
_EXCLUDING = NEGATIONS | EXCEPTIONS | {"away", "but"}
_VAGUE = word_set("any some another other")
_PLACING = word_set("in at to into inside on from of near by")
_PLACES = (Grammar(NAME), Grammar(KNOWN_DESCRIPTION))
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
        return offer(request, [guess], _reason(request, unknown))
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
    own = set(request.words[clause.start : clause.rest])
    for other in unknown:
        words = request.words[other.rest : other.end]
        if (_EXCLUDING - {"but"}).isdisjoint(words) and words[0] != "but":
            continue
        things = {word for word in words if is_thing(word)}
        if other.end <= clause.start:
            is_same_sentence = "." not in request.words[other.end : clause.start]
            # "Never, ever go to the lab" is negated. "Not the lobby, go to the lab" is not.
            if is_same_sentence and not things and not DETERMINERS.intersection(words):
                return True
        if (
            clause.step is None
            or clause.step.task == "route"
            or words[0] == "but"
            and _EXCLUDING.isdisjoint(words[1:])
            and not own & _VAGUE
        ):
            continue
        if own & _VAGUE or _names_the_step(request, other, clause.step):
            return True
    return False


def _names_the_step(request: Request, other: Clause, step: Step) -> bool:
    if step.description is not None:
        wanted = set(step.description.key_words)
        return bool(wanted) and wanted <= set(request.words[other.rest : other.end])
    starts = range(other.rest, other.end)
    names = (request.name(start, request.name_end(start)) for start in starts)
    return bool(step.subject) and step.subject in names


def _guess(request: Request, start: int) -> Step | None:
    """Return the place that a chore is to be done in, or that a lone description may mean."""
    words = [word for word in request.words[start:] if word not in MARKS]
    described = _DESCRIPTION.match(request, start)
    if described and words[0] == "the" and MARKS.issuperset(request.words[described.end :]):
        return goal_step(described.text, described.text)
    if len(words) < _MIN_WORDS_OF_A_CHORE or _is_a_remark(words):
        return None
    indices = range(start, len(request.words))
    # A room is a better guess than the thing that the chore is about.
    places = [_place_at(request, index) for index in indices if _may_begin_a_place(request, index)]
    found = [step for step in places if step]
    rooms = [step for step in found if _begins_with_a_room(step)]
    if rooms:
        return rooms[0]
    if len(words) < _MIN_WORDS_OF_A_LONG_REQUEST:
        return None
    if found:
        return found[0]
    is_about_moving = words[0] in MOVING_VERBS and _EXCLUDING.isdisjoint(words)
    return route_step(request.text) if is_about_moving and any(map(is_thing, words)) else None


def _is_a_remark(words: list[str]) -> bool:
    if len(words) >= _MIN_WORDS_OF_A_LONG_REQUEST:
        return False
    return words[0] in SUBJECTS | DETERMINERS or not COPULAS.isdisjoint(words)


def _may_begin_a_place(request: Request, index: int) -> bool:
    if not _EXCLUDING.isdisjoint(request.words[:index]):
        return False
    return request.word(index - 1) in _PLACING or request.word(index) == "the"


def _place_at(request: Request, index: int) -> Step | None:
    name, description = (grammar.match(request, index) for grammar in _PLACES)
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
