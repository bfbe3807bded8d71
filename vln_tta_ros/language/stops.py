"""Hearing a stop or a pause anywhere in a text, before anything else is read.

A word such as "stop" counts, unless the words round it show that it is something else. A doubt
means a stop. The patterns expect the words and marks of a `Request`, with one space between them.
"""

import re
from bisect import bisect_right
from itertools import accumulate

from vln_tta_ros.language.plan import Intent
from vln_tta_ros.language.request import MAX_WORDS, Request
from vln_tta_ros.language.vocabulary import MOVING_VERBS, TIME_UNITS

_NEAR = 60  # characters that are read on each side of a word
_FAR = 500  # characters that are searched for the route that a stop may end
_MAX_WORDS_BEFORE_IT_IN_A_NAME = 8
_MIN_MOVES_OF_A_ROUTE = 2

_END = r"(?= [,.!?]|$| (?:please|now|thanks|robot)\b)"
_START = r"(?:^|(?<=[,.!?] ))"
_MOVE = "|".join(sorted(MOVING_VERBS))
_MOVING = r"going|moving|driving|walking|coming|turning|heading|entering|leaving|rolling"
_HALT = re.compile(
    rf"""(?<![\w'])(?:
    (?P<verb>s+t+o+p+|stpo|sotp|stahp|halt|wait|stay|remain|pause|hold
        |stand(?=\ (?:still|by|down|there|here|where|back|fast|right\ \w*here|in\ place)\b
            |{_END.replace(" ", r"[ ]")}))
    |(?P<call>freeze|abort|cancel|cease|quit|brakes?|whoa+|woah+|estop|enough|belay|standby
        |terminate|desist|🛑|✋|⛔)
    |(?P<phrase>never\ ?mind|nvm|just\ kidding|only\ joking|scratch\ that|hang\ on|call\ it\ off
        |forget\ (?:it|that|about|the)|changed\ my\ mind|(?:keep|be|sit)\ still|standstill
        |(?:shut|power)\ ?(?:down|off)(?!\ the)|turn\ (?:yourself\ )?off(?=$|\ [.!,])
        |switch\ (?:yourself\ )?off(?=$|\ [.!,])|no\ further|go\ nowhere|slow\ down
        |(?:look|watch)\ out(?=$|\ [.!,])|(?:cut|kill)\ (?:it|the\ (?:motors?|power|engines?))
        |knock\ it\ off|off[-\ ]limits|out\ of\ bounds|forbidden|prohibited|not\ allowed
        |keep\ (?:away|out|off|back|clear)|steer\ clear|back\ off|wrong\ way|that\ will\ do
        |that'll\ do|disregard|pull\ over|(?:don't|not|never)\ (?:you\ )?(?:move|budge))
    )(?![\w'])""",
    re.VERBOSE,
)
_SHORT_CALL = re.compile(
    rf"{_START}(?:(?:oh|ah|but|actually|please|uh|um|wait) )*"
    r"(?:(?:no+ )*no+|nope|nah|no thank you|don't|do not|not (?:now|yet|there|that way|anymore)|"
    rf"careful|no more|negative|no way|not){_END}"
)
_NEGATED_MOVE = re.compile(
    r"\b(?:don't|not|never|didn't|cannot|can't|won't|mustn't|shouldn't|no need|no longer|no more|"
    r"no circumstances|refrain from|no(?= \w+ing\b))"
    r"(?: , ever ,| (?:you|ever|even|dare|to|have|need|want|should|for|try|think|about|bother|"
    rf"be|keep|actually|really|supposed))* (?:{_MOVE}|{_MOVING}|visit|dock|patrol|do (?:it|that|anything)|"
    r"take (?:another|me|the)|get)\b"
    rf"|{_START}(?:please )?(?:avoid|not (?:to )?the)\b"
)
_AWAY = re.compile(r"\b(?:move|back|get|go|come|drive|step|roll|walk) (?:\w+ )?away\b")
_ORDER = re.compile(
    r"(?<!\bi )(?<!\bwe )(?<!\bto )(?<!\bthe )(?<!\bwill )"
    rf"\b(?:(?:{_MOVE}|{_MOVING}|exiting|goto|visit|patrol|dock)\b(?! (?:ahead and|up and|on ,|on stop|off)\b)|"
    r"(?:take|make|hang) (?:an?|the|your|two|me|us)\b|(?:keep|stay) (?:left|right|straight|to)\b)|"
    r"\b(?:(?:want|need|like|have|going) (?:you )?to|you will) (?:go|walk|turn|head|drive|move)\b"
)

