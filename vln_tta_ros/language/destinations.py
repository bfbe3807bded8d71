"""The grammar of where to go: a stored name, or the description of a room or a thing."""

import pyparsing as pp

from vln_tta_ros.language.amounts import number
from vln_tta_ros.language.elements import Words, labelled, maybe, one_of, word_if
from vln_tta_ros.language.lexicon import is_proper_name, may_be_noun, may_describe, parts_of_speech
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.things import QUALITIES, is_plain_thing, is_room, is_thing
from vln_tta_ros.language.vocabulary import (
    ABSTRACTIONS,
    CHORE_VERBS,
    DETERMINERS,
    EVENTS,
    EXCEPTIONS,
    MOVING_VERBS,
    NEGATIONS,
    SMALL_WORDS,
    TIME_UNITS,
    TIMES,
)
from vln_tta_ros.language.words import MARKS, word_set

_MAX_NOUN_WORDS = 8
_MAX_RELATIONS = 8
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_POSITIONS = word_set("left right back next first last other nearest closest opposite outside")
"""Small words that may describe a thing too, as in "the back door"."""
_NOT_THINGS = EVENTS | ABSTRACTIONS | _POSITIONS | {"second"}
_ALSO_THINGS = word_set("alarm battery bell cue file game menu slide")
"""Events and abstractions that are things in "find the bell", though not in "go at the bell"."""
_POINTING_WORDS = word_set("find locate for to is near beside behind under")
_COMPOUNDS = {
    "can": word_set("trash garbage rubbish waste watering recycling oil paint soda tin"),
    "stop": word_set("bus tram train shuttle taxi the"),
    "alarm": word_set("fire smoke"),
    "way": word_set("hall door entry stair walk"),
    "back": word_set("the"),
    "remote": word_set("the a my tv"),
    "till": word_set("the a nearest closest"),
}
"""Small words that name a thing after one of these words."""
_APPLIANCES = word_set("cooler fountain dispenser machine station room")
PARTICIPLES = word_set(
    "facing containing overlooking leading hanging sitting standing located adjacent close"
)


def is_label(word: str) -> bool:
    """Return whether a word is like the last one of "room 12" or "lab B"."""
    is_letter = len(word) == 1 and word.isalpha() and word.isascii()
    return is_letter or any(map(str.isdigit, word)) or number([word]) is not None


def _is_compound(request: Request, index: int) -> bool:
    return request.word(index - 1) in _COMPOUNDS.get(request.word(index), ())


def _continues_nouns(request: Request, start: int, index: int) -> bool:
    """Return whether a word can be part of the nouns and adjectives that begin at `start`."""
    word = request.word(index)
    after = request.word(index + 1)
    if not any(map(str.isalnum, word)) or _hides_a_small_word(word):
        return False
    if _is_compound(request, index):
        return True
    if word in SMALL_WORDS or word in _POSITIONS:
        return _small_word_describes(request, start, index)
    if is_label(word):
        return after not in TIME_UNITS and not _is_clock_time(word)
    if index > start and not is_thing(word) and _follows_the_noun(request, start, index):
        return False
    grades_the_next = word.endswith("ly") and index == start and after not in MARKS  # "dimly lit"
    return may_describe(word) or is_thing(after) or grades_the_next


def _small_word_describes(request: Request, start: int, index: int) -> bool:
    word = request.word(index)
    before = request.word(index - 1)
    after = request.word(index + 1)
    if word in _POSITIONS:  # "the back door"
        return not is_thing(before)
    if word == "and":  # "the black and white rug"
        return index > start and {before, after} <= QUALITIES
    is_last = after in MARKS or after in ("", "and", "then", "please")
    return word == "a" and index > start and is_last  # "lab A"


def _follows_the_noun(request: Request, start: int, index: int) -> bool:
    """Return whether a word is no part of the thing before it, as in "the lab fetch mail"."""
    word = request.word(index)
    before = request.word(index - 1)
    follows_a_name = request.name_end(start) == index
    if not follows_a_name and not is_thing(before):
        return False
    if word in CHORE_VERBS or word in MOVING_VERBS or word in PARTICIPLES:
        return True
    if is_thing(request.word(index + 1)):
        return False
    if follows_a_name:
        return True
    parts = parts_of_speech(word)
    is_inflected = "VERB" in parts and word.endswith(("s", "ed", "ing"))
    is_unknown = not parts and before != "room"  # but "room Einstein" is a label
    return (is_room(before) and is_inflected) or (is_plain_thing(before) and is_unknown)


def _hides_a_small_word(word: str) -> bool:
    """Return whether a word is like "not-the-lab" or "in-5-minutes"."""
    parts = word.replace("_", "-").split("-")
    return len(parts) > 1 and not (NEGATIONS | EXCEPTIONS | TIMES).isdisjoint(parts)


def _is_clock_time(word: str) -> bool:
    return ":" in word or word.lstrip("0123456789.") in TIME_UNITS


def _head(request: Request, start: int, end: int) -> int:
    """Return where the noun is that the other words describe. Labels may follow it."""
    index = end - 1
    while index > start and is_label(request.words[index]):
        index -= 1
    return index


def _names_a_thing(request: Request, start: int, end: int) -> bool:
    index = _head(request, start, end)
    head = request.words[index]
    before = request.word(index - 1)
    if _is_compound(request, index):
        return True
    if head in _ALSO_THINGS:
        return request.word(start - 1) in DETERMINERS and request.word(start - 2) in _POINTING_WORDS
    if is_label(head):  # "B12" and "the one", but neither "at 5" nor "on the 5th"
        is_a_count = number([head]) is not None and before not in ("the", "to")
        return not is_a_count and not head.endswith(_ORDINAL_ENDINGS)
    if before in ("find", "locate", "for") and not is_thing(head):  # "find Bob"
        return False
    if before == "with" and is_proper_name(head) and not is_thing(head):  # "with Maria"
        return False
    return head not in _NOT_THINGS and head != "and" and may_be_noun(head)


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
    is_specific = head > start and (is_thing(word) or word == "stop")
    first = request.words[start]
    # "Water plants" is a chore, and "water cooler" is a thing.
    is_order = head > start and first in MOVING_VERBS | CHORE_VERBS and word not in _APPLIANCES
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
_NO_VERB = ~word_if((CHORE_VERBS | MOVING_VERBS).__contains__)
_COMMA = word_if(",".__eq__)
_AND = pp.Opt(_COMMA) + one_of("and")
_ANOTHER_FEATURE = (
    ~_ROOM + ~_STORED_NAME + _NO_VERB + (_DETERMINER + _NOUNS | Words(_known_nouns_end))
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
        one_of("in, on, at, by") + _SURE_THING + ~(one_of("of") + ~(_STORED_NAME ^ _THING)),
        one_of("on, to, at") + _SIDE,
        one_of("with, that has, which has, containing, that contains") + _FEATURES,
        one_of("between, in between") + _THING + one_of("and") + _NO_VERB + _THING,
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
