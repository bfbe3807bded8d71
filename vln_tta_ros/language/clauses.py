"""Cutting a request into clauses, so that every word is a step, a filler or left over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyparsing as pp

from vln_tta_ros.language.courtesy import CLAUSE_END, CLOSING, FILLER, REPETITION, SEQUENCE
from vln_tta_ros.language.elements import (
    AFTER_A_STEP,
    Grammar,
    Match,
    Position,
    maybe,
    one_of,
    word_if,
)
from vln_tta_ros.language.plan import Step
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.steps import PATROL, RULES, STOP_ON_THE_WAY, VIA, Rule
from vln_tta_ros.language.vocabulary import (
    AUXILIARIES,
    DETERMINERS,
    MOVING_VERBS,
    NEGATIONS,
    SUBJECTS,
)
from vln_tta_ros.language.words import MARKS, word_set

# "Go to the lab and wait there" asks for nothing more than the trip.
_ARRIVAL = (
    one_of("stop, wait, stay, stand, remain, park, halt")
    + maybe("for me")
    + maybe("there, here, right there, put, when you get there, when you arrive")
    + maybe("for me")
    + CLAUSE_END
)
_FILLER = Grammar(pp.Or([FILLER, AFTER_A_STEP + _ARRIVAL]))
_REPEAT = Grammar(AFTER_A_STEP + REPETITION + CLAUSE_END)
_PATROL = Grammar(PATROL)
_CLOSING = Grammar(CLOSING)
_AND = Grammar(pp.Opt(word_if(",".__eq__)) + one_of("and") | word_if(",".__eq__))
_NEXT_CLAUSE = Grammar(SEQUENCE | REPETITION)

_JOINTS = MARKS | {"and", "then", "but"}
_SURE_VERBS = word_set("go walk turn drive proceed continue take enter stop wait return")
_BEFORE_NO_ORDER = (
    DETERMINERS
    | SUBJECTS
    | AUXILIARIES
    | NEGATIONS
    | MOVING_VERBS
    | word_set("you you'll to ever left right sharp slight hard u first second next bus degree")
)


@dataclass(frozen=True)
class Clause:
    """The words from `start` up to `end`. Those before `rest` ask for the step, if there is one."""

    start: int
    rest: int
    end: int
    step: Step | None = None
    repeats: bool = False
    """Whether it begins a patrol."""
    is_a_guess: bool = False
    """Whether the words nearly are a stored name, or nearly hold one."""
    doubt: str = ""
    """Why the robot asks before it takes the step, though the words fit the grammar."""

    @property
    def task(self) -> str:
        """The task of its step, or ''."""
        return self.step.task if self.step else ""

    @property
    def is_understood(self) -> bool:
        """Whether a step accounts for all of its words."""
        return self.step is not None and self.rest == self.end


@dataclass(frozen=True)
class Reading:
    """The clauses of a request, in their order."""

    clauses: list[Clause]
    asks_to_repeat: bool
    """Whether words such as "again and again" came after a step."""


def read_clauses(request: Request) -> Reading:
    """Return the clauses of a request. Only fillers lie between them."""
    clauses: list[Clause] = []
    asks_to_repeat = False
    index = 0
    while index < len(request.words):
        position = _position(clauses)
        repeat = _REPEAT.match(request, index, position)
        filler = repeat or _FILLER.match(request, index, position)
        found = _longest_step(RULES, request, index, position)
        # A step wins a tie, as a place may be called "Cheers".
        if filler and (found is None or filler.end > found[1].end):
            asks_to_repeat = asks_to_repeat or repeat is not None
            index = filler.end
            continue
        if found is None:
            clauses.append(Clause(index, index, _clause_end(request, index + 1)))
        else:
            clauses += _step_clauses(*found)
        index = max(clause.end for clause in clauses)
    return Reading(clauses, asks_to_repeat)


def skip_fillers(request: Request) -> int:
    """Return where the first word is that is no greeting, politeness or mark."""
    start = 0
    while True:
        filler = _FILLER.match(request, start)
        if filler is None:
            return start
        start = filler.end


def _position(clauses: list[Clause]) -> Position:
    if not clauses:
        return Position.FIRST
    return Position.AFTER_A_STEP if clauses[-1].is_understood else Position.AFTER_OTHER_WORDS


def _longest_step(
    rules: Sequence[Rule], request: Request, start: int, position: Position
) -> tuple[Rule, Match] | None:
    if not request.word(start) or request.word(start) in MARKS:
        return None
    best = None
    for rule in rules:
        match = rule.grammar.match(request, start, position)
        if match and (best is None or match.end > best[1].end):
            best = rule, match
    return best


def _step_clauses(rule: Rule, match: Match) -> list[Clause]:
    """Return a step's clause. In "to the lab via the lobby", that of the lobby comes first."""
    clause = _step_clause(rule, match)
    via = VIA.match(match.request, match.end)
    if via is None or clause.step is None or not clause.step.is_a_trip:
        return [clause]
    on_the_way = _stops_on_the_way(match.request, via.end)
    return [*on_the_way, replace(clause, end=match.end)] if on_the_way else [clause]


def _stops_on_the_way(request: Request, start: int) -> list[Clause]:
    stops = []
    while found := _longest_step(STOP_ON_THE_WAY, request, start, Position.AFTER_A_STEP):
        stops.append(_step_clause(*found))
        joint = _AND.match(request, stops[-1].end)
        if joint is None:
            break
        start = joint.end
    return stops


def _step_clause(rule: Rule, match: Match) -> Clause:
    request = match.request
    end = match.end
    if not match.words("passing") and not _is_complete(request, end):
        end = _clause_end(request, end)
    patrol = _PATROL.match(request, match.start)
    repeats = patrol is not None and match.span("place")[0] >= patrol.end
    return Clause(match.start, match.end, end, rule.build(match), repeats)


def _is_complete(request: Request, index: int) -> bool:
    """Return whether only closing words, such as "now" and "please", end a step's clause."""
    while request.word(index) and request.word(index) not in _JOINTS:
        if _NEXT_CLAUSE.match(request, index, Position.AFTER_A_STEP):
            return True
        closing = _CLOSING.match(request, index)
        if closing is None:
            return False
        index = closing.end
    return True


def _clause_end(request: Request, index: int) -> int:
    while request.word(index) and request.word(index) not in _JOINTS:
        if _begins_an_order(request, index):
            break
        index += 1
    return index


def _begins_an_order(request: Request, index: int) -> bool:
    """Return whether a new order begins here, though no comma says so."""
    return request.word(index) in _SURE_VERBS and request.word(index - 1) not in _BEFORE_NO_ORDER
