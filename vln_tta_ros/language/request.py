"""The text of a request as words, with the names that they may spell."""

from collections.abc import Collection
from functools import cached_property

from vln_tta_ros.language.names import NameIndex
from vln_tta_ros.language.words import MARKS, split_words

MAX_WORDS = 600
MAX_CHARACTERS = 6000

_SPARE_WORDS = 6  # a typed name is longer than its key by its articles, marks and number words
_MAX_NAME_WORDS = 80


class Request:
    """A request's words and marks, counted from 0."""

    def __init__(self, text: str, names: Collection[str] = ()) -> None:
        self.text = text
        self._names = names
        self._tokens = split_words(text)
        self.words = [token.text for token in self._tokens]
        self.is_too_long = len(self.words) > MAX_WORDS or len(text.strip()) > MAX_CHARACTERS
        """Whether the text is only searched for a stop, so that parsing takes a bounded time."""
        self._name_ends: dict[int, int] = {}

    @cached_property
    def names(self) -> NameIndex:
        """The stored names."""
        return NameIndex(self._names)

    def word(self, index: int) -> str:
        """Return one word, or '' beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def typed(self, start: int, end: int) -> str:
        """Return the words from `start` up to `end` as they were typed."""
        if start >= end:
            return ""
        return self.text[self._tokens[start].start : self._tokens[end - 1].end]

    def name_end(self, start: int) -> int:
        """Return where the longest stored name that begins at `start` ends, or else `start`."""
        if start not in self._name_ends:
            self._name_ends[start] = self._find_name_end(start)
        return self._name_ends[start]

    def name(self, start: int, end: int) -> str:
        """Return the stored name that these words spell, or ''."""
        name = self.names.find(self.typed(start, end))
        if not name:
            return ""
        # "Lab, lobby" is a list, even where a place is called "lab lobby".
        has_marks = not MARKS.isdisjoint(self.words[start:end])
        if has_marks and MARKS.isdisjoint(word.text for word in split_words(name)):
            return ""
        return name

    def _find_name_end(self, start: int) -> int:
        if not self._names or self.word(start) in MARKS:
            return start
        length = min(self.names.max_words + _SPARE_WORDS, _MAX_NAME_WORDS)
        for end in range(min(start + length, len(self.words)), start, -1):
            last = self.words[end - 1]
            is_cut_short = last in MARKS or (last == "the" and end > start + 1)
            if not is_cut_short and self.name(start, end):
                return end
        return start
