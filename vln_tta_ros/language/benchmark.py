"""How a benchmark's instruction is classified, and which of its words are searched for.

The published figures depend on these patterns, so do not change them. They never refuse a text,
and they play no part in deciding whether a robot moves.
"""

import re
import unicodedata

from vln_tta_ros.language.plan import Description
from vln_tta_ros.language.words import word_set

_MAX_CHARACTERS = 2000
_MAX_WORDS_OF_A_SHORT_REQUEST = 10
_MIN_MOVES_OF_A_ROUTE = 3

_POLITE = (
    r"(?:hey|hi|hello|ok|okay|so|well|now|then|next|first|just|please|pls|kindly|robot|alright|"
    r"good (?:morning|afternoon|evening)|excuse me|sorry|quickly|slowly|carefully|and|also|"
    r"(?:can|could|would|will) you(?: mind)?|(?:i|we)(?: would|'d) like (?:you )?to|"
    r"(?:i|we) (?:want|need) (?:you )?to|let's|let us|you (?:should|must|need to|have to|will|can)|"
    r"go ahead and|you'll|you are going to|you're going to|time to|try to)"
)
_OPENING = re.compile(rf"^(?:{_POLITE}\b[\s,!.:]*)+")
_CLOSING = re.compile(
    r"(?:[\s,]+(?:please|pls|now|right now|thanks|thank you|robot|for me|again|asap|quickly))+$"
)
_DRIVE = (
    r"go|goto|walk|drive|move|head|proceed|travel|navigate|come|return|roll|run|hurry|get|"
    r"make your way|take (?:me|us|yourself)|bring (?:me|us)|lead (?:me|us)|guide (?:me|us)|"
    r"escort (?:me|us)|show (?:me|us) the way|meet (?:me|us)|back"
)
_MOVE = re.compile(
    rf"^(?:{_DRIVE}|turn|veer|bear|exit|leave|enter|pass|cross|follow|continue|keep|climb|ascend|"
    r"descend|step|approach|reach|visit|find|locate|look for|search|face|rotate|spin|pivot|"
    r"circle|advance|take|make|hang|swing|curve|angle|steer|park|dock|start|begin|walking|going|"
    r"heading|moving|turning|facing|exiting|leaving|straight|forward|traverse|stroll|wander|"
    r"depart|venture|walked|stepping|use|work your way|weave|round|u-turn|loop|stop|wait|stand)\b"
)
_CHORE = re.compile(
    r"^(?:bring|fetch|clean|open|close|shut|pick|dust|wipe|check|water|empty|put|remove|polish|"
    r"fold|hang|wash|fluff|straighten|adjust|grab|retrieve|deliver|carry|switch|tidy|push|pull|"
    r"replace|change|refill|fill|unplug|plug|inspect|examine|look|place|set|sit|touch|rinse|scrub|"
    r"sweep|mop|vacuum|collect|lift|raise|lower|light|flush|lock|unlock|arrange|rearrange|see if|"
    r"give|hand|throw|tuck|flip|fix|repair|shake|drain|stack|press|ensure|test|pour|dry|slide|"
    r"unfold|untie|draw|tighten|center|read|count|organize|spray|trim|smooth|toss|dump|shine|"
    r"apply|crack|tack|restock|double[- ]check|"
    r"clear|take|tell me|turn (?:on|off)|(?:move|get|make|turn) (?:the|me|all)(?! way))\b"
)
_PLACE_WORD = re.compile(
    r"\b(?:\w*rooms?|kitchen(?:ette)?|hall(?:way)?s?|corridor|office|lounge|closet|lobby|garage|"
    r"porch|patio|balcony|terrace|deck|stair\w*|steps|door\w*|entr\w+|exit|foyer|study|library|gym|"
    r"spa|bar|pantry|laundry|toilet|lab|reception|cafeteria|canteen|workshop|warehouse|aisle|ward|"
    r"elevator|lift|window|table|desk|sofa|couch|bed|sink|chair|level|floor|area|fridge|wall|"
    r"left|right|upstairs|downstairs|outside|pool|counter|shelf|shelves|cabinet|mirror|"
    r"fireplace|picture|painting|plant|lamp|rug|towel|pillow|shower|tub|tv|television)\b"
)
_DESTINATION = re.compile(
    rf"^(?:(?:{_DRIVE})(?: (?:back|over|on|along))? (?:to|into|towards?)|goto|"
    rf"(?:(?:{_DRIVE})(?: (?:for|at|in))?|to|visit|find|locate|enter|approach|reach|look for|"
    r"(?:go and |go )?(?:stop|wait|stand|park) (?:by|at|in|near|next to|beside))"
    rf"(?= the | (?:\w+ )?{_PLACE_WORD.pattern}))\s+(.+)"
)
_ROUTE = re.compile(
    r"\b(?:(?:turn|veer|bear|go|head|move|walk|continue|keep|stay|proceed|turning)(?: \w+){0,2} "
    r"(?:left|right|around|straight|forward|ahead)\b(?! (?:of|side|hand|most))|"
    r"(?:take|make|hang) (?:an? |the |another |your )?(?:\w+ )?(?:left|right|u-turn)\b"
    r"(?= (?:and|into|at|to|through|turn|then|in|down|after|past|towards?)|[.,]|$)|"
    r"(?:walk|go|head|move|continue|proceed|travel|drive|walking|going)(?: \w+)? "
    r"(?:past|passed|through|thru|across|along|around|between|out|down|up(?! to))\b|"
    r"(?:^|[.,] |and |then )(?:exit|leave|pass|cross|follow|climb|descend|continue)\b|"
    r"(?<=[\s.,])(?:stop|wait|stopping)\b|(?:[.,] |and |then )stand\b)"
)
_AND_STOP = re.compile(
    r"[\s,.]+(?:and |then )*(?:stop|wait|stay)(?: there| for me| for me there)?$"
)
_ENDS_A_ROUTE = re.compile(r"\b(?:stop|wait|stopping|stand)\b")
_TURN = re.compile(r"\b(?:turn|veer|take a|make a|go) (?:left|right|around|straight)\b")
_FUNCTION_WORDS = word_set(
    """
    in on at from with inside after once when as while before behind near by to through down up
    out past between under starting standing without upon across the a an my our your of and or
    that which is are it s there me us go for next nearest closest room area place then stop wait
    """
)


