"""The kinds of step. Each is one entry of `RULES`: its grammar, and how to build its `Step`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pyparsing as pp

from vln_tta_ros.language.amounts import DURATION, NUMBER, UNIT_SECONDS, number, seconds
from vln_tta_ros.language.benchmark import key_words_in
from vln_tta_ros.language.courtesy import CLAUSE_END
from vln_tta_ros.language.destinations import (
    DESCRIPTION,
    KNOWN_DESCRIPTION,
    LISTED_DESCRIPTION,
    NAME,
    PLAIN_DESCRIPTION,
)
from vln_tta_ros.language.elements import (
    AFTER_A_STEP,
    IN_THE_FIRST_CLAUSE,
    Grammar,
    Match,
    labelled,
    maybe,
    one_of,
    unless_after,
    word_if,
)
from vln_tta_ros.language.names import name_key
from vln_tta_ros.language.plan import BACK, DOCK, HOME, Description, Step
from vln_tta_ros.language.vocabulary import DETERMINERS, DIRECTIONS, PREPOSITIONS
from vln_tta_ros.language.words import MARKS, word_set

MAX_WAIT_S = 24 * 3600
MAX_TURN_DEGREES = 360
_SLIGHT_TURN_DEGREES = 30.0


class ImpossibleStepError(Exception):
    """A step was understood, but is beyond a limit. The message is for the user."""


@dataclass(frozen=True)
class Rule:
    """How one kind of step is asked for, and how its words become a `Step`."""

    grammar: Grammar
    build: Callable[[Match], Step]


def place_step(name: str, text: str) -> Step:
    """Return the step that drives to a stored name."""
    key = name_key(name)
    if key in (DOCK, HOME):
        return Step(key, text, _FIXED_SUMMARIES[key], subject=key)
    takes_the = f"the {name}".lower() in text.lower()
    summary = f"go to the {name}" if takes_the else f"go to {name}"
    return Step("place", text, summary, subject=name)


def goal_step(phrase: str, text: str) -> Step:
    """Return the step that searches for a described room or thing."""
    phrase = " ".join(phrase.split())
    plain = phrase.lower().replace("\u2019", "'")
    description = Description(f"go to {plain}", plain, key_words_in(plain))
    return Step("goal", text, f"go to {phrase}", description=description)


_FIXED_SUMMARIES = {BACK: "go back", HOME: "go home", DOCK: "dock"}

_TRAVEL = one_of(
    """go, walk, drive, move, head, proceed, travel, navigate, come, return, roll, run, hurry, get,
    pop, nip, scoot, zip, report, continue, carry on, set off, make your way, find your way,
    take yourself, get yourself, bring yourself"""
) | (one_of("take, bring, lead, guide, escort, walk, drive, get") + one_of("me, us"))
# "Going to the lab" is a remark, and "would you mind going to the lab" is a request.
_TRAVELLING = unless_after(lambda word: word not in ("mind", "start")) + one_of(
    "going, heading, driving, moving, coming, walking, returning, taking me, taking us"
)
_ONWARD = one_of(
    "back, over, on, along, straight, directly, right, off, quickly, first, all the way"
)
_GO = (_TRAVEL | _TRAVELLING) + _ONWARD[0, 2]
_GO_AND = pp.Opt(one_of("go, come") + maybe("and"))
_AT = one_of("at, in, by, near, next to, beside, in front of, close to, inside")
PATROL = one_of(
    """patrol, patrol between, patrol around, start patrolling, keep patrolling,
    go back and forth between, drive back and forth between, keep going between, loop between,
    shuttle between, cycle between, loop through, cycle through, do rounds of, make rounds of,
    do a patrol of"""
)
"""The verbs that ask for their stops to be visited again and again."""
_GO_TO = pp.Or(
    [
        _GO + one_of("to, into, in to, toward, towards, up to, down to, out to, onto"),
        _GO + one_of("across to, round to, around to, through to, closer to"),
        one_of("start at, start with, start from, begin at, begin with") + pp.FollowedBy(NAME),
        AFTER_A_STEP + one_of("end at, finish at, end up at, end in, finish in"),
        _GO + one_of("near, next to, close to, beside, by") + pp.FollowedBy(one_of("the")),
        _GO_AND + one_of("stop, wait, stand, park, park yourself") + maybe("for me") + _AT,
        _GO_AND + one_of("visit, find, locate, look for, search for, approach"),
        _GO_AND + one_of("meet, join, see") + one_of("me, us") + _AT,
        one_of("goto, head for, make for, swing by, drop by, call at, stop off at, make a stop at"),
        one_of("show me the way to, show us the way to, lead the way to, set a course for"),
        one_of("i need you, i want you, we need you, you are needed, you're needed") + _AT,
        maybe("your, the") + one_of("next stop is, destination is, next destination is"),
        PATROL,
    ]
) + maybe("both")
# These verbs have other meanings too, so what follows them must be a name or a known thing.
_LOOSE_GO_TO = (
    _GO + one_of("in, inside, at")
    | one_of("enter, reach, show me, show us, find me, go see, go and see")
    | one_of("go, head, drive, visit") + ~word_if((DIRECTIONS | PREPOSITIONS).__contains__)
)
_VIA = one_of("via, by way of")
# "Go via the lobby to the lab" and "go from the lobby to the lab" both begin with the lobby.
_SETTING_OUT = _GO + labelled("passing", _VIA | one_of("from")) + NAME + pp.FollowedBy(one_of("to"))
_TO = maybe("back, on, over, off, onward") + one_of("to")

# After "hello" or "great" a lone noun is a greeting or a remark.
_BEFORE_A_LONE_NOUN = MARKS | word_set("first next then now please ok okay um uh er hmm so") | {""}
_WITHOUT_A_VERB = IN_THE_FIRST_CLAUSE + unless_after(lambda word: word not in _BEFORE_A_LONE_NOUN)
_NO_OBJECT = ~word_if(DETERMINERS.__contains__)  # "return the book" and "charge my phone"


def _destination(
    after_a_verb: pp.ParserElement, in_a_list: pp.ParserElement, alone: pp.ParserElement
) -> pp.ParserElement:
    """Return the grammar of a trip: with a verb, as a later stop of a list, or with neither."""
    return pp.Or(
        [
            _GO_TO + after_a_verb,
            AFTER_A_STEP + pp.Opt(_TO) + in_a_list + CLAUSE_END,
            _WITHOUT_A_VERB + pp.Opt(_TO) + alone + CLAUSE_END,
        ]
    )


def _fixed(task: str) -> Callable[[Match], Step]:
    return lambda match: Step(task, match.text, _FIXED_SUMMARIES[task], subject=task)


def _place(match: Match) -> Step:
    return place_step(match.request.name(*match.span("place")), match.text)


def _goal(match: Match) -> Step:
    return goal_step(match.request.typed(*match.span("place")), match.text)


def _wait(match: Match) -> Step:
    amount = seconds(match.words("duration"))
    if amount > MAX_WAIT_S:
        raise ImpossibleStepError(f"The robot waits for at most {MAX_WAIT_S // 3600} hours.")
    return Step("wait", match.text, f"wait {_in_words(amount)}", amount=amount)


def _in_words(duration_s: float) -> str:
    unit = "second"
    for larger in ("minute", "hour"):
        if duration_s and duration_s % UNIT_SECONDS[larger] == 0:
            unit = larger
    count = duration_s / UNIT_SECONDS[unit]
    return f"1 {unit}" if count == 1 else f"{count:g} {unit}s"


def _turn(match: Match) -> Step:
    words = match.request.words[match.start : match.end]
    is_clockwise = "right" in words or "clockwise" in words
    is_about = not {"around", "round", "about", "u-turn", "u"}.isdisjoint(words)
    degrees = number(match.words("degrees"))
    if degrees is None:
        degrees = _SLIGHT_TURN_DEGREES if match.words("slightly") else 90.0
        degrees = 180.0 if is_about else degrees
    if degrees > MAX_TURN_DEGREES:
        raise ImpossibleStepError(f"The robot turns by at most {MAX_TURN_DEGREES} degrees.")
    side = "right" if is_clockwise else "left"
    summary = "turn around" if degrees == 180 else f"turn {side} {degrees:g} degrees"
    radians = math.radians(-degrees if is_clockwise else degrees)
    return Step("turn", match.text, summary, amount=radians)


_CHARGER = maybe("the, your") + one_of(
    """dock, charger, docking station, charging station, charging dock, charging point,
    charging base, base station"""
)
_HOUSE = maybe("your") + one_of("home, base, home base, home position")
_ORIGIN = one_of(
    """here, to me, to us, to the start, to start, to the starting point, to your starting point,
    to where you were, to where you came from, to where you started, where you came from,
    the way you came, where you were, to where you began, to your previous position,
    to your starting position"""
)
_SIDE = maybe("to the, to your") + one_of(
    "left, right, clockwise, anticlockwise, counterclockwise, anti-clockwise, counter-clockwise"
)
_SLIGHTLY = labelled("slightly", one_of("slightly, a bit, a little, a little bit"))
_ANGLE = maybe("by, about") + labelled("degrees", NUMBER) + maybe("degrees, degree, deg")

VIA = Grammar(pp.Opt(word_if(",".__eq__)) + _VIA)
"""What comes between a trip and the stops on its way."""
STOP_ON_THE_WAY = (Rule(Grammar(NAME), _place), Rule(Grammar(LISTED_DESCRIPTION), _goal))

# The rule that matches the most words wins, and among equals the first. So a name comes first.
RULES = (
    Rule(Grammar(_destination(NAME, NAME, NAME) ^ _LOOSE_GO_TO + NAME ^ _SETTING_OUT), _place),
    Rule(
        Grammar(
            pp.Or(
                [
                    one_of("go, come, drive, head, get, make your way")
                    + maybe("straight, right, on")
                    + one_of("back")
                    + pp.Opt(_ORIGIN),
                    one_of("return, return back") + pp.Opt(_ORIGIN) + _NO_OBJECT,
                    AFTER_A_STEP + maybe("straight") + one_of("back") + pp.Opt(_ORIGIN),
                ]
            )
        ),
        _fixed(BACK),
    ),
    Rule(
        Grammar(_destination(_HOUSE, _HOUSE, _HOUSE) ^ (_GO | one_of("back")) + one_of("home")),
        _fixed(HOME),
    ),
    Rule(
        Grammar(
            _destination(_CHARGER, _CHARGER, _CHARGER)
            ^ _GO_AND
            + one_of("dock, charge, recharge, charge up")
            + maybe("yourself, your battery, your batteries")
            + _NO_OBJECT
        ),
        _fixed(DOCK),
    ),
    Rule(
        Grammar(
            _destination(DESCRIPTION, LISTED_DESCRIPTION, PLAIN_DESCRIPTION)
            ^ _LOOSE_GO_TO + KNOWN_DESCRIPTION
            ^ _GO + labelled("place", one_of("upstairs, downstairs")) + CLAUSE_END
        ),
        _goal,
    ),
    Rule(
        Grammar(
            one_of("wait, stay, pause, stop, hold, remain, stand, hang around")
            + maybe("here, there")
            + maybe("for")
            + maybe("about, around, another")
            + DURATION
            + maybe("here, there")
        ),
        _wait,
    ),
    Rule(
        Grammar(
            one_of("take, snap, grab, capture, shoot, get")
            + maybe("me")
            + maybe("a, one, another")
            + maybe("quick")
            + one_of("picture, photo, photograph, snapshot, pic, an image, image")
            + maybe("here, there, of it, of the room, of what you see")
        ),
        lambda match: Step("picture", match.text, "take a picture"),
    ),
    Rule(
        Grammar(
            one_of("turn, rotate, spin, pivot, turn yourself")
            + pp.Or(
                [
                    one_of("around, round, about, back around") + pp.Opt(_ANGLE),
                    _SIDE + pp.Opt(_ANGLE | _SLIGHTLY),
                    _SLIGHTLY + _SIDE,
                    _ANGLE + pp.Opt(_SIDE),
                ]
            )
            + maybe("on the spot, in place")
            | one_of("make a u-turn, do a u-turn, make a u turn, do a u turn, u-turn, about face")
        ),
        _turn,
    ),
)
