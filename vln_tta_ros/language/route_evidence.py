"""Judging whether a clause of free text belongs in a described route.

A clause needs evidence that it is about the way, and must have no foreign part.
"""

from enum import Enum, auto
from itertools import pairwise

from vln_tta_ros.language.amounts import number
from vln_tta_ros.language.lexicon import parts_of_speech
from vln_tta_ros.language.route_doubts import has_a_foreign_part
from vln_tta_ros.language.route_words import (
    ADVERBS,
    ARRIVING,
    DISTANCES,
    ENDINGS,
    ON_THE_WAY,
    PRONOUNS,
    SPATIAL,
    WAYS,
    YOU,
    base_verb,
    first_phrase,
    has_a_landmark,
)
from vln_tta_ros.language.things import PARTS, QUALITIES, is_landmark, is_room, is_thing
from vln_tta_ros.language.vocabulary import (
    ABSTRACTIONS,
    AUXILIARIES,
    CHORE_VERBS,
    COPULAS,
    DETERMINERS,
    DIRECTIONS,
    HALTING_VERBS,
    LIGHT_VERBS,
    MOVING_VERBS,
    PASSING_VERBS,
    PREPOSITIONS,
    SMALL_WORDS,
    STEERING_VERBS,
    SUBORDINATORS,
    TRAVEL_VERBS,
)
from vln_tta_ros.language.words import word_set

_MAX_WORDS_OF_A_WAY = 5
_MEASURES = word_set("length rest bit little few couple other opposite same direction way")
_TURNS = word_set("turn turns 180 u lefts rights")
_TAKING_VERBS = word_set("take make use hang do work")
_CLIMBING_VERBS = word_set("climb ascend descend")
_PASSING_PREPOSITIONS = word_set("past toward towards behind alongside")
_COURSES = WAYS | DIRECTIONS | DISTANCES | _TURNS
_SEEING = word_set("see notice arrive")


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
    if has_a_foreign_part(words):
        return Role.FOREIGN
    while len(words) > 1 and words[0] in ADVERBS:
        words = words[1:]
    verb = base_verb(words[0])
    if verb in HALTING_VERBS:
        return _halting_role(words[1:])
    if verb:
        return _moving_role(verb, words[1:])
    return Role.DETAIL if _is_a_detail(words) else Role.FOREIGN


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
    has_a_thing = any(map(is_landmark, rest))
    if not has_a_thing and _is_a_figure_of_speech(verb, rest):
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
    has_a_heading = has_a_landmark(rest) or rest in (["up"], ["down"])
    return Role.MOVE if passes_something or (is_all_known and has_a_heading) else Role.WEAK_MOVE


def _is_a_figure_of_speech(verb: str, rest: list[str]) -> bool:
    """Return whether words with no landmark are like "go to sleep" or "pass the salt"."""
    if not rest or all(map(_is_about_the_way, rest)) or not DIRECTIONS.isdisjoint(rest):
        return False
    has_an_object = verb in PASSING_VERBS and rest[0] in DETERMINERS
    return has_an_object or rest[-1] in ABSTRACTIONS


def _may_follow(verb: str, rest: list[str]) -> bool:
    """Return whether these words leave a verb its meaning of motion."""
    if not rest:
        return True
    first = rest[0]
    if verb in STEERING_VERBS and first in ("on", "off", "up", "down", "over", "out"):
        return first != "off" and _takes_a_way(rest[1:])  # "turn on the light"
    if verb == "leave" and first not in SPATIAL:  # "leave the box on the table"
        left = first_phrase(rest)[-1]
        return is_room(left) or left in PARTS or left in WAYS or left in ("here", "there")
    if verb in _CLIMBING_VERBS and first in DETERMINERS:  # "climb the ladder"
        return not WAYS.isdisjoint(rest)
    if verb == "cross" and first in DETERMINERS and not {"off", "out"}.isdisjoint(rest):
        return False  # "cross the lab off the list"
    if verb in PASSING_VERBS:
        return first in SPATIAL or first in DETERMINERS | PRONOUNS or has_a_landmark(rest)
    if first in DETERMINERS:  # "move the table"
        return _is_a_way_or_distance(rest)
    if first in WAYS:  # "walk stairs" is a way, and "move door" is a chore
        return verb in ("go", "walk")
    return first != "of" and (_is_about_the_way(first) or bool(base_verb(first)))


