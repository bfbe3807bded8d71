"""Judging whether a clause of free text belongs in a described route.

A clause needs evidence that it is about the way. A time, a condition, a negation, another person
or a chore anywhere in it is evidence against.
"""

from enum import Enum, auto
from itertools import pairwise

from vln_tta_ros.language.amounts import number
from vln_tta_ros.language.things import QUALITIES, is_thing
from vln_tta_ros.language.vocabulary import (
    AUXILIARIES,
    CHORE_VERBS,
    CONDITIONS,
    COPULAS,
    DETERMINERS,
    DIRECTIONS,
    EVENTS,
    EXCEPTIONS,
    HALTING_VERBS,
    LIGHT_VERBS,
    MOVING_VERBS,
    NEGATIONS,
    PASSING_VERBS,
    PREPOSITIONS,
    SMALL_WORDS,
    STEERING_VERBS,
    SUBJECTS,
    SUBORDINATORS,
    TIMES,
)
from vln_tta_ros.language.words import word_set

_MAX_WORDS_OF_A_FRAGMENT = 3
_NEVER_IN_A_ROUTE = NEGATIONS | CONDITIONS | EXCEPTIONS | SUBJECTS | TIMES | {"during", "every"}
_SPATIAL = DIRECTIONS | PREPOSITIONS
_ADVERBS = word_set(
    """slightly slight sharp sharply hard directly immediately completely partially just all
    further farther very now again also still almost about then quick continuing"""
)
_DISTANCES = word_set("meter meters metre metres m cm feet foot yard yards paces degrees degree")
_TURNS = word_set("turn turns 180 u")
_WAYS = word_set(
    """stair stairs steps step staircase stairway stairwell flight door doors doorway hall hallway
    corridor path pathway walkway ramp exit entrance archway opening passage elevator lift aisle
    way corner"""
)
_ARRIVING = MOVING_VERBS | word_set("get see hit arrive are stand clear make take stop")
_ON_THE_WAY = _SPATIAL | word_set("there here facing standing")
_OPENINGS = word_set("ends opens splits forks turns curves bends")
_SEEING = word_set("see notice arrive hit")
_ENDINGS = word_set("destination goal endpoint stop stopping arrived done finished")
_PRONOUNS = word_set("it them there that this one")
_TIME_PREPOSITIONS = word_set("at by around until till before after")
_SPANS = word_set("bit while second little sec")
_VERBS = MOVING_VERBS | LIGHT_VERBS | HALTING_VERBS


class Role(Enum):
    """What a clause does in a route."""

    MOVE = auto()
    """It says how to go: "walk past the sofa"."""
    WEAK_MOVE = auto()
    """It has a verb of motion, and nothing else that is known: "go on", "pass the salt"."""
    DETAIL = auto()
    """It says where to stop, or what is on the way: "the door is on your left"."""
    FOREIGN = auto()
    """It does not belong in a route."""


def role_of(words: list[str]) -> Role:
    """Return what a clause would do in a route."""
    if _has_a_foreign_part(words):
        return Role.FOREIGN
    while len(words) > 1 and words[0] in _ADVERBS:
        words = words[1:]
    verb = base_verb(words[0])
    if verb in HALTING_VERBS:
        return _halting_role(words[1:])
    if verb:
        return _moving_role(verb, words[1:])
    return Role.DETAIL if _is_a_detail(words) else Role.FOREIGN


def base_verb(word: str) -> str:
    """Return the verb of a route that a word is, as "go" for "going", or ''."""
    stem = word.removesuffix("ing")
    forms = (word,) if stem == word else (stem, stem + "e", stem[:-1])
    return next((form for form in forms if form in _VERBS), "")


def _has_a_landmark(words: list[str]) -> bool:
    return any(is_thing(word) or word in DIRECTIONS or word in _DISTANCES for word in words)


