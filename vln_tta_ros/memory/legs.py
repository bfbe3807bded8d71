"""Splitting an instruction that goes somewhere, stops, and then goes on."""

import re
from dataclasses import replace

from vln_tta_ros.core.episode import Instruction

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_STOPS = re.compile(r"(?<!not )(?<!n't )(?<!without )\b(stop|stopping|wait|waiting|stand)\b", re.I)
_MOVES = re.compile(
    r"\b(go|walk|turn|head|exit|leave|enter|move|drive|return|come|proceed|continue|take|pass)\b",
    re.I,
)
_LEAST_WORDS = 8


def split_legs(instruction: Instruction) -> list[Instruction]:
    """Return the legs of a route. A leg ends with a sentence that says to stop, if moves follow."""
    sentences, legs, start = _SENTENCE_END.split(instruction.text.strip()), list[str](), 0
    for end, sentence in enumerate(sentences[:-1], 1):
        if _STOPS.search(sentence) and not _STOPS.match(sentences[end]):
            leg, rest = " ".join(sentences[start:end]), " ".join(sentences[end:])
            if _is_route(leg) and _is_route(rest):
                legs, start = [*legs, leg], end
    if not legs:
        return [instruction]
    texts = [*legs, " ".join(sentences[start:])]
    return [replace(instruction, text=text, token_ids=()) for text in texts]


def _is_route(text: str) -> bool:
    return len(text.split()) >= _LEAST_WORDS and _MOVES.search(text) is not None
