"""Hearing a stop or a pause anywhere in a text, before anything else is read.

A word such as "stop" counts, unless the words round it show that it means something else.
A doubt means a stop.
"""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from vln_tta_ros.language import stop_patterns as patterns
from vln_tta_ros.language.plan import Intent
from vln_tta_ros.language.request import Request

_NEAR = 80  # characters that are read on each side of a word
_FAR = 500  # characters that are searched for the route that a stop may end
_MAX_WORDS_BEFORE_IT_IN_A_NAME = 8
_MIN_ORDERS_OF_A_ROUTE = 2
_BEFORE_A_NAME = ("to", "visit", "find", "patrol", "is")


def heard_halt(request: Request) -> Intent | None:
    """Return STOP or PAUSE if the request asks for one. A stop wins over a pause."""
    line = _Line(request)
    heard = None
    for found in patterns.HALT.finditer(line.text):
        if _asks_to_halt(line, found) and not line.is_in_a_name(found):
            if found[0] != "pause":
                return Intent.STOP
            heard = Intent.PAUSE
    if _says_no(line) or _forbids_a_move(line) or _sends_away(line):
        return Intent.STOP
    return heard


class _Line:
    """A request's words in one line, for patterns to search."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.text = " ".join(request.words)
        self.is_too_long = request.is_too_long

    def before(self, found: re.Match[str], reach: int = _NEAR) -> str:
        return self.text[max(0, found.start() - reach) : found.start()]

    def after(self, found: re.Match[str], reach: int = _NEAR) -> str:
        return self.text[found.end() : found.end() + reach]

    def is_in_a_name(self, found: re.Match[str]) -> bool:
        """Return whether the words belong to a stored name that is meant as a place."""
        try:
            return not self.is_too_long and self._is_in_a_name(found)
        except Exception:  # a doubt means a stop
            return False

    def _is_in_a_name(self, found: re.Match[str]) -> bool:
        first = bisect_right(self._word_ends, found.start())
        last = bisect_right(self._word_ends, found.end() - 1)
        for start in range(first, max(-1, first - _MAX_WORDS_BEFORE_IT_IN_A_NAME), -1):
            end = self._request.name_end(start)
            if end > last and self._is_meant_as_a_place(start, end):
                return True
        return False

    @cached_property
    def _word_ends(self) -> list[int]:
        return list(accumulate(len(word) + 1 for word in self._request.words))

    def _is_meant_as_a_place(self, start: int, end: int) -> bool:
        """Return whether a name is asked for. "Stop" or "emergency stop" alone never is."""
        if self._request.word(start - 1) in _BEFORE_A_NAME:
            return True
        rest = " ".join(self._request.words[start:end])
        for pattern in (patterns.HALT, patterns.NO, patterns.EMPHASIS):
            rest = pattern.sub("", rest)
        return any(map(str.isalnum, rest))


def _asks_to_halt(line: _Line, found: re.Match[str]) -> bool:
    if found["phrase"]:
        return True
    word = found[0]
    after = line.after(found)
    if _means_something_else(word, line.before(found), after):
        return False
    if found["call"]:
        return True
    if line.is_too_long:
        return not patterns.A_PLACE.match(after)
    earlier = line.before(found, _FAR)
    if patterns.ORDER.search(earlier):
        return not _ends_a_route(earlier, after)
    return not _is_a_first_step(word, earlier, after)


def _means_something_else(word: str, before: str, after: str) -> bool:
    """Return whether the word is a noun, as in "the bus stop", or is only talked about."""
    if patterns.NOT_ASKED.search(before):
        return True
    if word in ("stand", "hold") and patterns.IN_A_NOUN_PHRASE.search(before):
        return not after.startswith((" still", " on", " it", " by", " back"))
    if word == "enough":
        return patterns.BEFORE_ENOUGH.search(before) is None
    if word in patterns.EVERYDAY_WORDS:
        return patterns.SAID_OF_OTHERS.search(before) is not None
    if word != "stop":
        return False
    if patterns.KIND_OF_STOP.search(before):
        return True
    if patterns.STOP_THING.match(after) and patterns.IN_A_NOUN_PHRASE.search(before):
        return not patterns.PRESSING.search(before)
    return before.endswith("make a ") and patterns.A_PLACE.match(after) is not None


def _is_a_first_step(word: str, earlier: str, after: str) -> bool:
    """Return whether "stop by the sofa" or "wait two minutes" is meant."""
    if word == "wait" and _has_a_duration(after):
        return True
    if patterns.ALARM.search(earlier) or patterns.REMARK.search(earlier):
        return False
    if word in ("stay", "remain"):
        return patterns.A_SIDE.match(after) is not None
    return word in ("stop", "wait", "stand") and patterns.A_PLACE.match(after) is not None


def _has_a_duration(after: str) -> bool:
    """Return whether a time follows. "Wait a minute" is an idiom, unless a step comes next."""
    moment = patterns.A_MOMENT.match(after)
    if moment:
        return patterns.NEXT_STEP.match(after, moment.end()) is not None
    return patterns.A_DURATION.match(after) is not None


def _ends_a_route(earlier: str, after: str) -> bool:
    """Return whether a halt that comes after an order to move is a part of that order."""
    if patterns.UNTIL_TOLD.search(earlier):
        return True
    last_clause = patterns.CLAUSE_BREAK.split(earlier.rstrip(" ,.!?"))[-1]
    if patterns.ALARM.search(last_clause) or patterns.URGENT.match(after):
        return False
    if patterns.JOINED.search(earlier):
        return True
    if patterns.INSISTENT.match(after):
        return False
    if patterns.A_PLACE.match(after) or patterns.ON_THE_WAY.match(after) or _has_a_duration(after):
        return True
    # A bare "stop" ends "turn left, go straight", but it takes back "go to the lab".
    is_a_route = _describes_a_way(earlier)
    if not patterns.NOTHING_MORE.match(after):
        return is_a_route and patterns.SOMEWHERE.match(after) is not None
    if patterns.LEAD_IN.search(last_clause):
        return True
    goes_on = patterns.ORDER.search(last_clause) or patterns.ARRIVED.search(last_clause)
    return is_a_route and goes_on is not None


def _describes_a_way(text: str) -> bool:
    has_orders = len(patterns.ORDER.findall(text)) >= _MIN_ORDERS_OF_A_ROUTE
    return has_orders and patterns.THE_WAY.search(text) is not None


def _says_no(line: _Line) -> bool:
    """Return whether a clause is only a "no", unless that begins "no, this is not the lab"."""
    for found in patterns.NO.finditer(line.text):
        if not patterns.CORRECTION.match(line.after(found)) and not line.is_in_a_name(found):
            return True
    return False


def _forbids_a_move(line: _Line) -> bool:
    """Return whether the text says where not to go, and is no route that has more to say."""
    found = patterns.NEGATED_MOVE.search(line.text)
    if found is None or line.is_in_a_name(found) or line.text.startswith("why "):
        return False
    later = line.after(found, _FAR)
    if patterns.ORDER.search(line.before(found, _FAR)):
        return patterns.AT_ALL.match(later) is not None  # "go to the lab, but do not go yet"
    later_sentences = later.partition(" . ")[2]
    return len(patterns.ORDER.findall(later_sentences)) < _MIN_ORDERS_OF_A_ROUTE


def _sends_away(line: _Line) -> bool:
    """Return whether the only order is to get away from something, which no step can do."""
    found = patterns.AWAY.search(line.text)
    if found is None or patterns.ORDER.search(line.before(found, _FAR)):
        return False
    later = line.after(found, _FAR)
    return not patterns.ORDER.search(later) and not patterns.ONWARD.search(later)
