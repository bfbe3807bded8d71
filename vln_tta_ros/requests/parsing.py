"""Sorting a request into its kind. Whatever is not clearly a request to move is not one."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from vln_tta_ros.requests import grammar
from vln_tta_ros.requests.names import match_name

BACK, HOME, DOCK = "back", "home", "dock"
"""The places that need no naming."""
_MOST_PARTS = 8
_SHORT, _BARE = 10, 4  # words: in an everyday remark, and in a place that comes without a verb
_LEAST_WORDS_OF_A_DESCRIPTION = 7
_MOVES_OF_A_ROUTE = 3
_READ = 2000  # characters; no request needs more to show its kind
_NOT_UNDERSTOOD = (
    "That is no request to go somewhere. Try 'go to the kitchen', or describe a route."
)
_FOREIGN = "The robot cannot read this script. Write the request in English."
_NO_TIMES = "The robot cannot wait for a time. Ask when it should go."


class Kind(str, Enum):
    """The kinds of request. Only the last three move the robot."""

    STOP = "stop"
    QUESTION = "question"
    REFUSED = "refused"
    PLACE = "place"
    GOAL = "goal"
    ROUTE = "route"

    @property
    def moves(self) -> bool:
        return self in (Kind.PLACE, Kind.GOAL, Kind.ROUTE)


class Topic(Enum):
    """What a question is about. A correction and a naming count too: they are only answered."""

    OTHER, POSITION, SIGHT, NAMES, PLACE, WRONG, NAMING, CORRECTION = range(8)


@dataclass(frozen=True)
class Request:
    """One thing that the robot is asked."""

    kind: Kind
    text: str
    subject: str = ""
    """A place's name, what a question is about, or the reason for a refusal."""
    topic: Topic = Topic.OTHER


def parse_requests(
    text: str, names: Collection[str] = (), real_words: Collection[str] = ()
) -> list[Request]:
    """Return what the text asks for: one request, or several destinations in their order.

    `real_words` are never taken for a mistyped name.
    """
    whole = _parse(text, names, real_words)
    if not whole.kind.moves or whole.kind is Kind.PLACE:
        return [whole]
    first, *rest = pieces = grammar.THEN.split(_plain(text))
    if not rest or len(pieces) > _MOST_PARTS:
        return [whole]
    parts = [_parse(first, names, real_words)]
    for piece in rest:
        is_bare = not grammar.MOVE.match(piece) and not grammar.CHORE.match(piece)
        parts.append(_parse(f"go to {piece}" if is_bare else piece, names, real_words))
        if is_bare and (said := _parse(piece, names, real_words)).kind is Kind.PLACE:
            parts[-1] = said
    are_destinations = (
        each.kind is Kind.PLACE
        or (each.kind is Kind.GOAL and _is_a_short_destination(_core(each.text)))
        for each in parts
    )
    return parts if all(are_destinations) else [whole]


def is_goal(text: str) -> bool:
    """Return whether a request to move names only where to go, and not the way there."""
    core = _core(text)
    if len(core.split()) <= _SHORT:
        core = grammar.AND_STOP.sub("", core)
    clauses = _clauses(core)
    if any(map(grammar.CHORE.match, clauses[-2:])) and not grammar.ENDS_A_ROUTE.search(core):
        return not any(grammar.TURN.search(each) for each in clauses[1:])
    moves = sum(grammar.MOVE.match(each) is not None for each in clauses)
    return moves < _MOVES_OF_A_ROUTE and grammar.ROUTE.search(core) is None


def destination_of(text: str) -> str:
    """Return the words for the place in a request such as 'go to the kitchen'."""
    found = grammar.DESTINATION.match(core := _core(text))
    return found[1] if found else core


def key_words(text: str) -> list[str]:
    """Return the words of a request that may say something about its place."""
    words = re.findall(r"[^\W\d_]+", destination_of(text))
    return [word for word in dict.fromkeys(words) if word not in grammar.FUNCTION_WORDS]


def _parse(text: str, names: Collection[str], real_words: Collection[str]) -> Request:
    core = _core(text)
    if _is_stop(core):
        return Request(Kind.STOP, text)
    if statement := _statement(text, core):
        return statement
    is_asked = "?" in text and not grammar.OPENING.match(_plain(text))
    if not is_asked and (name := _named(core, names, real_words)):
        return Request(Kind.PLACE, text, name)
    letters = [each for each in core if each.isalpha()]
    if 2 * sum(map(str.isascii, letters)) < len(letters):
        return Request(Kind.REFUSED, text, _FOREIGN)
    is_short = len(core.split()) <= _SHORT
    if grammar.QUESTION.match(core) or (is_short and "?" in text and not _is_polite(text, core)):
        return _question(text, core)
    if grammar.LATER.search(core) and len(core.split()) <= 2 * _SHORT:
        return Request(Kind.REFUSED, text, _NO_TIMES)
    if not _asks_to_move(core):
        return Request(Kind.REFUSED, text, _NOT_UNDERSTOOD)
    return Request(Kind.GOAL if is_goal(text) else Kind.ROUTE, text)


def _is_a_short_destination(core: str) -> bool:
    is_short = len(core.split()) <= _SHORT and len(_clauses(core)) == 1
    return is_short and grammar.DESTINATION.match(core) is not None


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:_READ]).replace("\u2019", "'")
    return " ".join(text.lower().split())