def _moving_role(verb: str, rest: list[str]) -> Role:
    first = rest[0] if rest else ""
    if verb in LIGHT_VERBS:
        if first.endswith("ing") and base_verb(first) in MOVING_VERBS:  # "keep going"
            return Role.MOVE if _has_a_landmark(rest) else Role.WEAK_MOVE
        return _light_verb_role(verb, rest)
    if verb in STEERING_VERBS and first in ("on", "off", "up", "down", "over", "out"):
        is_a_way = any(word in _WAYS or word in DIRECTIONS for word in rest[1:4])
        if not is_a_way or first == "off":  # "turn on the light"
            return Role.FOREIGN
    has_an_object = first in DETERMINERS or first in ("it", "them")
    if has_an_object and verb not in PASSING_VERBS and not _is_a_way_or_distance(rest):
        return Role.FOREIGN  # "move the table"
    if verb in ("leave", "find") and rest[-1:] in (["alone"], ["open"], ["on"], ["closed"]):
        return Role.FOREIGN
    if _has_a_landmark(rest) or rest in (["up"], ["down"]):
        return Role.MOVE
    is_spatial = not rest or first in _SPATIAL | _ADVERBS | SUBORDINATORS or has_an_object
    return Role.WEAK_MOVE if is_spatial or number(rest[:1]) is not None else Role.FOREIGN


def _is_a_way_or_distance(words: list[str]) -> bool:
    measures = word_set("length rest bit little few couple other opposite same direction")
    evidence = _WAYS | DIRECTIONS | _DISTANCES | _TURNS | measures
    return not evidence.isdisjoint(_first_phrase(words))


def _first_phrase(words: list[str]) -> list[str]:
    """Return the words before the first preposition or clause that follows them."""
    for index, word in enumerate(words):
        if index and (word in PREPOSITIONS or word in SUBORDINATORS) and word not in ("next", "of"):
            return words[:index]
    return words


def _light_verb_role(verb: str, rest: list[str]) -> Role:
    if rest and rest[0] in _SPATIAL | {"facing"} and _has_a_landmark(rest):
        is_a_chore = verb in ("take", "hang", "make", "do", "use") and rest[0] in PREPOSITIONS
        if is_a_chore and rest[0] != "next":  # "take out the trash can"
            return Role.FOREIGN
        return Role.DETAIL if verb in ("start", "begin", "look", "finish", "end") else Role.MOVE
    if not (_WAYS | DIRECTIONS | _TURNS).isdisjoint(_first_phrase(rest)):
        return Role.MOVE
    keeps_a_side = verb == "keep" and not {"left", "right"}.isdisjoint(rest)
    return Role.DETAIL if keeps_a_side or rest == ["there"] else Role.FOREIGN


def _halting_role(rest: list[str]) -> Role:
    is_a_place = not rest or rest[0] in _ON_THE_WAY | _ADVERBS | SUBORDINATORS
    is_for_someone = rest[:1] == ["for"]
    if is_a_place or (_has_a_landmark(rest) and not is_for_someone):
        return Role.DETAIL
    return Role.FOREIGN


def _is_a_detail(words: list[str]) -> bool:
    first = words[0]
    if first in SUBORDINATORS:  # it has been checked to be a point on the way
        return True
    if first in _SPATIAL or first in _SEEING:
        return _has_a_landmark(words) or all(word in _SPATIAL | _PRONOUNS for word in words)
    if first == "you" or first in COPULAS or first in _PRONOUNS:
        is_located = not (COPULAS | _ARRIVING | {"have"}).isdisjoint(words)
        return is_located and (_has_a_landmark(words) or not _ENDINGS.isdisjoint(words))
    if first in CHORE_VERBS:
        return False
    # What is left is a list that goes on, as in "past the table and chairs", or a statement.
    begins_a_thing = first in DETERMINERS or first in QUALITIES or is_thing(first)
    is_a_fragment = len(words) <= _MAX_WORDS_OF_A_FRAGMENT and DETERMINERS.isdisjoint(words[1:])
    subject = _before_a_verb(_first_phrase(words))
    names_a_thing = bool(subject) and (is_thing(subject[-1]) or subject[-1] in _ENDINGS)
    return (
        names_a_thing and (begins_a_thing or is_a_fragment) and DETERMINERS.isdisjoint(subject[1:])
    )


