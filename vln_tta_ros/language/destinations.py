"""The grammar of where to go: a stored name, or the description of a room or a thing."""

import pyparsing as pp

from vln_tta_ros.language.amounts import number
from vln_tta_ros.language.elements import Words, labelled, maybe, one_of, word_if
from vln_tta_ros.language.lexicon import may_be_noun, may_describe, parts_of_speech
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.things import QUALITIES, is_plain_thing, is_room, is_thing
from vln_tta_ros.language.vocabulary import (
    ABSTRACTIONS,
    CHORE_VERBS,
    DETERMINERS,
    EVENTS,
    MOVING_VERBS,
    SMALL_WORDS,
    TIME_UNITS,
)
from vln_tta_ros.language.words import MARKS, word_set

_MAX_NOUN_WORDS = 8
_MAX_RELATIONS = 8
_POSITIONS = word_set("left right back next first last other nearest closest opposite outside")
"""Small words that may describe a thing too, as in "the back door"."""
_NOT_THINGS = EVENTS | ABSTRACTIONS | _POSITIONS | {"second"}
_COMPOUNDS = {
    "can": word_set("trash garbage rubbish waste watering recycling oil paint soda tin"),
    "stop": word_set("bus tram train shuttle taxi truck pit door the"),
    "way": word_set("hall door entry stair walk"),
    "back": word_set("the"),
}
"""Small words that name a thing after one of these words."""
_PARTICIPLES = word_set(
    "facing containing overlooking leading hanging sitting standing located adjacent close"
)


def _is_label(word: str) -> bool:
    """Return whether a word is like the last one of "room 12" or "lab B"."""
    is_letter = len(word) == 1 and word.isalpha() and word.isascii()
    return is_letter or any(map(str.isdigit, word)) or number([word]) is not None


def _is_compound(request: Request, index: int) -> bool:
    return request.word(index - 1) in _COMPOUNDS.get(request.word(index), ())


def _continues_nouns(request: Request, start: int, index: int) -> bool:
    """Return whether a word can be part of the nouns and adjectives that begin at `start`."""
    word = request.word(index)
    before = request.word(index - 1)
    after = request.word(index + 1)
    if not word or word in MARKS or not word[-1].isalnum() | word.endswith(("+", "#")):
        return False
    if _is_compound(request, index):
        return True
    if word in _POSITIONS:
        return not is_thing(before)
    if word == "and":  # "the black and white rug"
        return index > start and {before, after} <= QUALITIES
    if word == "a":  # "lab A"
        return index > start and (after in MARKS or after in ("", "and", "then", "please"))
    if word in SMALL_WORDS or not SMALL_WORDS.isdisjoint(_negations_and_times(word)):
        return False
    if _is_label(word):
        return after not in TIME_UNITS and not _is_clock_time(word)
    follows_noun = index > start and (is_thing(before) or request.name_end(start) == index)
    if follows_noun and not is_thing(word):
        is_verb = word in CHORE_VERBS or word in MOVING_VERBS or word in _PARTICIPLES
        if is_verb:
            return False
    return may_describe(word) or is_thing(after)


def _negations_and_times(word: str) -> set[str]:
    """Return the parts of a word such as "not-the-lab" that must not hide in it."""
    parts = set(word.replace("_", "-").split("-"))
    return parts & (TIME_UNITS | {"not", "no", "never", "except", "later", "tomorrow"})


def _is_clock_time(word: str) -> bool:
    return ":" in word or word.lstrip("0123456789.") in TIME_UNITS


def _head(request: Request, start: int, end: int) -> int:
    """Return where the noun is that the other words describe. Labels may follow it."""
    index = end - 1
    while index > start and _is_label(request.words[index]):
        index -= 1
    return index


def _names_a_thing(request: Request, start: int, end: int) -> bool:
    index = _head(request, start, end)
    head = request.words[index]
    if _is_compound(request, index):
        return True
    if _is_label(head):  # "B12" and "the one", but not the hour in "at 5"
        return number([head]) is None or request.word(start - 1) in ("the", "to")
    if head in _NOT_THINGS or head == "and" or not may_be_noun(head):
        return False
    # After a room, a word such as "stinks" is more likely a verb than a thing.
    after_a_room = index > start and is_room(request.words[index - 1])
    is_inflected = head.endswith(("s", "ed", "ing")) and "VERB" in parts_of_speech(head)
    return is_thing(head) or not (after_a_room and is_inflected)


def _nouns_end(request: Request, start: int) -> int:
    """Find a noun with the adjectives and nouns before it, and any label after it."""
    end = start
    while end - start < _MAX_NOUN_WORDS and _continues_nouns(request, start, end):
        end += 1
    while end > start and not _names_a_thing(request, start, end):
        end -= 1
    return end


