"""The parts of speech of open-class words, from LemmInflect's dictionary."""

from functools import lru_cache

from vln_tta_ros.language.things import QUALITIES, is_thing


@lru_cache(maxsize=8192)
def parts_of_speech(word: str) -> frozenset[str]:
    """Return which of NOUN, VERB, ADJ and ADV a word can be. A proper name is none of them."""
    # The dictionary takes 0.3 s to load, which a stop must not wait for.
    from lemminflect import getAllLemmas

    return frozenset(getAllLemmas(word))


def may_be_noun(word: str) -> bool:
    """Return whether a word can name a thing. One that is in no dictionary can."""
    parts = parts_of_speech(word)
    return not parts or "NOUN" in parts or is_thing(word) or word.endswith("ing")


def may_describe(word: str) -> bool:
    """Return whether a word can stand before a noun, as "red", "potted" and "kitchen" can."""
    is_participle = word.endswith(("ed", "en"))
    return may_be_noun(word) or is_participle or word in QUALITIES or "ADJ" in parts_of_speech(word)