def _before_a_verb(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if word in COPULAS or word in AUXILIARIES or word in ("that", "which"):
            return words[:index] or words
    return words


def _has_a_foreign_part(words: list[str]) -> bool:
    for index, word in enumerate(words):
        before = words[index - 1] if index else ""
        after = words[index + 1 :]
        if word in _NEVER_IN_A_ROUTE and words[index - 1 : index + 2] != ["as", "soon", "as"]:
            return True
        if _is_a_time(before, word, after) or _is_a_chore(before, word, after):
            return True
        if word in SUBORDINATORS and not _is_a_point_on_the_way(before, word, after):
            return True
        if word in COPULAS and not _says_where(words[:index], after):
            return True
    return any(first == "for" and second in _PRONOUNS for first, second in pairwise(words))


def _is_a_time(before: str, word: str, after: list[str]) -> bool:
    describes_a_thing = any(map(is_thing, after[:1])) or after[:1] == ["table"]
    if word in EVENTS or (word in _SPANS and before == "a" and not after):
        return not describes_a_thing and not any(map(is_thing, after[:2]))
    if word[0].isdigit() and (":" in word or word.lstrip("0123456789.") in TIMES):
        return True
    is_an_hour = before in _TIME_PREPOSITIONS | {"in"} and number([word]) is not None
    return is_an_hour and not _has_a_landmark(after[:4])


def _is_a_chore(before: str, word: str, after: list[str]) -> bool:
    if word not in CHORE_VERBS or before in DETERMINERS:
        return False
    has_an_object = bool(after) and after[0] in DETERMINERS - {"that"} | {"it", "them"}
    is_a_purpose = before == "to" and not is_thing(word) and word not in ("open", "water")
    return has_an_object or is_a_purpose


def _is_a_point_on_the_way(before: str, word: str, after: list[str]) -> bool:
    """Return whether "when you reach the door" is meant, and not "when you are ready"."""
    if word == "as" and (after[:1] in (["soon"], ["far"], ["well"]) or before in ("far", "well")):
        return True
    if word == "once" and after[:1] in (["more"], ["again"]):
        return True
    while after and (after[0] in _ADVERBS or after[0] in ("have", "can", "will", "to")):
        after = after[1:]
    if not after:
        return False
    first = after[0]
    if first in ("you", "you've", "you're", "your"):
        rest = after[1:]
        verb = next((each for each in rest if each not in _ADVERBS | {"have", "can"}), "")
        is_arriving = first != "you" or verb in _ARRIVING or verb.endswith("ed")
        return is_arriving and _is_somewhere(rest)
    if first in _ON_THE_WAY or base_verb(first) or first == "reaching":
        return first in DIRECTIONS or _is_somewhere(after)
    if first in _PRONOUNS and len(after) == 1:
        return word in ("after", "before") and bool(before)
    # "After the sofa" is a point, and "after the door opens" is a time.
    phrase = _first_phrase(after)
    if word in ("after", "before", "until", "till", "upon") and is_thing(phrase[-1]):
        return COPULAS.isdisjoint(phrase) or _is_somewhere(after[len(phrase) :])
    if not COPULAS.isdisjoint(after):
        return _has_a_landmark(phrase) and not _SPATIAL.isdisjoint(after)
    is_a_way = any(each in _WAYS and not each.startswith("door") for each in phrase)
    return is_a_way and not _OPENINGS.isdisjoint(phrase)


def _is_somewhere(words: list[str]) -> bool:
    is_bare = bool(words) and words[-1] in _PRONOUNS | _SPATIAL | PASSING_VERBS
    return _has_a_landmark(words) or (is_bare and words[-1] != "back")


def _says_where(before: list[str], after: list[str]) -> bool:
    """Return whether "is" places a thing, and does not remark on it, as in "the floor is wet"."""
    if before[-1:] in (["that"], ["which"]) or "where" in before:
        return True
    if not _ENDINGS.isdisjoint(after):
        return True
    content = [word for word in after if word not in SMALL_WORDS or word in DIRECTIONS]
    if not content:
        return not _ON_THE_WAY.isdisjoint(after)
    first = next((word for word in after if word not in _ADVERBS), "")
    places_it = first in _ON_THE_WAY | DETERMINERS or first.endswith("ing") or first == "located"
    return _has_a_landmark(after) and (places_it or number([first]) is not None)
