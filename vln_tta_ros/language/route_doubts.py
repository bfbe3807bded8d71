"""Finding what has no place in a route: a time, a condition, a negation, a person or a chore."""

from itertools import dropwhile

from vln_tta_ros.language.amounts import number
from vln_tta_ros.language.route_words import (
    ADVERBS,
    ARRIVING,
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
from vln_tta_ros.language.things import QUALITIES, is_thing
from vln_tta_ros.language.vocabulary import (
    CHORE_VERBS,
    CONDITIONS,
    COPULAS,
    DETERMINERS,
    EVENTS,
    EXCEPTIONS,
    NEGATIONS,
    PASSING_VERBS,
    SUBJECTS,
    SUBORDINATORS,
    TIMES,
)
from vln_tta_ros.language.words import word_set

_NEVER_IN_A_ROUTE = NEGATIONS | CONDITIONS | EXCEPTIONS | SUBJECTS | TIMES | {"during", "every"}
_PLAIN_MOVES = PASSING_VERBS | {"turn", "go", "walk", "stop"}
_BEFORE_A_VERB = ADVERBS | word_set("have can will are to")
_OPENINGS = word_set("ends opens splits forks turns curves bends")
_TIME_PREPOSITIONS = word_set("at by in around until till before after past")
_SPANS = word_set("bit while second little sec")


def has_a_foreign_part(words: list[str]) -> bool:
    """Return whether any word of a clause is evidence that it is not about the way."""
    for index, word in enumerate(words):
        before = words[index - 1] if index else ""
        after = words[index + 1 :]
        if word in _NEVER_IN_A_ROUTE and words[index - 1 : index + 2] != ["as", "soon", "as"]:
            return True
        if _is_a_time(before, word, after) or _is_a_chore(before, word, after):
            return True
        if word in SUBORDINATORS and not _is_a_point_on_the_way(before, word, after):
            return True
        if word in COPULAS and not _says_where(words[:index], after):
            return True
    return False


def _is_a_time(before: str, word: str, after: list[str]) -> bool:
    describes_a_thing = any(map(is_thing, after[:1])) or after[:1] == ["table"]
    if word in EVENTS or (word in _SPANS and before == "a" and not after):
        return not describes_a_thing and not any(map(is_thing, after[:2]))
    if word[0].isdigit() and (":" in word or word.lstrip("0123456789.") in TIMES):
        return True
    is_an_hour = before in _TIME_PREPOSITIONS and number([word]) is not None
    return is_an_hour and not has_a_landmark(after[:4])


def _is_a_chore(before: str, word: str, after: list[str]) -> bool:
    if word not in CHORE_VERBS or before in DETERMINERS:
        return False
    has_an_object = bool(after) and after[0] in DETERMINERS - {"that"} | {"it", "them"}
    is_a_purpose = before == "to" and not is_thing(word) and word not in ("open", "water")
    return has_an_object or is_a_purpose


def _is_a_point_on_the_way(before: str, word: str, after: list[str]) -> bool:
    """Return whether "when you reach the door" is meant, and not "when you are ready"."""
    if word == "as" and (after[:1] in (["soon"], ["far"], ["well"]) or before in ("far", "well")):
        return True
    if word == "once" and after[:1] in (["more"], ["again"]):
        return True
    after = list(dropwhile(_BEFORE_A_VERB.__contains__, after))
    if not after:
        return False
    first = after[0]
    if first in PRONOUNS and len(after) == 1:  # "turn left after it"
        return word in ("after", "before") and bool(before)
    if first in YOU or first in ON_THE_WAY or _is_arriving(first):
        event = list(dropwhile((YOU | _BEFORE_A_VERB).__contains__, after))
        # "Before you turn, walk on" is a time, and "stop before you turn" is a point.
        is_a_deadline = word == "before" and not before and not has_a_landmark(event)
        return _tells_of_arriving(event) and not is_a_deadline
    phrase = first_phrase(after)
    if not COPULAS.isdisjoint(phrase):  # "until the sofa is on your left"
        return has_a_landmark(phrase) and _is_located(after[len(phrase) :])
    if not DETERMINERS.isdisjoint(phrase[1:]) and "of" not in phrase:  # "after cleaning the sink"
        return False
    # "After the sofa" is a point, and "after the door opens" is a time.
    if is_thing(phrase[-1]):
        return word in ("after", "before", "until", "till", "upon")
    is_a_way = any(each in WAYS and not each.startswith("door") for each in phrase)
    return is_a_way and not _OPENINGS.isdisjoint(phrase)


def _is_arriving(word: str) -> bool:
    stems = (word, word.removesuffix("ed"), word.removesuffix("d"), word.removesuffix("ing"))
    return bool(base_verb(word)) or not ARRIVING.isdisjoint(stems)


def _tells_of_arriving(words: list[str]) -> bool:
    if not words or not (words[0] in ON_THE_WAY or _is_arriving(words[0])):
        return False
    if words[0] in ("finish", "finishing", "finished", "do", "doing", "work", "working"):
        return False
    last = words[-1]
    is_bare = last in PRONOUNS | SPATIAL | QUALITIES or base_verb(last) in _PLAIN_MOVES
    return has_a_landmark(words) or (is_bare and last not in ("back", "up", "off", "leave", "go"))


def _is_located(words: list[str]) -> bool:
    return has_a_landmark(words) or "you" in words


def _says_where(before: list[str], after: list[str]) -> bool:
    """Return whether "is" places a thing, and does not remark on it, as in "the floor is wet"."""
    if before[-1:] in (["that"], ["which"]) or "where" in before:
        return True
    if not ENDINGS.isdisjoint(after):
        return True
    rest = list(dropwhile(ADVERBS.__contains__, after))
    if not rest:
        return False
    if rest[0] in ON_THE_WAY or rest[0].endswith("ing") or rest[0] == "located":
        return _is_located(rest) or rest[-1] in PRONOUNS | QUALITIES
    is_counted = rest[0] in DETERMINERS or number(rest[:1]) is not None
    phrase = first_phrase(rest)
    return (is_counted or is_thing(rest[0])) and (has_a_landmark(phrase) or "one" in phrase)
