"""Comparing typed words with the names of places. Only an exact name is ever driven to."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from rapidfuzz.distance import OSA
from text_to_num import alpha2digit

from vln_tta_ros.language.lexicon import is_proper_name
from vln_tta_ros.language.things import QUALITIES, is_thing
from vln_tta_ros.language.vocabulary import PREPOSITIONS
from vln_tta_ros.language.words import MARKS, split_words, word_set

_CACHED_KEYS = 16_384
_MAX_CACHED_LENGTH = 300
_LENGTHS_FOR_A_TYPO = (4, 8)  # a name this long may have one typo, and then two
_MAX_LABEL_LENGTH = 2
_PART_OF_A_WORD = re.compile(r"(?:^[-+])?\d+(?:[.:]\d+)*(?:st|nd|rd|th)?(?![a-z]{2})|\d+|[^\d_-]+")
_SPOKEN_FORMS = (
    (re.compile(r"\ba (10{2,3})\b"), r"\1"),
    (re.compile(r"\b(\d) oh (\d)\b"), r"\g<1>0\2"),
    (re.compile(r"\b(?:minus|negative) (?=\d)"), "-"),
)
_SIDES = word_set(
    "north south east west northeast northwest southeast southwest left right upper lower "
    "front back rear top bottom inner outer old new big small northern southern eastern western"
)


def name_key(name: str) -> str:
    """Return what two spellings of one name have in common, or '' if nothing can be named so.

    Case, accents, articles, a `_` or `-` between words, and numbers in words make no difference.
    """
    return _cached_key(name) if len(name) <= _MAX_CACHED_LENGTH else _key(name)


def find_name(text: str, names: Collection[str]) -> str:
    """Return the stored name that the text is, or ''."""
    return NameIndex(names).find(text)


def similar_name(text: str, names: Collection[str]) -> str:
    """Return a stored name that the text nearly is, or ''. Ask before driving there."""
    return NameIndex(names).similar(text)


class NameIndex:
    """The stored names by their keys, for many look-ups."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._by_key: dict[str, str] = {}
        for name in names:
            self._by_key.setdefault(name_key(name), name)
        self._by_key.pop("", None)
        self.max_words = max(map(_word_count, names), default=0)

    def find(self, text: str) -> str:
        """Return the stored name that the text is, or ''. The same spelling is preferred."""
        name = self._by_key.get(name_key(text), "")
        return text if name and text in self._names else name

    def similar(self, text: str) -> str:
        """Return the nearest name that differs by a typo, a label, a side or an owner, or ''."""
        wanted = name_key(text)
        if not wanted or wanted in self._by_key or len(wanted) > _MAX_CACHED_LENGTH:
            return ""
        near = [key for key in self._by_key if _is_near(wanted, key)]
        if not near:
            return ""
        return self._by_key[min(near, key=lambda key: OSA.distance(wanted, key))]


def _key(name: str) -> str:
    parts = []
    for word in split_words(name):
        if word.text not in MARKS:
            parts += _PART_OF_A_WORD.findall(word.text.replace("'", ""))
    key = " ".join(part for part in parts if _is_nameable(part))
    key = alpha2digit(key, "en", 0)
    for pattern, written in _SPOKEN_FORMS:
        key = pattern.sub(written, key)
    return " ".join(_without_articles(key.split()))


_cached_key = lru_cache(maxsize=_CACHED_KEYS)(_key)


@lru_cache(maxsize=_CACHED_KEYS)
def _word_count(name: str) -> int:
    """Return how many words and marks a name has, as it is stored or with its parts apart."""
    return max(len(split_words(name)), len(name_key(name).split()))


def _is_nameable(part: str) -> bool:
    return part == "+" or any(each.isalnum() or unicodedata.category(each) == "So" for each in part)


def _without_articles(words: list[str]) -> list[str]:
    words = [word for word in words if word != "the"] or words
    # In "A 12" and "lab A" the letter is a label.
    if len(words) > 1 and words[0] in ("a", "an") and not _is_label(words[1]):
        return words[1:]
    return words


def _is_label(word: str) -> bool:
    return len(word) <= _MAX_LABEL_LENGTH or not word.isalpha()


def _mark_of(word: str) -> str:
    """Return how a key's word tells places of one kind apart, or '' if it does not."""
    if word in _SIDES:
        return "side"
    if is_thing(word) or word in QUALITIES:
        return ""
    if word[0].isdigit() and word.endswith(("st", "nd", "rd", "th")):
        return "ordinal"
    if _is_label(word):
        return "label" if word not in PREPOSITIONS else ""
    if word.endswith("s"):  # "Tim's" has lost its apostrophe
        return "owner"
    return "name" if is_proper_name(word) else ""


def _differs_by_marks(wanted: set[str], key: set[str]) -> bool:
    """Return whether two keys that share a word differ only in order, labels, sides or owners."""
    shared = set(map(_mark_of, wanted & key))
    typed = set(map(_mark_of, wanted - key))
    stored = set(map(_mark_of, key - wanted))
    if "owner" in shared and len(wanted) <= len(key):  # "Tim's office" for "Tim's desk"
        return True
    if "" in typed | stored:
        return False
    if not typed:  # "shelf 11" may be "shelf 11-2", but "the shelf" is any shelf
        return not stored or shared != {""}
    return not stored or not typed.isdisjoint(stored)


def _is_near(wanted: str, key: str) -> bool:
    if wanted.replace(" ", "") == key.replace(" ", ""):
        return True
    wanted_words = set(wanted.split())
    key_words = set(key.split())
    typed = wanted_words - key_words
    if wanted_words & key_words and _differs_by_marks(wanted_words, key_words):
        return True
    if all(is_thing(word) or word in QUALITIES for word in typed or wanted_words):
        # "Bathroom" is no typo for "ballroom", but "labs" may be one for "lab".
        return wanted.removesuffix("s") == key.removesuffix("s")
    length = max(len(wanted), len(key))
    max_typos = sum(length >= each for each in _LENGTHS_FOR_A_TYPO)
    return OSA.distance(wanted, key, score_cutoff=max_typos) <= max_typos
