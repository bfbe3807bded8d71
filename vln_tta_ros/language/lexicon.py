"""The parts of speech of open-class words, from LemmInflect's dictionary."""

import gzip
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from typing import Any

from rapidfuzz.distance import OSA

from vln_tta_ros.language.things import QUALITIES, is_thing
from vln_tta_ros.language.vocabulary import CONDITIONS, EXCEPTIONS, NEGATIONS, TIMES

_MIN_LENGTH_WITH_A_TYPO = 4
_WORDS_THAT_HOLD_BACK = [
    word.replace("'", "")
    for word in NEGATIONS | EXCEPTIONS | CONDITIONS | TIMES | {"donot"}
    if len(word) >= _MIN_LENGTH_WITH_A_TYPO
]


@lru_cache(maxsize=8192)
def parts_of_speech(word: str) -> frozenset[str]:
    """Return which of NOUN, VERB, ADJ and ADV a word can be. A proper name is none of them."""
    return frozenset(_lemmas(word))


@lru_cache(maxsize=8192)
def noun_lemma(word: str) -> str:
    """Return the singular of a noun. Any other word is returned as it is."""
    return _lemmas(word).get("NOUN", [word])[0]


def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """Return a word's lemmas by their parts of speech."""
    return dict(_lemmatizer().getAllLemmas(word))


@cache
def _lemmatizer() -> Any:
    from lemminflect import Lemmatizer  # a stop must not wait for it

    lemmatizer = Lemmatizer()
    lemmatizer.lemma_dict = _LemmaTable(lemmatizer.lemma_lu_fn)
    return lemmatizer


class _LemmaTable:
    """LemmInflect's table, kept as its lines. As the library's own dict it takes 35 MB."""

    def __init__(self, path: str) -> None:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            self._lines = sorted(file.read().splitlines(), key=_word_of)

    def get(self, word: str, default: object) -> object:
        from lemminflect.codecs.LemmaLUCodec import LemmaLUCodec
        from lemminflect.core.LexicalUtils import categoryToUPos

        start = bisect_left(self._lines, word, key=_word_of)
        end = bisect_right(self._lines, word, key=_word_of)
        entries = map(LemmaLUCodec.fromString, self._lines[start:end])
        return {categoryToUPos(category): forms for _, category, forms in entries} or default


def _word_of(line: str) -> str:
    return line.partition(",")[0]


def is_proper_name(word: str) -> bool:
    """Return whether a word is in no dictionary, and is no typo such as "nevr" or "tomorow"."""
    if parts_of_speech(word):
        return False
    if len(word) < _MIN_LENGTH_WITH_A_TYPO:
        return True
    plain = word.replace("'", "")
    return all(OSA.distance(plain, each, score_cutoff=1) > 1 for each in _WORDS_THAT_HOLD_BACK)


def may_be_noun(word: str) -> bool:
    """Return whether a word can name a thing. One that is in no dictionary can."""
    if is_thing(word) or "NOUN" in parts_of_speech(word):
        return True
    is_plural = word.endswith("s") and "NOUN" in parts_of_speech(word[:-1])  # as "drapes" is
    return is_plural or word.endswith("ing") or is_proper_name(word)


def may_describe(word: str) -> bool:
    """Return whether a word can stand before a noun, as "red", "potted" and "kitchen" can."""
    is_participle = word.endswith(("ed", "en"))
    return may_be_noun(word) or is_participle or word in QUALITIES or "ADJ" in parts_of_speech(word)
