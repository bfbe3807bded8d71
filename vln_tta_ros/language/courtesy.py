"""The words between steps, which ask for nothing: greetings, politeness and joining words."""

import pyparsing as pp

from vln_tta_ros.language.address import address_end
from vln_tta_ros.language.elements import IN_THE_FIRST_CLAUSE, Words, maybe, one_of, word_if
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.vocabulary import MOVING_VERBS
from vln_tta_ros.language.words import MARKS

MARK = word_if(MARKS.__contains__)
_COMMA = word_if(",".__eq__)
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
    if you don't mind, will you, would you, could you, can you, ta,
    🙂, 😊, 😀, 😃, 😄, 🙏, 👍, 🤖"""
)
_MANNER = one_of(
    """now, right now, right away, straight away, at once, immediately, asap, as soon as possible,
    as soon as you can, as fast as you can, as quickly as possible, quickly, quick, real quick,
    fast, slowly, carefully, again, once more, one more time, first, next, last, too, as well,
    in that order, in this order, in order, in turn"""
)
_WISHING = one_of(
    "i want, we want, i need, we need, i'd like, we'd like, i would like, we would like"
)
# "I need to go to the lab" asks for a guide, but the speaker's home is not the robot's.
_SPEAKER_LEAVES = one_of("go, get, head, return") + one_of("home, back")
_ASKING = one_of(
    """would you mind, do you mind, could you possibly, can u, could u, would you be able to,
    would you be so kind as to, would you be kind enough to, do you think you could, let's,
    let us, you should, you must, you need to, you have to, you will, you'll, you can, you may,
    you are to, you are going to, you're going to, you will need to, you'll need to, you want to,
    you will want to, you'll want to, go ahead and, time to, it's time to, it is time to, try to,
    try and, be sure to, make sure to, make sure you, just, simply, do me a favor and,
    do me a favour and, be a dear and, i was wondering if you could, hurry up and, come on,
    off you, be so kind and, be so kind as to"""
) | _WISHING + (one_of("you to, for you to") | one_of("to") + ~_SPEAKER_LEAVES)
_JOINING = one_of("and, then, also, finally, lastly, first of all, firstly, secondly, thirdly")
SEQUENCE = ~IN_THE_FIRST_CLAUSE + one_of(
    """after that, afterwards, afterward, followed by, plus, as well as, from there, once there,
    when you get there, when you arrive, once you get there, once you arrive, once you're there,
    when you're there, once you are there, on arrival, last of all, after this, following that,
    +, >"""
)
"""Words that lead from one step to the next."""
REPETITION = one_of(
    """until i say stop, until i tell you to stop, until i stop you, until stopped, forever,
    until you are stopped, until told to stop, repeatedly, continuously, in a loop, on repeat,
    again and again, over and over, over and over again, repeat, keep repeating"""
)
"""Words that ask for the steps to go on until the robot is stopped."""
_COUNTING = one_of("1, 2, 3, 4, 5, 6, 7, 8, 9, second, third") + MARK
_ITEM = word_if(MOVING_VERBS.__contains__) | Words(Request.name_end)
_NEXT_ITEM = _COUNTING + pp.FollowedBy(_ITEM) | one_of("next stop") + MARK

_HEADING = maybe("go to, visit") + one_of(
    "the following, the following places, these places, these rooms, these stops, destination"
)
_ADDRESS = Words(address_end)

CLOSING = _POLITENESS | _MANNER | _ADDRESS
"""What may follow a step in its own clause, and changes nothing."""
_LINKING = one_of("+, >, plus, followed by, via")
CLAUSE_END = pp.FollowedBy(
    MARK | _JOINING | _LINKING | SEQUENCE | CLOSING | REPETITION | pp.StringEnd()
)
"""Matches no words, and only where a clause can end."""
FILLER = pp.Or(
    [
        MARK,
        _GREETING,
        _HESITATION,
        _POLITENESS,
        _MANNER,
        _ASKING,
        _JOINING,
        SEQUENCE,
        _NEXT_ITEM,
        _ADDRESS,
        IN_THE_FIRST_CLAUSE + (one_of("right") + _COMMA | _HEADING + _COMMA),
    ]
)
