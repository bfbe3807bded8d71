"""Telling a route that only leaves a place from one that goes somewhere."""

from vln_tta_ros.language.vocabulary import DIRECTIONS, HALTING_VERBS, PREPOSITIONS
from vln_tta_ros.language.words import word_set

_LEAVING_VERBS = word_set("leave exit depart")
_AWAY = word_set("out off away from outside")
_ONWARD = (DIRECTIONS - {"outside"}) | word_set(
    "to into onto toward towards past down up along across until"
)
_STAYING = HALTING_VERBS | word_set("stay turn around there here outside")


def only_leaves(clauses: list[list[str]]) -> bool:
    """Return whether clauses say where to get away from, and not where to go."""
    others = [words for words in clauses if not _leaves(words)]
    return len(others) < len(clauses) and all(map(_STAYING.issuperset, others))


def says_how(words: list[str]) -> bool:
    """Return whether words are like "leave by the back door", and not like "leave the lab"."""
    return not (PREPOSITIONS - _AWAY - {"of"} | {"using"}).isdisjoint(words)


def _leaves(words: list[str]) -> bool:
    if words[0] in _LEAVING_VERBS:
        return _ONWARD.isdisjoint(words)
    away = next((index for index, word in enumerate(words[:3]) if word in _AWAY), None)
    if away is None or words[0] in HALTING_VERBS:
        return False
    is_a_way_out = words[away] in ("out", "outside") and words[away + 1 : away + 2] == ["the"]
    is_outdoors = words[away:] == ["outside"]
    return not is_a_way_out and not is_outdoors and _ONWARD.isdisjoint(words[away:])
