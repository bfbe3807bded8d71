"""From text to token ids."""

import logging
import re
import string
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError, unknown_name
from vln_tta_ros.storage import files

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
NAVIGATOR, ORACLE, TARGET = "<NAV>", "<ORA>", "<TAR>"
"""In a dialogue's text, these open a speaker's turn and the target."""
DIALOGUE_TOKENS = ("<PAD>", "<UNK>", "<EOS>", NAVIGATOR, ORACLE, TARGET)
TOKENIZER_FILE = "tokenizer.json"
_TURN = re.compile(f"({NAVIGATOR}|{ORACLE}|{TARGET})")
_WORD = re.compile(r"\w+|[.,]")
_log = logging.getLogger(__name__)


class Tokenizer(ABC):
    """Base class of tokenizers: a vocabulary, and the encoding of an instruction."""

    unknown = "[UNK]"
    required: Sequence[str] = SPECIAL_TOKENS

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = tuple(vocabulary)
        self.ids = {token: index for index, token in enumerate(vocabulary)}

    @abstractmethod
    def encode(self, instruction: Instruction) -> list[int]:
        """[CLS], the instruction's tokens and [SEP], however many they are."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write whatever it needs beside its vocabulary."""


class WordTokenizer(Tokenizer):
    """Splits text into lower-case words, commas and full stops."""

    def encode(self, instruction: Instruction) -> list[int]:
        known = (self.ids.get(word, self.ids["[UNK]"]) for word in words(instruction.text))
        return [self.ids["[CLS]"], *known, self.ids["[SEP]"]]


class WordPieceTokenizer(Tokenizer):
    """The tokenizer of uncased BERT."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        import tokenizers  # only imported policies need it

        super().__init__(vocabulary)
        pieces = tokenizers.Tokenizer(tokenizers.models.WordPiece(self.ids, unk_token="[UNK]"))
        pieces.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=True)
        pieces.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        # Version 1, which needs Python 3.11, encodes only after compiling.
        self._pieces = pieces.compile() if hasattr(pieces, "compile") else pieces
        self._warned = False

    def encode(self, instruction: Instruction) -> list[int]:
        stored = instruction.token_ids
        if stored and min(stored) >= 0 and max(stored) < len(self.vocabulary):
            return list(stored)
        if stored and not self._warned:
            self._warned = True
            _log.warning("The stored token ids are of another vocabulary; using the text instead.")
        ids = map(int, self._pieces.encode(instruction.text).ids)
        return [self.ids["[CLS]"], *ids, self.ids["[SEP]"]]


class XlmTokenizer(Tokenizer):
    """XLM-RoBERTa's multilingual tokenizer, from its tokenizer.json."""

    KIND, unknown = "xlm-roberta", "<unk>"

    def __init__(self, path: Path) -> None:
        import tokenizers

        self._text = files.read_text(path)
        try:
            pieces = tokenizers.Tokenizer.from_str(self._text)
            ids = pieces.get_vocab()
        except Exception as error:  # the library has no class of its own
            raise InputError(f"{path}: is no tokenizer ({error}). Copy it again.") from error
        super().__init__(sorted(ids, key=ids.__getitem__))
        self._pieces = pieces.compile() if hasattr(pieces, "compile") else pieces

    def encode(self, instruction: Instruction) -> list[int]:
        stored = instruction.token_ids
        # BERT's stored ids are within range too, but begin with another token.
        if stored[:1] == (self.ids.get("<s>"),) and 0 <= min(stored) <= max(stored) < len(self.ids):
            return list(stored)
        return list(map(int, self._pieces.encode(instruction.text).ids))

    def save(self, folder: Path) -> None:
        files.write_atomically(folder / TOKENIZER_FILE, self._text.encode())


class DialogueTokenizer(Tokenizer):
    """The tokenizer of CVDN's seq2seq agent, which reverses each turn's words."""

    KIND, unknown, required = "dialogue", "<UNK>", DIALOGUE_TOKENS

    def encode(self, instruction: Instruction) -> list[int]:
        """A text without speakers counts as the oracle's."""
        opening, *turns = _TURN.split(instruction.text)
        turns = [ORACLE, opening, *turns] if opening.strip() else turns
        tokens = [
            token
            for speaker, text in zip(turns[::2], turns[1::2], strict=True)
            for token in (speaker, *reversed(dialogue_words(text)))
        ]
        return [self.ids.get(token, self.ids[self.unknown]) for token in (*tokens, "<EOS>")]


def dialogue_words(text: str) -> list[str]:
    """Split text as CVDN's authors do: punctuation comes apart, unless it is all full stops."""
    found: list[str] = []
    for run in filter(None, map(str.strip, re.split(r"(\W+)", _TURN.sub(" ", text).lower()))):
        is_punctuation = all(each in string.punctuation for each in run) and run.strip(".")
        found += run if is_punctuation else [run]
    return found


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


# A captioner's filler says nothing about the place, and would drown the words that do.
_FILLER = frozenset(words("a an the of with and in on it to is at next top front up close , ."))


def content_words(caption: str) -> list[str]:
    """Return the words of a caption that a caption policy reads."""
    return [word for word in words(caption) if word not in _FILLER]


def main_words(caption: str, count: int) -> list[str]:
    """Return a caption's content words, the most repeated first."""
    return [word for word, _ in Counter(content_words(caption)).most_common(count)]


def frequent_words(texts: Iterable[str], minimum_count: int) -> list[str]:
    counts = Counter(word for text in texts for word in words(text))
    return sorted(word for word, count in counts.items() if count >= minimum_count)


def read_tokenizer(kind: str, path: Path) -> Tokenizer:
    kinds: dict[str, type[Tokenizer]] = {"words": WordTokenizer, "wordpiece": WordPieceTokenizer}
    kinds[DialogueTokenizer.KIND] = DialogueTokenizer
    if kind == XlmTokenizer.KIND:
        return XlmTokenizer(path.with_name(TOKENIZER_FILE))
    if kind not in kinds:
        raise unknown_name("tokenizer", kind, [*kinds, XlmTokenizer.KIND])
    vocabulary = [line.strip() for line in files.read_text(path).rstrip().split("\n")]
    if missing := [token for token in kinds[kind].required if token not in vocabulary]:
        raise InputError(f"{path}: lacks {', '.join(missing)}. Give a file of one token a line.")
    return kinds[kind](vocabulary)
