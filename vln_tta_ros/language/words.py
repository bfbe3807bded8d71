"""Splitting text into words and punctuation marks, in any script."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

MARKS = frozenset(",.!?")
"""Every mark that parts two clauses is read as one of these."""

_MAX_WORD_LENGTH = 100  # longer than any name
_LAST_GREEK_LETTER = "\u03ff"
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_APOSTROPHES = "\u2018\u2019\u02bc`\u00b4"
_HYPHENS = "\u2010\u2011\u2212"
_COMMAS = "\u2013\u2014\u2192\u3001\u060c"
_FULL_STOPS = "\u2026\u3002\u0964"
_QUOTES = "\u201c\u201d\u201e\u00ab\u00bb\u00bf\u00a1"
_TOKEN = re.compile(
    r"""
    (?P<word>
        (?<![^\W_])(?:(?:[a-z]\.){2,}|(?:dr|mr|mrs|ms|prof|st)\.)  # "p.m." and "Dr."
      | (?:(?<![\w+-])[-+](?=\d))?                                 # the sign in "level -1"
        [^\W_]+(?:(?:['_-]|(?<=\d)[.:](?=\d))[^\W_]+)*
        (?:[+\#]+(?![^\W_]))?                                      # "C++" and "C#"
    )
    | (?P<mark>(?:[,;:().!?\n-]|(?<=-)>)+)
    | (?P<symbol>[^\s"'*_\#])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPELLINGS = {
    "&": "and",
    "°": "degrees",
    "cant": "can't",
    "dont": "don't",
    "hte": "the",
    "lets": "let's",
    "pls": "please",
    "plz": "please",
    "teh": "the",
    "thru": "through",
    "whats": "what's",
    "wheres": "where's",
    "wont": "won't",
}


class Word(NamedTuple):
    """A word in lower case and without accents, or a mark, and where it stands in the text."""

    text: str
    start: int
    end: int


def word_set(text: str) -> frozenset[str]:
    """Return the words of a list that is written as running text."""
    return frozenset(text.split())


def split_words(text: str) -> list[Word]:
    """Return the words and marks of a text. Quotes are left out."""
    # The stand-ins keep every character's position, so that the typed words can be quoted.
    plain = "".join(map(_stand_in, text))
    words = []
    for found in _TOKEN.finditer(plain):
        start, end = found.span()
        spelling = (
            _mark(found[0]) if found["mark"] else _spelling(text[start:end][:_MAX_WORD_LENGTH])
        )
        words.append(Word(spelling, start, end))
    return words


@lru_cache(maxsize=4096)
def _stand_in(character: str) -> str:
    """Return the character that the token pattern should see in place of this one."""
    for group, stand_in in (
        (_APOSTROPHES, "'"),
        (_HYPHENS, "-"),
        (_COMMAS, ","),
        (_FULL_STOPS, "."),
        (_QUOTES, '"'),
    ):
        if character in group:
            return stand_in
    category = unicodedata.category(character)
    if category == "Cf" or character == "\ufe0f":  # invisible
        return " "
    if category.startswith("M"):  # an accent or a vowel sign belongs to its word
        return "a"
    narrow = unicodedata.normalize("NFKC", character)
    return narrow if len(narrow) == 1 else character


def _mark(marks: str) -> str:
    for mark in "?!.":
        if mark in marks:
            return mark
    return "." if "\n" in marks else ","


@lru_cache(maxsize=8192)
def _spelling(typed: str) -> str:
    kept: list[str] = []
    for character in typed:
        kept.append(_stand_in(character) if character in _APOSTROPHES + _HYPHENS else character)
    word = _without_accents("".join(kept)).casefold().translate(_PLAIN_LETTERS)
    if word.endswith("."):
        word = word.replace(".", "")
    word = "".join(word.split()) or "'"
    return _SPELLINGS.get(word, word)


def _without_accents(word: str) -> str:
    """Remove the accents of Latin and Greek letters. In other scripts they make other letters."""
    kept: list[str] = []
    for character in unicodedata.normalize("NFKD", word):
        is_accent = unicodedata.combining(character) and kept and kept[-1] <= _LAST_GREEK_LETTER
        if not is_accent:
            kept.append(character)
    return unicodedata.normalize("NFC", "".join(kept))
