"""The parts of speech of open-class words, from LemmInflect's dictionary."""

from functools import lru_cache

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
    # The dictionary takes 0.3 s to load, which a stop must not wait for.
    from lemminflect import getAllLemmas

    return frozenset(getAllLemmas(word))


@lru_cache(maxsize=8192)
def noun_lemma(word: str) -> str:
    """Return the singular of a noun. Any other word is returned as it is."""
    from lemminflect import getAllLemmas

    return str(getAllLemmas(word).get("NOUN", [word])[0])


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
    return word.endswith("ing") or is_proper_name(word)


def may_describe(word: str) -> bool:
    """Return whether a word can stand before a noun, as "red", "potted" and "kitchen" can."""
    is_participle = word.endswith(("ed", "en"))
    return may_be_noun(word) or is_participle or word in QUALITIES or "ADJ" in parts_of_speech(word)
