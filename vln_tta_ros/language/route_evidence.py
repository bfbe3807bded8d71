"""Judging whether a clause of free text belongs in a described route.

A clause needs evidence that it is about the way. A time, a condition, a negation, another person
or a chore anywhere in it is evidence against.
"""

from enum import Enum, auto
from itertools import dropwhile, pairwise

from vln_tta_ros.language.amounts import number
from vln_tta_ros.language.lexicon import parts_of_speech
from vln_tta_ros.language.things import PARTS, QUALITIES, is_room, is_thing
from vln_tta_ros.language.vocabulary import (
    ABSTRACTIONS,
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
    TRAVEL_VERBS,
)
from vln_tta_ros.language.words import word_set

_MAX_WORDS_OF_A_WAY = 5
_NEVER_IN_A_ROUTE = NEGATIONS | CONDITIONS | EXCEPTIONS | SUBJECTS | TIMES | {"during", "every"}
_SPATIAL = DIRECTIONS | PREPOSITIONS
_ADVERBS = word_set(
    """slightly slight sharp sharply hard directly immediately completely partially
    promptly parallel just all
    further farther very now again also still almost about then quick continuing"""
)
_DISTANCES = word_set("meter meters metre metres m cm feet foot yard yards paces degrees degree")
_MEASURES = word_set("length rest bit little few couple other opposite same direction way")
_TURNS = word_set("turn turns 180 u lefts rights")
_TAKING_VERBS = word_set("take make use hang do work")
_PASSING_PREPOSITIONS = word_set("past toward towards behind alongside")
_WAYS = word_set(
    """stair stairs steps step staircase stairway stairwell flight door doors doorway hall hallway
    corridor path pathway walkway ramp exit entrance archway opening passage elevator lift aisle
    way corner"""
)
_COURSES = _WAYS | DIRECTIONS | _DISTANCES | _TURNS
_ARRIVING = MOVING_VERBS | word_set(
    "get got gotten see hit arrive stand clear make made take stop gone"
)
_PLAIN_MOVES = PASSING_VERBS | {"turn", "go", "walk", "stop"}
_YOU = word_set("you you've you're your")
_BEFORE_A_VERB = _ADVERBS | word_set("have can will are to")
_ON_THE_WAY = _SPATIAL | word_set("there here facing standing")
_OPENINGS = word_set("ends opens splits forks turns curves bends")
_SEEING = word_set("see notice arrive hit")
_ENDINGS = word_set("destination goal endpoint stop stopping arrived done finished")
_PRONOUNS = word_set("it them there that this one")
_TIME_PREPOSITIONS = word_set("at by in around until till before after past")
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
            return _moving_role(base_verb(first), rest[1:])
        return _light_verb_role(verb, rest)
    if first in MOVING_VERBS and verb == "go":  # "go turn left"
        return _moving_role(first, rest[1:])
    if not _may_follow(verb, rest):
        return Role.FOREIGN
    has_a_thing = any(map(is_thing, rest))
    if not has_a_thing and rest and rest[-1] in ABSTRACTIONS:  # "go to sleep"
        return Role.FOREIGN
    # A trip that the grammar of steps turned down does not become a route by itself.
    if verb in TRAVEL_VERBS and first == "to" and DIRECTIONS.isdisjoint(rest):
        return Role.WEAK_MOVE
    if has_a_thing:
        return Role.MOVE
    # A turn alone goes nowhere.
    if verb in STEERING_VERBS:
        return Role.WEAK_MOVE
    passes_something = first in _PASSING_PREPOSITIONS and rest[1:2] == ["the"]
    is_all_known = all(_is_about_the_way(word) for word in rest)
    has_a_heading = _has_a_landmark(rest) or rest in (["up"], ["down"])
    return Role.MOVE if passes_something or (is_all_known and has_a_heading) else Role.WEAK_MOVE