def _known_nouns_end(request: Request, start: int) -> int:
    """Find nouns that name a known kind of thing."""
    end = _nouns_end(request, start)
    is_known = end > start and is_thing(request.words[_head(request, start, end)])
    return end if is_known else start


def _plain_nouns_end(request: Request, start: int) -> int:
    """Find nouns that can be nothing but a room or a thing, unlike "nice kitchen"."""
    end = _nouns_end(request, start)
    if end == start:
        return start
    head = _head(request, start, end)
    for word in request.words[start:head]:
        if not (word in QUALITIES or is_thing(word) or word.endswith("'s") or word == "and"):
            return start
    word = request.words[head]
    is_specific = end - start > 1 and (is_thing(word) or word == "stop")
    is_order = request.words[start] in MOVING_VERBS | CHORE_VERBS and word.endswith("s")
    return end if (is_plain_thing(word) or is_specific) and not is_order else start


def _room_end(request: Request, start: int) -> int:
    end = _nouns_end(request, start)
    return end if end > start and is_room(request.words[_head(request, start, end)]) else start


_DETERMINER = word_if(DETERMINERS.__contains__)
_NOUNS = Words(_nouns_end)
_STORED_NAME = Words(Request.name_end)
_THING = pp.Opt(_DETERMINER) + _NOUNS
_ROOM = pp.Opt(_DETERMINER) + Words(_room_end)
# "At", "in", "on" and "by" also begin times and idioms, which mostly lack a "the".
_SURE_THING = _STORED_NAME ^ (
    one_of("the") + _NOUNS | pp.Opt(_DETERMINER) + Words(_known_nouns_end)
)
_COMMA = word_if(",".__eq__)
_AND = pp.Opt(_COMMA) + one_of("and")
_ANOTHER_FEATURE = (
    ~_ROOM
    + ~_STORED_NAME
    + ~word_if((CHORE_VERBS | MOVING_VERBS).__contains__)
    + (_DETERMINER + _NOUNS | Words(_known_nouns_end))
)
_FEATURES = _THING + pp.Opt(pp.ZeroOrMore(_COMMA + _ANOTHER_FEATURE) + _AND + _ANOTHER_FEATURE)
_SIDE = one_of("the, your") + maybe("far") + one_of("left, right") + maybe("side, hand side")
_NEAR = one_of(
    """near, near to, nearest, nearest to, closest to, close to, next to, beside, behind, under,
    underneath, beneath, below, above, over, opposite, opposite to, across from, in front of,
    adjacent to, against, facing, overlooking, outside, outside of, inside, inside of, on top of,
    off, off of, farthest from, furthest from, leading to, that leads to, of, left of, right of"""
)
_RELATION = maybe(
    "that is, that's, which is, that are, located, hanging, sitting, standing"
) + pp.Or(
    [
        maybe("just, right, directly") + _NEAR + (_STORED_NAME ^ _THING),
        one_of("in, on, at, by") + _SURE_THING,
        one_of("on, to, at") + _SIDE,
        one_of("with, that has, which has, containing, that contains") + _FEATURES,
        one_of("between, in between") + _THING + one_of("and") + _THING,
        one_of("where") + _THING + one_of("is, are") + ~word_if(may_describe),
        one_of("upstairs, downstairs, in it, on it, in the back, at the back, down the hall"),
    ]
)
_RELATIONS = _RELATION[0, _MAX_RELATIONS]
_PLAIN_THING = maybe("the, a, an, my, our") + Words(_plain_nouns_end)

NAME = labelled("place", _STORED_NAME) | one_of("my, our, your") + labelled("place", _STORED_NAME)
"""A stored name."""
DESCRIPTION = labelled("place", _THING + _RELATIONS)
"""Any room or thing, with what tells it from others: "the low table by the sofa"."""
LISTED_DESCRIPTION = labelled("place", (_DETERMINER + _NOUNS | _PLAIN_THING) + _RELATIONS)
"""A later stop of a list. Without an article, "clean windows" might be a chore."""
PLAIN_DESCRIPTION = labelled(
    "place", pp.FollowedBy(one_of("the") | _ROOM) + _PLAIN_THING + _RELATIONS | _PLAIN_THING
)
"""What is plainly a room or a thing, even with no verb before it."""
KNOWN_DESCRIPTION = labelled("place", pp.Opt(_DETERMINER) + Words(_known_nouns_end) + _RELATIONS)
"""A thing of a known kind, for verbs such as "enter" that have other meanings too."""