def is_goal(text: str) -> bool:
    """Return whether an instruction names only where to go, and not the way there."""
    core = _core(text)
    if len(core.split()) <= _MAX_WORDS_OF_A_SHORT_REQUEST:
        core = _AND_STOP.sub("", core)
    clauses = _clauses(core)
    if any(map(_CHORE.match, clauses[-2:])) and not _ENDS_A_ROUTE.search(core):
        return not any(_TURN.search(clause) for clause in clauses[1:])
    moves = sum(_MOVE.match(clause) is not None for clause in clauses)
    return moves < _MIN_MOVES_OF_A_ROUTE and _ROUTE.search(core) is None


def whole_description(text: str) -> Description:
    """Return a description that keeps all of an instruction, chores included."""
    core = _core(text)
    found = _DESTINATION.match(core)
    phrase = found[1] if found else core
    return Description(text, phrase, key_words_in(phrase))


def key_words_in(phrase: str) -> tuple[str, ...]:
    """Return the words of a lower-case phrase that say something about its place."""
    words = dict.fromkeys(re.findall(r"[^\W\d_]+", phrase))
    return tuple(word for word in words if word not in _FUNCTION_WORDS)


def _core(text: str) -> str:
    """Return an instruction without its greeting, its politeness and the signs round it."""
    plain = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).replace("\u2019", "'")
    plain = " ".join(plain.lower().split())
    plain = re.sub(r"^[\W_]+", "", plain).rstrip(" .!?,;:\"')*")
    return _CLOSING.sub("", _OPENING.sub("", plain))


def _clauses(core: str) -> list[str]:
    pieces = re.split(r"[.,;:!]+ ?| and | then ", core)
    return [_OPENING.sub("", piece.strip()) for piece in pieces]