def _may_follow(verb: str, rest: list[str]) -> bool:
    """Return whether these words leave a verb its meaning of motion."""
    if not rest:
        return True
    first = rest[0]
    if verb in STEERING_VERBS and first in ("on", "off", "up", "down", "over", "out"):
        return first != "off" and _takes_a_way(rest[1:])  # "turn on the light"
    if verb == "leave" and first not in _SPATIAL:  # "leave the box on the table"
        left = _first_phrase(rest)[-1]
        return is_room(left) or left in PARTS or left in _WAYS or left in ("here", "there")
    if verb in PASSING_VERBS:
        return first in _SPATIAL or first in DETERMINERS | _PRONOUNS or _has_a_landmark(rest)
    if first in DETERMINERS:  # "move the table"
        return _is_a_way_or_distance(rest)
    if first in _WAYS:  # "walk stairs" is a way, and "move door" is a chore
        return verb in ("go", "walk")
    return first != "of" and (_is_about_the_way(first) or bool(base_verb(first)))


def _is_about_the_way(word: str) -> bool:
    if word in _SPATIAL | _ADVERBS | _DISTANCES | _MEASURES | SUBORDINATORS | DETERMINERS:
        return True
    return word in ("so", "for", "half") or number([word]) is not None


def _is_a_way_or_distance(words: list[str]) -> bool:
    """Return whether words are like "a few steps", and not like "the desk a little"."""
    phrase = _first_phrase(words)
    if any(is_thing(word) and word not in _COURSES for word in phrase):
        return False
    return not (_COURSES | _MEASURES).isdisjoint(phrase)


def _takes_a_way(words: list[str]) -> bool:
    """Return whether words are like "the kitchen door", and not like "the door stopper"."""
    phrase = _first_phrase(words)
    for word, after in pairwise([*phrase, ""][: _MAX_WORDS_OF_A_WAY + 1]):
        is_last = not after or after in SMALL_WORDS or after.endswith("ing")
        if word in _COURSES and is_last:
            return True
        if is_thing(word) and is_last:
            return False
    return False


def _first_phrase(words: list[str]) -> list[str]:
    """Return the words before the first preposition or clause that follows them."""
    for index, word in enumerate(words):
        if index and (word in PREPOSITIONS or word in SUBORDINATORS) and word not in ("next", "of"):
            return words[:index]
    return words


def _light_verb_role(verb: str, rest: list[str]) -> Role:
    first = rest[0] if rest else ""
    if verb in _TAKING_VERBS:
        is_a_chore = first in PREPOSITIONS and first != "next"  # "take out the trash can"
        return Role.MOVE if _takes_a_way(rest) and not is_a_chore else Role.FOREIGN
    if verb == "look" and first not in DIRECTIONS and first not in ("to", "for", "towards"):
        return Role.FOREIGN
    if first in _SPATIAL | {"facing", "for"} and _has_a_landmark(rest):
        return Role.MOVE if verb in ("get", "keep", "stay") else Role.DETAIL
    keeps_a_side = verb == "keep" and not {"left", "right"}.isdisjoint(rest)
    return Role.DETAIL if keeps_a_side or rest == ["there"] else Role.FOREIGN


def _halting_role(rest: list[str]) -> Role:
    if not rest or rest[0] in _ON_THE_WAY | _ADVERBS | SUBORDINATORS | {"where", "so"}:
        return Role.DETAIL
    if rest[0] == "for":  # "wait for the elevator"
        return Role.FOREIGN
    if rest[0] in DETERMINERS:  # "stop a few steps up", but not "stop the printer"
        return Role.DETAIL if _is_a_way_or_distance(rest) else Role.FOREIGN
    return Role.DETAIL if _has_a_landmark(rest) else Role.FOREIGN


def _is_a_detail(words: list[str]) -> bool:
    first = words[0]
    if first in SUBORDINATORS:  # it has been checked to be a point on the way
        return True
    if first in _SPATIAL or first in _SEEING:
        return _has_a_landmark(words) or all(word in _SPATIAL | _PRONOUNS for word in words)
    if first in _YOU | COPULAS | _PRONOUNS | {"which"} and first != "your":
        is_located = not (COPULAS | _ARRIVING | {"have"}).isdisjoint(words)
        return is_located and (_has_a_landmark(words) or not _ENDINGS.isdisjoint(words))
    return _begins_with_a_thing(words)