def _is_about_the_way(word: str) -> bool:
    if word in SPATIAL | ADVERBS | DISTANCES | _MEASURES | SUBORDINATORS | DETERMINERS:
        return True
    return word in ("so", "for", "half") or number([word]) is not None


def _is_a_way_or_distance(words: list[str]) -> bool:
    """Return whether words are like "a few steps", and not like "the desk a little"."""
    phrase = first_phrase(words)
    if any(is_thing(word) and word not in _COURSES for word in phrase):
        return False
    return not (_COURSES | _MEASURES).isdisjoint(phrase)


def _takes_a_way(words: list[str]) -> bool:
    """Return whether words are like "the kitchen door", and not like "the door stopper"."""
    phrase = first_phrase(words)
    for word, after in pairwise([*phrase, ""][: _MAX_WORDS_OF_A_WAY + 1]):
        is_last = not after or after in SMALL_WORDS or after.endswith("ing")
        if word in _COURSES and is_last:
            return True
        if is_thing(word) and is_last:
            return False
    return False


def _light_verb_role(verb: str, rest: list[str]) -> Role:
    first = rest[0] if rest else ""
    if verb in _TAKING_VERBS:
        is_a_chore = first in PREPOSITIONS and first != "next"  # "take out the trash can"
        if rest in (["way"], ["steps"]):
            return Role.FOREIGN
        return Role.MOVE if _takes_a_way(rest) and not is_a_chore else Role.FOREIGN
    if verb == "look" and first not in DIRECTIONS and first not in ("to", "for", "towards"):
        return Role.FOREIGN
    if first in SPATIAL | {"facing", "for"} and has_a_landmark(rest):
        return Role.MOVE if verb in ("get", "keep", "stay") else Role.DETAIL
    keeps_a_side = verb == "keep" and not {"left", "right"}.isdisjoint(rest)
    return Role.DETAIL if keeps_a_side or rest == ["there"] else Role.FOREIGN


def _halting_role(rest: list[str]) -> Role:
    if not rest or rest[0] in ON_THE_WAY | ADVERBS | SUBORDINATORS | {"where", "so"}:
        return Role.DETAIL
    if rest[0] == "for":  # "wait for the elevator"
        return Role.FOREIGN
    if rest[0] in DETERMINERS:  # "stop a few steps up", but not "stop the printer"
        return Role.DETAIL if _is_a_way_or_distance(rest) else Role.FOREIGN
    return Role.DETAIL if has_a_landmark(rest) else Role.FOREIGN


def _is_a_detail(words: list[str]) -> bool:
    first = words[0]
    if first in SUBORDINATORS:  # it has been checked to be a point on the way
        return True
    if first in SPATIAL or first in _SEEING:
        return has_a_landmark(words) or all(word in SPATIAL | PRONOUNS for word in words)
    if first in YOU | COPULAS | PRONOUNS | {"which"} and first != "your":
        is_located = not (COPULAS | ARRIVING | {"have"}).isdisjoint(words)
        return is_located and (has_a_landmark(words) or not ENDINGS.isdisjoint(words))
    return _begins_with_a_thing(words)


def _begins_with_a_thing(words: list[str]) -> bool:
    """Return whether a list goes on, as in "past the table and chairs", or a thing is placed."""
    first = words[0]
    is_no_verb = first in DETERMINERS or first in QUALITIES or is_thing(first)
    if first in CHORE_VERBS or not (is_no_verb or "VERB" not in parts_of_speech(first)):
        return False
    subject = _before_a_verb(first_phrase(words))
    if not DETERMINERS.isdisjoint(subject[1:]):
        return False
    return is_thing(subject[-1]) or subject[-1] in ENDINGS | _TURNS | {"left", "right"}


def _before_a_verb(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if index and (word in COPULAS or word in AUXILIARIES or word in ("that", "which", "of")):
            return words[:index]
    return words
