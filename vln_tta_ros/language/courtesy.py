"""The words between steps, which ask for nothing: greetings, politeness and joining words."""

import pyparsing as pp

from vln_tta_ros.language.elements import IN_THE_FIRST_CLAUSE, Words, maybe, one_of, word_if
from vln_tta_ros.language.lexicon import is_proper_name, parts_of_speech
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.things import is_thing
from vln_tta_ros.language.vocabulary import (
    ABSTRACTIONS,
    CHORE_VERBS,
    EVENTS,
    LIGHT_VERBS,
    MOVING_VERBS,
    SMALL_WORDS,
)
from vln_tta_ros.language.words import MARKS, word_set

_NO_ROBOT_NAMES = (
    SMALL_WORDS | MOVING_VERBS | LIGHT_VERBS | EVENTS | ABSTRACTIONS | CHORE_VERBS | {"goto"}
)
_BEFORE_A_NAME = MARKS | word_set("ok okay please um uh so now hey hi hello alright")
_MAX_WORDS_BEFORE_A_NAME = 3


def _may_be_a_robot(word: str) -> bool:
    if not word.isalpha() or word in _NO_ROBOT_NAMES or is_thing(word):
        return False
    return "NOUN" in parts_of_speech(word) or is_proper_name(word)


def _robot_name_end(request: Request, start: int) -> int:
    """Find the name in "Robbie go to the lab" or in "Pepper, go to the lab"."""
    word = request.word(start)
    if start > _MAX_WORDS_BEFORE_A_NAME or not _BEFORE_A_NAME.issuperset(request.words[:start]):
        return start
    if not word.isascii() or not _may_be_a_robot(word):
        return start
    typed = request.typed(start, min(start + 2, len(request.words)))
    is_called = typed.istitle() and typed.endswith(",") and "NOUN" in parts_of_speech(word)
    return start + 1 if is_called or is_proper_name(word) else start


MARK = word_if(MARKS.__contains__)
_GREETING = one_of(
    """hey, hi, hello, hiya, yo, hey there, hi there, hello there, good morning, good afternoon,
    good evening, morning, thanks, thank you, dear"""
)
_HESITATION = one_of(
    """um, umm, uh, uhh, uhm, er, erm, hmm, hm, hmmm, mm, ah, oh, eh, so, well, ok, okay, alright,
    all right, right then, yes, yeah, sure, great, good, cool, excuse me, sorry, listen, actually,
    like, you know, anyway, good job, well done, perfect"""
)
_POLITENESS = one_of(
    """please, kindly, thanks, thank you, thanks a lot, thank you very much, thank you so much,
    many thanks, thx, cheers, for me, for us, if you please, if you would, if you could, robot,
    if you don't mind, will you, would you, could you, can you, buddy, mate, 🙂, 😊, 🙏, 👍"""
)
_MANNER = one_of(
    """now, right now, right away, straight away, at once, immediately, asap, as soon as possible,
    as soon as you can, as fast as you can, as quickly as possible, quickly, quick, real quick,
    fast, slowly, carefully, again, once more, one more time, first, next, last, too, as well,
    in that order, in this order, in order, in turn"""
)
_ASKING = one_of(
    """would you mind, do you mind, could you possibly, can u, could u, would you be able to,
    would you be so kind as to, would you be kind enough to, do you think you could, let's,
    let us, you should, you must, you need to, you have to, you will, you'll, you can, you may,
    you are to, you are going to, you're going to, you will need to, you'll need to, you want to,
    you will want to, you'll want to, go ahead and, time to, it's time to, it is time to, try to,
    try and, be sure to, make sure to, make sure you, just, simply, do me a favor and,
    do me a favour and, be a dear and, i was wondering if you could, hurry up and, come on,
    off you"""
) | (
    one_of("i want, we want, i need, we need, i'd like, we'd like, i would like, we would like")
    + maybe("you, for you")
    + one_of("to")
)
_JOINING = one_of("and, then, also, finally, lastly, first of all, firstly, secondly, thirdly")
SEQUENCE = ~IN_THE_FIRST_CLAUSE + one_of(
    """after that, afterwards, afterward, followed by, plus, as well as, from there, once there,
    when you get there, when you arrive, once you get there, once you arrive, once you're there,
    when you're there, once you are there, on arrival, last of all, after this, following that"""
)
"""Words that lead from one step to the next."""
REPETITION = one_of(
    """until i say stop, until i tell you to stop, until i stop you, until stopped, forever,
    until you are stopped, until told to stop, repeatedly, continuously, in a loop, on repeat,
    again and again, over and over, over and over again, repeat, keep repeating"""
)
"""Words that ask for the steps to go on until the robot is stopped."""
_COUNTING = one_of("1, 2, 3, 4, 5, 6, 7, 8, 9, second, third") + MARK
_NEXT_ITEM = (
    _COUNTING + pp.FollowedBy(word_if(MOVING_VERBS.__contains__)) | one_of("next stop") + MARK
)

CLOSING = _POLITENESS | _MANNER
"""What may follow a step in its own clause, and changes nothing."""
CLAUSE_END = pp.FollowedBy(MARK | _JOINING | SEQUENCE | CLOSING | REPETITION | pp.StringEnd())
"""Matches no words, and only where a clause can end."""
FILLER = pp.Or(
    [
        MARK,
        _GREETING + pp.Opt(word_if(_may_be_a_robot)),
        _HESITATION,
        _POLITENESS,
        _MANNER,
        _ASKING,
        _JOINING,
        SEQUENCE,
        _NEXT_ITEM,
        Words(_robot_name_end),
    ]
)