def _begins_with_a_thing(words: list[str]) -> bool:
    """Return whether a list goes on, as in "past the table and chairs", or a thing is placed."""
    first = words[0]
    is_no_verb = first in DETERMINERS or first in QUALITIES or is_thing(first)
    if first in CHORE_VERBS or not (is_no_verb or "VERB" not in parts_of_speech(first)):
        return False
    subject = _before_a_verb(_first_phrase(words))
    if not DETERMINERS.isdisjoint(subject[1:]):
        return False
    return is_thing(subject[-1]) or subject[-1] in _ENDINGS | _TURNS | {"left", "right"}


def _before_a_verb(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if index and (word in COPULAS or word in AUXILIARIES or word in ("that", "which", "of")):
            return words[:index]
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
    return False


def _is_a_time(before: str, word: str, after: list[str]) -> bool:
    describes_a_thing = any(map(is_thing, after[:1])) or after[:1] == ["table"]
    if word in EVENTS or (word in _SPANS and before == "a" and not after):
        return not describes_a_thing and not any(map(is_thing, after[:2]))
    if word[0].isdigit() and (":" in word or word.lstrip("0123456789.") in TIMES):
        return True
    is_an_hour = before in _TIME_PREPOSITIONS and number([word]) is not None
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
    after = list(dropwhile(_BEFORE_A_VERB.__contains__, after))
    if not after:
        return False
    first = after[0]
    if first in _YOU or first in _ON_THE_WAY or _is_arriving(first):
        return _tells_of_arriving(list(dropwhile((_YOU | _BEFORE_A_VERB).__contains__, after)))
    if first in _PRONOUNS and len(after) == 1:  # "turn left after it"
        return word in ("after", "before") and bool(before)
    phrase = _first_phrase(after)
    if not COPULAS.isdisjoint(phrase):  # "until the sofa is on your left"
        return _has_a_landmark(phrase) and _is_located(after[len(phrase) :])
    if not DETERMINERS.isdisjoint(phrase[1:]) and "of" not in phrase:  # "after cleaning the sink"
        return False
    # "After the sofa" is a point, and "after the door opens" is a time.
    if is_thing(phrase[-1]):
        return word in ("after", "before", "until", "till", "upon")
    is_a_way = any(each in _WAYS and not each.startswith("door") for each in phrase)
    return is_a_way and not _OPENINGS.isdisjoint(phrase)


def _is_arriving(word: str) -> bool:
    stems = (word, word.removesuffix("ed"), word.removesuffix("d"), word.removesuffix("ing"))
    return bool(base_verb(word)) or not _ARRIVING.isdisjoint(stems)


def _tells_of_arriving(words: list[str]) -> bool:
    if not words or not (words[0] in _ON_THE_WAY or _is_arriving(words[0])):
        return False
    if words[0] in ("finish", "finishing", "finished", "do", "doing", "work", "working"):
        return False
    last = words[-1]
    is_bare = last in _PRONOUNS | _SPATIAL | QUALITIES or base_verb(last) in _PLAIN_MOVES
    return _has_a_landmark(words) or (is_bare and last not in ("back", "up", "off"))


def _is_located(words: list[str]) -> bool:
    return _has_a_landmark(words) or "you" in words


def _says_where(before: list[str], after: list[str]) -> bool:
    """Return whether "is" places a thing, and does not remark on it, as in "the floor is wet"."""
    if before[-1:] in (["that"], ["which"]) or "where" in before:
        return True
    if not _ENDINGS.isdisjoint(after):
        return True
    rest = list(dropwhile(_ADVERBS.__contains__, after))
    if not rest:
        return False
    if rest[0] in _ON_THE_WAY or rest[0].endswith("ing") or rest[0] == "located":
        return _is_located(rest) or rest[-1] in _PRONOUNS | QUALITIES
    is_counted = rest[0] in DETERMINERS or number(rest[:1]) is not None
    phrase = _first_phrase(rest)
    return (is_counted or is_thing(rest[0])) and (_has_a_landmark(phrase) or "one" in phrase)
