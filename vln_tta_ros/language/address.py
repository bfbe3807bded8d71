"""Hearing the robot being called by a name, as in "Robbie, go to the lab".

An unknown word may be a time or a negation in another language. So a word is taken for the
robot's name only if robots are usually called so, or if a greeting comes just before it.
"""

from vln_tta_ros.language.lexicon import is_proper_name
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.vocabulary import SMALL_WORDS
from vln_tta_ros.language.words import MARKS, word_set

_USUAL_NAMES = word_set(
    """
    ada alexa alfred astro atlas baymax bender buddy c-3po c3po champ computer droid dude eve friend
    hal husky jackal jarvis jeeves k9 marvin mate nao optimus pal pepper r2 r2-d2 r2d2 robbie robby
    robi robo rosie rover scout siri sparky spot tiago wall-e walle
    """
)
_GREETINGS = word_set("hey hi hello hiya yo dear morning afternoon evening thanks")
_ASIDES = MARKS | word_set("ok okay please um uh so now hey hi hello alright good there thank you")
_MAX_WORDS_OF_ASIDES = 4


def address_end(request: Request, start: int) -> int:
    """Find a name for the robot at the beginning or the end of a request."""
    word = request.word(start)
    is_first = _is_an_aside(request.words, 0, start)
    is_last = _is_an_aside(request.words, start + 1, len(request.words))
    if not word or not (is_first or is_last):
        return start
    before = request.word(start - 1)
    if before in _GREETINGS and _may_be_a_name(word):
        return start + 1
    is_usual = word in _USUAL_NAMES or word.endswith("bot")
    is_a_stop_of_a_list = before in ("and", "then")
    return start + 1 if is_usual and not is_a_stop_of_a_list else start


def _is_an_aside(words: list[str], start: int, end: int) -> bool:
    return end - start <= _MAX_WORDS_OF_ASIDES and set(words[start:end]) <= (_ASIDES | _GREETINGS)


def _may_be_a_name(word: str) -> bool:
    is_a_word = word.isalpha() and word.isascii()
    return is_a_word and word not in SMALL_WORDS and word != "goto" and is_proper_name(word)
