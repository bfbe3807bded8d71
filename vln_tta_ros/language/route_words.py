"""The words that routes are made of."""

from vln_tta_ros.language.things import is_landmark
from vln_tta_ros.language.vocabulary import (
    DIRECTIONS,
    HALTING_VERBS,
    LIGHT_VERBS,
    MOVING_VERBS,
    PREPOSITIONS,
    SUBORDINATORS,
)
from vln_tta_ros.language.words import word_set

SPATIAL = DIRECTIONS | PREPOSITIONS
ADVERBS = word_set(
    """slightly slight sharp sharply hard directly immediately completely partially
    promptly parallel just all
    further farther very now again also still almost about then quick continuing"""
)
DISTANCES = word_set("meter meters metre metres m cm feet foot yard yards paces degrees degree")
WAYS = word_set(
    """stair stairs steps step staircase stairway stairwell flight door doors doorway hall hallway
    corridor path pathway walkway ramp exit entrance archway opening passage elevator lift aisle
    way corner"""
)
ARRIVING = MOVING_VERBS | word_set(
    "get got gotten see hit arrive stand clear make made take stop gone"
)
YOU = word_set("you you've you're your")
ON_THE_WAY = SPATIAL | word_set("there here facing standing")
ENDINGS = word_set("destination goal endpoint stop stopping arrived done finished")
PRONOUNS = word_set("it them there that this one")
_VERBS = MOVING_VERBS | LIGHT_VERBS | HALTING_VERBS


def base_verb(word: str) -> str:
    """Return the verb of a route that a word is, as "go" for "going", or ''."""
    stem = word.removesuffix("ing")
    forms = (word,) if stem == word else (stem, stem + "e", stem[:-1])
    return next((form for form in forms if form in _VERBS), "")


def has_a_landmark(words: list[str]) -> bool:
    """Return whether words hold a thing, a direction or a distance."""
    return any(is_landmark(word) or word in DIRECTIONS or word in DISTANCES for word in words)


def first_phrase(words: list[str]) -> list[str]:
    """Return the words before the first preposition or clause that follows them."""
    for index, word in enumerate(words):
        if index and (word in PREPOSITIONS or word in SUBORDINATORS) and word not in ("next", "of"):
            return words[:index]
    return words
