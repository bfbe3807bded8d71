"""Numbers in digits or in words, and lengths of time."""

import re

import pyparsing as pp
from text_to_num import alpha2digit

from vln_tta_ros.language.elements import Words, labelled, maybe, one_of, word_if
from vln_tta_ros.language.request import Request

UNIT_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("day", "days"), 86_400),
    **dict.fromkeys(("week", "weeks"), 604_800),
}

_MAX_NUMBER_WORDS = 8
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_DIGITS_AND_UNIT = re.compile(rf"({_DIGITS.pattern})-?({'|'.join(UNIT_SECONDS)})")
_VAGUE_AMOUNTS = {
    "a": 1.0,
    "an": 1.0,
    "half a": 0.5,
    "half an": 0.5,
    "a half": 0.5,
    "a couple": 2.0,
    "a couple of": 2.0,
    "a quarter of an": 0.25,
}
_AND_A_HALF = ["and", "a", "half"]


def number(words: list[str]) -> float | None:
    """Return the number that some words spell, if they spell one."""
    text = " ".join(words)
    if not text.isascii() or text.startswith("-"):
        return None
    text = re.sub(r"^a (?=hundred|thousand)", "one ", text)
    digits = alpha2digit(re.sub(r"(?<=[a-z])-", " ", text), "en", 0)
    return float(digits) if _DIGITS.fullmatch(digits) else None


def seconds(words: list[str]) -> float:
    """Return the length of a time that `DURATION` matched."""
    total = 0.0
    unit = 0
    amount: list[str] = []
    for word in words:
        joined = _DIGITS_AND_UNIT.fullmatch(word)
        if joined:
            amount = [joined[1]]
            word = joined[2]
        if word in UNIT_SECONDS:
            unit = UNIT_SECONDS[word]
            total += unit * _amount(amount)
            amount = []
        elif amount or word != "and":
            amount.append(word)
    # Only the end of "a minute and a half" can be left over.
    return total + unit / 2 if amount else total


def _amount(words: list[str]) -> float:
    if words[-len(_AND_A_HALF) :] == _AND_A_HALF:
        return _amount(words[: -len(_AND_A_HALF)]) + 0.5
    return _VAGUE_AMOUNTS.get(" ".join(words)) or number(words) or 0.0


def _number_end(request: Request, start: int) -> int:
    for end in range(min(start + _MAX_NUMBER_WORDS, len(request.words)), start, -1):
        if number(request.words[start:end]) is not None:
            return end
    return start


NUMBER = Words(_number_end)
_AMOUNT = NUMBER + maybe("and a half") | one_of(",".join(_VAGUE_AMOUNTS))
_LENGTH = _AMOUNT + word_if(UNIT_SECONDS.__contains__) | word_if(
    lambda word: _DIGITS_AND_UNIT.fullmatch(word) is not None
)
DURATION = labelled("duration", _LENGTH + pp.Opt(maybe("and") + _LENGTH | one_of("and a half")))
