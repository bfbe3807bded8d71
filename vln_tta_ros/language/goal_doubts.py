"""Doubting a goal that fits the grammar, but may be an idiom, a chore or a misspoken name."""

from dataclasses import replace
from itertools import groupby

from vln_tta_ros.language.clauses import Clause
from vln_tta_ros.language.destinations import PARTICIPLES, is_label
from vln_tta_ros.language.intangibles import is_intangible
from vln_tta_ros.language.lexicon import noun_lemma, parts_of_speech
from vln_tta_ros.language.names import NameIndex
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.routes import quoted
from vln_tta_ros.language.steps import place_step
from vln_tta_ros.language.things import (
    QUALITIES,
    VAGUE_PARTS,
    is_landmark,
    is_plain_thing,
    is_room,
)
from vln_tta_ros.language.vocabulary import DETERMINERS, PREPOSITIONS, SMALL_WORDS
from vln_tta_ros.language.words import MARKS, split_words, word_set

_LINKS = (
    PREPOSITIONS - {"back"}
    | PARTICIPLES
    | MARKS
    | word_set("that that's which where is are has inside outside")
)
"""The words that part "the lamp" from "the table" in "the lamp on the table"."""
_IDIOMS = (
    "bed",
    "pot",
    "an end",
    "square one",
    "the dogs",
    "the drawing board",
    "the hills",
    "the home screen",
)
"""Idioms whose nouns are things, so that no dictionary tells them from places."""


def checked_goal(request: Request, clause: Clause) -> Clause:
    """Return a clause with any doubt about its goal, or with the name that it nearly is."""
    step = clause.step
    if step is None or step.task != "goal" or step.description is None:
        return clause
    phrase = step.description.phrase
    name = request.names.similar(phrase)
    if name:
        return replace(clause, step=place_step(name, step.text), is_a_guess=True)
    words = [word.text for word in split_words(phrase)]
    has_a_verb = len(split_words(step.text)) > len(words)
    parts = _noun_phrases(words)
    for part in parts:
        name = request.names.similar(" ".join(part)) or _altered_name(request.names, part)
        if name:
            doubt = f"{quoted(' '.join(part))} is not {quoted(name)}."
            return replace(clause, doubt=doubt, is_a_guess=True)
    if not _is_a_place(words, parts, has_a_verb):
        return replace(clause, doubt=f"{quoted(phrase)} may be no place.")
    return clause


def _noun_phrases(words: list[str]) -> list[list[str]]:
    """Return the runs of words between links. "The next room" is one run."""
    is_link = [
        word in _LINKS and bool(before) and before not in DETERMINERS
        for before, word in zip(["", *words], words, strict=False)
    ]
    runs = groupby(range(len(words)), is_link.__getitem__)
    return [[words[index] for index in run] for links, run in runs if not links]


def _is_a_place(words: list[str], parts: list[list[str]], has_a_verb: bool) -> bool:
    first = parts[0]
    if " ".join(first) in _IDIOMS:
        return False
    is_a_part = words[len(first) : len(first) + 1] == ["of"]  # "the root of the problem"
    if _is_intangible(parts[:2][-1] if is_a_part else first):
        return False
    if first[0] == "your":  # "find your feet"
        return is_landmark(_head(first))
    if first[0] in DETERMINERS or first[0].endswith("'s"):
        return True
    if not has_a_verb and _may_be_an_order(first):
        return False
    return is_a_part or _needs_no_article(first)


def _head(part: list[str]) -> str:
    """Return the noun that the other words describe. Labels may follow it."""
    nouns = [word for word in part if not is_label(word) and word not in ("upstairs", "downstairs")]
    return nouns[-1] if nouns else ""


def _is_intangible(part: list[str]) -> bool:
    head = _head(part)
    if is_landmark(head):
        return False
    if head in VAGUE_PARTS or head == "stop":  # "the meeting point" is a place
        return head == "way" or all(word in SMALL_WORDS or is_label(word) for word in part[:-1])
    return head not in SMALL_WORDS and (is_intangible(head) or is_intangible(noun_lemma(head)))


def _may_be_an_order(part: list[str]) -> bool:
    """Return whether words are like "book room 4", and not like "trash can" or "room 4"."""
    first = part[0]
    is_a_verb = "VERB" in parts_of_speech(first) and first not in QUALITIES
    return is_a_verb and first != _head(part)


def _needs_no_article(part: list[str]) -> bool:
    """Return whether words are like "room 12" or "coffee machine", and not like "sender"."""
    head = _head(part)
    if not head:
        return not part[0].isdigit()  # "B12" and "upstairs"
    if is_plain_thing(head) or any(is_room(word) or word.endswith("'s") for word in part):
        return True
    is_compound = len(part) > 1 and (is_landmark(head) or head == "stop")
    return is_compound or (is_label(part[-1]) and head not in VAGUE_PARTS)


def _altered_name(names: NameIndex, part: list[str]) -> str:
    """Return the name in "book room 15" or "the wrong lab". "The staff kitchen" alters none."""
    if names.find(" ".join(part)):
        return ""
    for start in range(1, len(part)):
        name = names.find(" ".join(part[start:]))
        if not name:
            continue
        tells_apart = all(word in QUALITIES or is_landmark(word) for word in part[1:start])
        return "" if part[0] in DETERMINERS and tells_apart else name
    return ""