_AS_A_NOUN = re.compile(
    r"\b(?:bus|tram|train|shuttle|taxi|truck|pit|non|(?:to|at|by|find) the(?: door| \w+ ?-)?|"
    r"(?:the|your|final) (?:next|first|last|nearest|final))[ _-]$|^next $|\bmake a (?=$)(?!)"
)
_BEFORE_A_NOUN = re.compile(r"[ _-](?:signs?|buttons?|line|light|time|area|room|zone)\b(?<!^)")
_NOT_ASKED = re.compile(
    r"\b(?:don't|do not|never|without|(?:did|didn't|do|does) (?:you|it)|(?:how|can|do) (?:do |can )?i) $"
)
_SOFT_AND_NOT_ASKED = re.compile(
    r"\b(?:i|we|they|he|she|i'll|we'll|can't|cannot|(?:i|we) (?:will|can|could)|the|a|an|my|your|"
    r"that's a|good|far|close|big|long|fair|not|kind|night|tv|plant|coat|music) $"
)
_SOFT_WORDS = ("wait", "stay", "remain", "hold", "stand", "enough", "quit", "brake", "pause")
_DURATION = re.compile(
    r" (?:here |there )?(?:for )?(?:[\w.-]+ ){0,6}?"
    rf"(?:[\d.]+-?)?(?:{'|'.join(sorted(TIME_UNITS))}|second|day|(?<=\d)[sh]|(?<=\d )[sh])\b"
)
_A_MOMENT = re.compile(
    r" (?:for |just )*(?:an?|one|a few|a couple(?: of)?) (?:sec|second|minute|min)s?\b"
)
_AN_AMOUNT = re.compile(
    r" (?:here |there )?(?:for )?(?:about |around |another )?"
    r"(?:\d|an? (?!few|bit|while|moment)|half|one|two|three|four|five|six|seven|eight|nine|ten|"
    r"eleven|twelve|thirt|fift|twenty|forty)"
)
_A_PLACE = re.compile(
    r" (?:for me |off |right |just )?(?:by|at|in|inside|near|next to|beside|in front of|on|close to|"
    r"outside|behind|under|between|opposite) "
    r"(?![,.!?]|(?:once|place|position|all|here|there|this|that|your|me|us|any|case|order|time|"
    r"for|until|and|now|please|silence|standby|hold|line|\d+ (?:[,.!?]|$)|"
    r"the (?:spot|moment|double|name|count|way|next|current|same|meantime|very)|"
    r"(?:\S+ ){0,3}(?:moment|bit|while|sec|secs|seconds?|minutes?|hours?|pm|am|o'clock)"
    r"(?! \w))\b)"
)
_A_SIDE = re.compile(r" (?:to the |on the )?(?:left|right(?! (?:t?here|now|where))|straight)\b")
_ALARM = re.compile(
    r"\b(?:no|oh|oops|actually|sorry|wrong|too|careful|watch|danger|hey|crash|hit|i|i'm|said|"
    r"someone|there's|whoa)\b"
)
_URGENT = re.compile(
    r" (?:!|now|right (?:now|away|where)|at once|please|it|that|this|everything|moving|driving|"
    r"going|what|where you|on [,.!]|on$|up [,.!]|up$|still|put|no|stop|wait|(?:, )+(?:stop|wait|please))(?!\w)"
)
_JOINED = re.compile(
    r"\b(?:and|then|finally|you|you'll|to)(?: ,)?"
    r"(?: (?:please|just|immediately|will|should|can|come to a(?: \w+)?|make a))* $"
)
_UNTIL_STOPPED = re.compile(r"\buntil (?:i (?:say|tell you to)|told to|i) $")
_LEAD_IN = re.compile(r"(?:at|once|when|after|as|upon|just|on|in|before|halfway)\b")
_CLAUSE_BREAK = re.compile(r" [,.!?](?: |$)")
_CORRECTION = re.compile(r" [,.!] (?:this|that|it)(?:'s not| (?:is|was)(?: not|n't))\b")


def heard_halt(request: Request) -> Intent | None:
    """Return STOP or PAUSE if the request asks for one. A stop wins over a pause."""
    line = _Line(request)
    heard = None
    for found in _HALT.finditer(line.text):
        if _asks_to_halt(line, found) and not line.is_in_a_name(found):
            if found[0] != "pause":
                return Intent.STOP
            heard = Intent.PAUSE
    if _calls_off(line) or _forbids_a_move(line):
        return Intent.STOP
    return heard


