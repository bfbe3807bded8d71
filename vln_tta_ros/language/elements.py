"""The pieces that grammars are built of: pyparsing elements that read whole words."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import pyparsing as pp

from vln_tta_ros.language.request import Request

Finder = Callable[[Request, int], int]
"""Returns where a match that begins at a word ends. No match ends where it began."""


class Position(Enum):
    """What came before the clause that is being read."""

    FIRST = auto()
    AFTER_A_STEP = auto()
    AFTER_OTHER_WORDS = auto()


class _Tape(str):
    """What pyparsing steps along: one character for each word that is left to read."""

    request: Request
    offset: int
    position: Position


class Words(pp.Token):
    """An element that matches the words that a function finds."""

    def __init__(self, find: Finder) -> None:
        super().__init__()
        self._find = find
        self.mayIndexError = False

    def parseImpl(self, instring: Any, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        """Match at one position, as pyparsing asks of every element."""
        start = instring.offset + loc
        end = self._find(instring.request, start)
        if end == start:
            raise pp.ParseException(instring, loc)
        return end - instring.offset, []


class _At(pp.Token):
    def __init__(self, position: Position) -> None:
        super().__init__()
        self._position = position

    def parseImpl(self, instring: Any, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        if instring.position is not self._position:
            raise pp.ParseException(instring, loc)
        return loc, []


IN_THE_FIRST_CLAUSE = _At(Position.FIRST)
"""Matches no words, and only where nothing but fillers came before."""
AFTER_A_STEP = _At(Position.AFTER_A_STEP)
"""Matches no words, and only where the clause before was a step, as in a list of stops."""


def one_of(text: str) -> Words:
    """Return an element for the longest of some phrases, which are listed with commas."""
    phrases = {tuple(phrase.split()) for phrase in text.split(",")}
    longest = max(map(len, phrases))
    first_words = {phrase[0] for phrase in phrases}

    def find(request: Request, start: int) -> int:
        if request.word(start) not in first_words:
            return start
        for end in range(min(start + longest, len(request.words)), start, -1):
            if tuple(request.words[start:end]) in phrases:
                return end
        return start

    return Words(find)


def unless_after(test: Callable[[str], bool]) -> pp.ParserElement:
    """Return an element for no words, which fails if the word before passes a test."""
    return ~Words(lambda request, start: start + test(request.word(start - 1)))


def maybe(text: str) -> pp.ParserElement:
    """Return an element for one of some phrases, or for no words."""
    return pp.Opt(one_of(text))


def word_if(test: Callable[[str], bool]) -> Words:
    """Return an element for one word that passes a test."""

    def find(request: Request, start: int) -> int:
        word = request.word(start)
        return start + 1 if word and test(word) else start

    return Words(find)


def labelled(label: str, element: pp.ParserElement) -> pp.ParserElement:
    """Return an element whose words can be looked up in a `Match`."""
    return pp.Located(element)(label)


@dataclass(frozen=True)
class Match:
    """The words that a grammar matched."""

    request: Request
    start: int
    end: int
    _labels: pp.ParseResults

    @property
    def text(self) -> str:
        """All the matched words, as they were typed."""
        return self.request.typed(self.start, self.end)

    def span(self, label: str) -> tuple[int, int]:
        """Return where the labelled words begin and end. Absent words end where they begin."""
        if label not in self._labels:
            return self.start, self.start
        located = self._labels[label]
        return self.start + located["locn_start"], self.start + located["locn_end"]

    def words(self, label: str) -> list[str]:
        """Return the labelled words."""
        start, end = self.span(label)
        return self.request.words[start:end]


class Grammar:
    """An element that is ready to be matched, by several threads at once."""

    def __init__(self, element: pp.ParserElement) -> None:
        # Expanding tabs would turn the tape into a plain string.
        self._element = pp.Located(element).parse_with_tabs().streamline()

    def match(
        self, request: Request, start: int, position: Position = Position.FIRST
    ) -> Match | None:
        """Return the match that begins at a word, if there is one."""
        tape = _Tape("w" * (len(request.words) - start))
        tape.request = request
        tape.offset = start
        tape.position = position
        try:
            found = self._element.parse_string(tape)
        except pp.ParseException:
            return None
        labels = found["value"] if "value" in found else pp.ParseResults()
        return Match(request, start, start + found["locn_end"], labels)
