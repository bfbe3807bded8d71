"""Steps that keep their text whole: described routes, and the instructions of benchmarks."""

import re
from dataclasses import replace

from vln_tta_ros.language.benchmark import is_goal, whole_description
from vln_tta_ros.language.plan import Step

_MIN_WORDS_OF_A_LEG = 8
_MAX_QUOTED_CHARACTERS = 120
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_STOPS = re.compile(r"(?<!not )(?<!n't )(?<!without )\b(stop|stopping|wait|waiting|stand)\b", re.I)
_MOVES = re.compile(
    r"\b(go|walk|turn|head|exit|leave|enter|move|drive|return|come|proceed|continue|take|pass)\b",
    re.I,
)


def route_step(text: str) -> Step:
    """Return any text as a route to follow."""
    summary = f"follow the route {quoted(text)}"
    return Step("route", text, summary, description=whole_description(text), legs=_legs(text))


def benchmark_step(text: str) -> Step:
    """Return a benchmark's instruction as a goal or a route. No text is refused."""
    step = route_step(text)
    if is_goal(text):
        return replace(step, task="goal", summary=f"search for {quoted(text)}")
    return step


def quoted(text: str) -> str:
    """Return a user's words in quotes, on one line, and cut short if they are many."""
    line = " ".join(text.split())
    if len(line) > _MAX_QUOTED_CHARACTERS:
        line = line[:_MAX_QUOTED_CHARACTERS].rstrip() + "..."
    return "'" + "".join(each for each in line if each.isprintable()) + "'"


def _legs(text: str) -> tuple[str, ...]:
    """Split a route after each sentence that says to stop, if moves follow."""
    sentences = _SENTENCE_END.split(text.strip())
    legs = []
    start = 0
    # Counted ahead, so that a long text is not read again for each of its sentences.
    words_left = len(text.split())
    last_move = max((at for at, each in enumerate(sentences) if _MOVES.search(each)), default=-1)
    leg_words = 0
    leg_moves = False
    for end, sentence in enumerate(sentences[:-1], 1):
        count = len(sentence.split())
        words_left -= count
        leg_words += count
        leg_moves = leg_moves or _MOVES.search(sentence) is not None
        stops_here = _STOPS.search(sentence) and not _STOPS.match(sentences[end])
        is_a_leg = leg_moves and leg_words >= _MIN_WORDS_OF_A_LEG
        goes_on = last_move >= end and words_left >= _MIN_WORDS_OF_A_LEG
        if stops_here and is_a_leg and goes_on:
            legs.append(" ".join(sentences[start:end]))
            start = end
            leg_words = 0
            leg_moves = False
    if not legs:
        return ()
    return (*legs, " ".join(sentences[start:]))
