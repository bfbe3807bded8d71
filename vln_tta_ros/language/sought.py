"""Reading a goal's phrase: the thing itself, and how it is told from others of its kind."""

import re
from dataclasses import dataclass

from vln_tta_ros.language.things import is_room
from vln_tta_ros.language.vocabulary import DETERMINERS
from vln_tta_ros.language.words import word_set

_MAX_LANDMARKS = 3
_RELATION = re.compile(
    r"(?<!\bthe)(?<!\ba) "  # "the nearest bin" and "the outside door" have no landmark
    r"(?:(?:that|which) (?:is|are) )?(?:(?:hanging|sitting|standing|located|right|just) )?"
    r"(?:(?:to|on) the (?:left|right) of|(?:left|right) of|in front of|on top of|next to|"
    r"(?:near|nearest|close|closest|adjacent) to|across from|by|beside|near|nearest|closest|at|on|"
    r"in|inside|above|over|under|underneath|below|beneath|behind|against|opposite|facing|between|"
    r"outside|with|containing|overlooking|and(?= (?:the|an?) )) "
)
_NEAREST = word_set("nearest closest nearby")
_FARTHEST = word_set("farthest furthest")
_ANY = word_set("a an any some another")
_NO_THING = word_set("room place spot area one thing")
_CORNERS = word_set(
    """aisle alcove bar bay booth closet cubicle dock entrance entry entryway lavatory loo nook
    pantry reception stairwell toilet wc"""
)
"""Parts of a building that one picture shows whole, so that they are sought as things are."""
_NO_LANDMARK = word_set("it them me you us here there top floor ground wall ceiling house building")


@dataclass(frozen=True)
class Sought:
    """What the camera is to look for."""

    noun: str
    """The words for the thing itself, such as 'low table'."""
    landmarks: tuple[str, ...] = ()
    """The things that it is by, and the rooms that it is in."""
    distance: int = 0
    """-1 for the nearest one, and 1 for the farthest."""
    is_any: bool = False
    """Whether any one of its kind will do."""


def read_sought(phrase: str) -> Sought:
    """Split a lower-case phrase, such as 'the low table by the sofa'."""
    head, *others = _RELATION.split(phrase.strip(" .!?,"))
    words = head.split()
    distance = any(word in _FARTHEST for word in words) - any(word in _NEAREST for word in words)
    is_any = bool(distance) or not _ANY.isdisjoint(words[:1])
    nouns = [_noun(head), *(noun for noun in map(_noun, others) if noun not in _NO_LANDMARK)]
    if nouns[0] in _NO_THING and len(nouns) > 1:  # "the room with the bed" is where the bed is
        del nouns[0]
    return Sought(nouns[0], tuple(nouns[1 : _MAX_LANDMARKS + 1]), distance, is_any)


def names_a_room(noun: str) -> bool:
    """Return whether a noun such as 'master bedroom' or 'kitchen area' is a room."""
    words = [word for word in noun.split() if word != "area"]
    head = words[-1] if words else ""
    return noun.endswith(" area") or (is_room(head) and head.removesuffix("s") not in _CORNERS)


def _noun(text: str) -> str:
    words = [word for word in text.split() if word not in _NEAREST | _FARTHEST]
    while len(words) > 1 and words[0] in DETERMINERS:
        del words[0]
    return " ".join(words) or text