def _core(text: str) -> str:
    """Return the request without its greeting, its politeness and the signs round it."""
    plain = re.sub(r"^[\W_]+", "", _plain(text)).rstrip(" .!?,;:\"')*")
    return grammar.CLOSING.sub("", grammar.OPENING.sub("", plain))


def _clauses(core: str) -> list[str]:
    pieces = re.split(r"[.,;:!]+ ?| and | then ", core)
    return [grammar.OPENING.sub("", each.strip()) for each in pieces]


def _is_stop(core: str) -> bool:
    if grammar.RETRACTED.search(core) and not grammar.QUESTION.match(core):
        return len(core.split()) <= 2 * _SHORT
    if grammar.NEGATION.match(core):
        # A route may begin with what to leave alone. A short negation is never one.
        return len(core.split()) <= 2 * _SHORT or not _goes_on(core)
    if grammar.STOP.match(core):
        is_long = len(core.split()) > _SHORT
        return not grammar.STOP_SOMEWHERE.match(core) and not (is_long and _goes_on(core))
    return len(core.split()) <= _SHORT and grammar.FORBIDDEN.search(core) is not None


def _goes_on(core: str) -> bool:
    return any(grammar.MOVE.match(e) and not grammar.STOP.match(e) for e in _clauses(core)[1:])


def _statement(text: str, core: str) -> Request | None:
    if (wrong := grammar.WRONG.match(core)) and len(wrong[1].split()) <= _BARE:
        topic = Topic.CORRECTION if grammar.THIS_IS.match(wrong[2]) else Topic.WRONG
        return Request(Kind.QUESTION, text, wrong[1].strip(), topic)
    if naming := grammar.NAMING.match(core):
        return Request(Kind.QUESTION, text, naming[1].strip(), Topic.NAMING)
    return None


def _named(core: str, names: Collection[str], real_words: Collection[str]) -> str:
    for pattern, name in ((grammar.DOCK, DOCK), (grammar.HOME, HOME), (grammar.BACK, BACK)):
        if pattern.match(core):
            return name
    found = grammar.NAMED_DESTINATION.match(grammar.AND_STOP.sub("", core))
    # A bare word must be the name itself: a slip in it could be any remark.
    bare = match_name(core, names, core.split())
    return bare or (match_name(found[1], names, real_words) if found else "")


def _is_polite(text: str, core: str) -> bool:
    """Return whether a question is a request, as 'can you go to the kitchen?' is."""
    opening = grammar.OPENING.match(re.sub(r"^[\W_]+", "", _plain(text)))
    return bool(opening and re.search(r"you|please", opening[0]) and _asks_to_move(core))


def _question(text: str, core: str) -> Request:
    for pattern, topic in (
        (grammar.WHERE_AM_I, Topic.POSITION),
        (grammar.WHAT_IS_KNOWN, Topic.NAMES),
        (grammar.WHAT_IS_SEEN, Topic.SIGHT),
    ):
        if pattern.search(core):
            return Request(Kind.QUESTION, text, topic=topic)
    if found := grammar.WHERE_IS.search(core):
        return Request(Kind.QUESTION, text, found[1], Topic.PLACE)
    return Request(Kind.QUESTION, text)


def _asks_to_move(core: str) -> bool:
    count, names_a_place = len(core.split()), grammar.PLACE_WORD.search(core) is not None
    is_remark = grammar.IDIOM.match(core) or grammar.STATEMENT.match(core)
    if count <= _SHORT and (is_remark or grammar.COPULA.match(core)):
        return False
    if grammar.MOVE.match(core) and not grammar.CHORE.match(core):
        is_clear = grammar.DESTINATION.match(core) or grammar.DIRECTION.search(core)
        return bool(is_clear or names_a_place or count > _SHORT)
    if grammar.CHORE.match(core):
        is_a_way = (
            grammar.DESTINATION.match(core)
            or grammar.TURN.search(core)
            or grammar.ROUTE.match(core)
        )
        return bool(is_a_way) or count > (_BARE + 1 if names_a_place else _SHORT)
    if not names_a_place:
        return False
    if grammar.BARE_PLACE.fullmatch(core):
        return True
    if grammar.IMPERATIVE.match(core) or (count > _SHORT and grammar.NEED.search(core)):
        return count > _BARE + 1
    return _has_a_later_order(core)


def _has_a_later_order(core: str) -> bool:
    """Return whether an order follows where the robot stands, or where a thing is."""
    words = core.split()
    is_remark = bool(grammar.STATEMENT.match(core) or grammar.SUPPOSITION.search(core))
    if len(words) < (2 * _SHORT if is_remark else _LEAST_WORDS_OF_A_DESCRIPTION):
        return False
    clauses = _clauses(core)[1:]
    # Many people leave out the comma or the full stop.
    if words[0] in grammar.PREPOSITIONS or (len(words) > _SHORT and not is_remark):
        starts = (at for at in range(2, len(words)) if words[at - 1] not in grammar.BEFORE_NO_ORDER)
        clauses += (" ".join(words[at:]) for at in starts)
    return any(grammar.MOVE.match(each) or grammar.CHORE.match(each) for each in clauses)