class _Line:
    """A request's words in one line, for patterns to search."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.text = " ".join(request.words)
        self.is_too_long = len(request.words) > MAX_WORDS

    def before(self, found: re.Match[str], reach: int = _NEAR) -> str:
        return self.text[max(0, found.start() - reach) : found.start()]

    def after(self, found: re.Match[str], reach: int = _NEAR) -> str:
        return self.text[found.end() : found.end() + reach]

    def is_in_a_name(self, found: re.Match[str]) -> bool:
        """Return whether the words belong to a stored name that is asked for."""
        if self.is_too_long:
            return False
        request = self.request
        ends = list(accumulate(len(word) + 1 for word in request.words))
        index = bisect_right(ends, found.start())
        for start in range(index, max(-1, index - _MAX_WORDS_BEFORE_IT_IN_A_NAME), -1):
            end = request.name_end(start)
            if end > index and _is_asked_for(request, start, end):
                return True
        return False


def _is_asked_for(request: Request, start: int, end: int) -> bool:
    """Return whether a name is meant as a place. "Stop" and "emergency stop" alone never are."""
    if request.word(start - 1) in ("to", "visit", "find", "patrol", "is") or (
        request.word(start) == "the"
    ):
        return True
    name = " ".join(request.words[start:end])
    rest = _SHORT_CALL.sub("", _HALT.sub("", name))
    rest = re.sub(
        r"\b(?:emergency|full|all|hard|e|please|now|t?here|it|on|right|robot|still)\b", "", rest
    )
    return any(map(str.isalnum, rest))


def _asks_to_halt(line: _Line, found: re.Match[str]) -> bool:
    word = found[0]
    before = line.before(found)
    after = line.after(found)
    if found["phrase"]:
        return True
    if _AS_A_NOUN.search(before) or _NOT_ASKED.search(before):
        return False
    if _BEFORE_A_NOUN.match(after) and re.search(r"\b(?:the|a|an|emergency) $", before):
        return bool(re.search(r"\b(?:hit|press|push)\b", before))
    if word in _SOFT_WORDS and _SOFT_AND_NOT_ASKED.search(before):
        return False
    if found["call"]:
        return True
    if before.endswith("make a ") and after.startswith(" at "):
        return False
    if line.is_too_long:
        return not _A_PLACE.match(after)
    earlier = line.before(found, _FAR)
    if _ORDER.search(earlier):
        return not _ends_a_route(earlier, after)
    return not _is_a_first_step(word, earlier, after)


def _is_a_first_step(word: str, earlier: str, after: str) -> bool:
    """Return whether "stop by the sofa" or "wait two minutes" is meant."""
    if word == "wait" and _AN_AMOUNT.match(after) and _DURATION.match(after):
        moment = _A_MOMENT.match(after)
        return not moment or re.match(r"(?: ,)? (?:and|then)\b", after[moment.end() :]) is not None
    if _ALARM.search(earlier.removeprefix("hey")):
        return False
    if word in ("stay", "remain"):
        return _A_SIDE.match(after) is not None
    return word in ("stop", "wait", "stand") and _A_PLACE.match(after) is not None


def _ends_a_route(earlier: str, after: str) -> bool:
    """Return whether a halt that comes after an order to move is a part of that order."""
    if _UNTIL_STOPPED.search(earlier):
        return True
    clauses = [each for each in _CLAUSE_BREAK.split(earlier.rstrip() + " ") if each.strip()]
    last = clauses[-1].strip()
    if _ALARM.search(last) and not _ORDER.match(last):
        return False
    if _A_PLACE.match(after) or (_AN_AMOUNT.match(after) and not _A_MOMENT.match(after)):
        return True
    if _JOINED.search(earlier):
        return not re.match(r" (?:right )?now\b", after)
    if _URGENT.match(after):
        return False
    if _A_MOMENT.match(after):
        return re.search(r"\b(?:and|then|come|go)\b", after) is not None
    if re.match(r" \w", after):  # "stop halfway down", "wait there"
        return True
    is_a_route = len(_ORDER.findall(earlier)) >= _MIN_MOVES_OF_A_ROUTE
    return bool(_LEAD_IN.match(last) or (is_a_route and _ORDER.search(last)))


def _calls_off(line: _Line) -> bool:
    """Return whether a clause is only a "no", unless that begins "no, this is not the lab"."""
    for found in _SHORT_CALL.finditer(line.text):
        if not _CORRECTION.match(line.after(found)) and not line.is_in_a_name(found):
            return True
    return False


def _forbids_a_move(line: _Line) -> bool:
    """Return whether the text says where not to go, and is no route that has more to say."""
    found = _NEGATED_MOVE.search(line.text) or _AWAY.search(line.text)
    if found is None or line.is_in_a_name(found):
        return False
    if re.match(r"(?:why|how come)\b", line.text):
        return False
    if _ORDER.search(line.before(found, _FAR)):
        # "Go to the lab, but do not go yet" takes the order back.
        return (
            re.match(r"(?: t?here| anywhere| just)*(?: yet| now| [.!]|$)", line.after(found))
            is not None
            and found.re is not _AWAY
        )
    later = line.after(found, _FAR)
    if found.re is _AWAY:
        return not _ORDER.search(later) and not re.search(r"\b(?:towards?|into|through)\b", later)
    later_sentences = later.partition(" . ")[2]
    return len(_ORDER.findall(later_sentences)) < _MIN_MOVES_OF_A_ROUTE
