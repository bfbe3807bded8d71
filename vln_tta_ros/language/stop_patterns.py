"""The English of stops. Each pattern reads a request's words and marks, with spaces between.

A pattern that ends with `$` reads what comes before a word such as "stop". One that begins with a
space reads what comes after it.
"""

import re

from vln_tta_ros.language.vocabulary import MOVING_VERBS, TIME_UNITS
from vln_tta_ros.language.words import word_set

_START = r"(?:^|(?<=[,.!?] ))"
_END = r"(?= [,.!?]|$| (?:please|now|thanks|robot)\b)"
_MOVE = "|".join(sorted(MOVING_VERBS))
_MOVING = "going|moving|driving|walking|coming|turning|heading|entering|leaving|rolling"
_UNIT = "|".join(sorted(TIME_UNITS | {"second", "day"}))
_NUMBER = (
    r"\d|half|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirt|fift|twenty|"
    r"forty|another"
)

# The words that may ask for a stop.

_VERB = (
    r"(?:s+t+o+p+)+|s ?t ?o ?p|stpo|sotp|tsop|stp|stahp|halt|wait|stay|remain|pause|hold|"
    rf"stand(?= (?:still|by|down|there|here|where|back|fast|right t?here|in place)\b|{_END})"
)
_CALL = (
    r"freeze|abort|cancel|cease|quit|brakes?|whoa+|woah+|estop|enough|belay|standby|terminate|"
    r"desist|disregard|discontinue"
)
_PHRASE = (
    r"never ?mind|nvm|just kidding|only joking|scratch that|hang on(?! the)|call it off|"
    r"forget (?:it|that|about|the)|changed my mind|(?:keep|be|sit) still|standstill|"
    rf"(?:shut|power) ?(?:down|off)(?! the)|(?<!to )(?:turn|switch) (?:yourself )?off{_END}|"
    rf"no further|go nowhere|slow down|(?:look|watch) out{_END}|knock it off|pull over|"
    r"(?:cut|kill) (?:it|the (?:motors?|power|engines?))|off[- ]limits|out of bounds|forbidden|"
    r"prohibited|not allowed|keep (?:away|out|off|back|clear)|steer clear|back off|wrong way|"
    r"that(?: will|'ll) do|(?:don't|not|never) (?:you )?(?:move|budge)|not another (?:step|inch)|"
    rf"mind stopping{_END}|(?:want|need) you stopped|give up{_END}|"
    r"end (?:the|this|your) (?:patrol|task|errand|mission|trip|run)|"
    r"[🛑✋⛔]"
)
HALT = re.compile(
    rf"(?<![^\W_])(?<!')(?:(?P<verb>{_VERB})|(?P<call>{_CALL})|(?P<phrase>{_PHRASE}))"
    r"(?![^\W_]|')"
)
"""A verb may also end a route. A call cannot, and a phrase has no other meaning at all."""
NO = re.compile(
    rf"{_START}(?:(?:oh|ah|but|actually|please|uh|um) ){{0,3}}"
    r"(?:(?:no+ ){0,9}no+|nope|nah|no thank you|don't|do not|not (?:now|yet|there|that way)|"
    rf"(?:be )?careful(?= !|$)|no more|negative|no way){_END}"
    r"|^\w+ no+(?= !|$)|(?<!or )\bnot(?=(?: [.!])?$)"
)
NEGATED_MOVE = re.compile(
    r"\b(?:don't|not|never|didn't|cannot|can't|won't|mustn't|shouldn't|no need|no longer|no more|"
    r"no circumstances|refrain from|no(?= \w+ing\b))"
    r"(?: , ever(?: ,)?| (?:you|ever|even|dare|to|have|need|want|should|for|try|think|about|"
    r"bother|be|keep|actually|really|supposed)){0,5} "
    rf"(?:{_MOVE}|{_MOVING}|visit|dock|patrol|get|"
    r"do (?:it|that|anything)|take (?:another|me|the))\b"
    rf"|{_START}(?:please )?avoid\b|^(?:\w+ , )?not (?:to )?the\b"
)
AWAY = re.compile(r"\b(?:move|back|get|go|come|drive|step|roll|walk) (?:\w+ )?away\b")
EMPHASIS = re.compile(
    r"\b(?:emergency|full|all|hard|e|please|now|t?here|it|on|right|robot|still)\b"
)

# Signs that such a word means something else.

EVERYDAY_WORDS = word_set("wait stay remain hold stand quit brake brakes pause")
SAID_OF_OTHERS = re.compile(
    r"\b(?:i|we|they|he|she|i'll|we'll|can't|cannot|(?:i|we) (?:will|can|could)|"
    r"(?:to|at|by|near|in) the|tv|night|not) $"
)
BEFORE_ENOUGH = re.compile(r"(?:^(?:\w+ )?|[,.!?] |\b(?:is|that's|thats|had|far|close) )$")
NOT_ASKED = re.compile(
    r"\b(?:(?<!if you )(?:don't|do not)|never|without|(?:did|do|does) (?:you|it)|(?:can|do) i) $"
)
KIND_OF_STOP = re.compile(
    r"(?:\b(?:bus|tram|train|shuttle|taxi|non|(?:to|at|by|find) the|"
    r"(?:the|your) (?:next|first|last|nearest|final))|^next)[ _-]$"
)
IN_A_NOUN_PHRASE = re.compile(r"\b(?:the|an?) (?:[\w-]+ ){0,2}$")
STOP_THING = re.compile(r"[ _-](?:signs?|buttons?|line|light)\b")
PRESSING = re.compile(r"\b(?:hit|press|push)\b")
CORRECTION = re.compile(r" [,.!] (?:this|that|it)(?:'s not| (?:is|was)(?: not|n't))\b")

# Signs that it is a step, or the end of a route.

ORDER = re.compile(
    rf"(?:{_START}|\b(?:and|then|please|just|now|first|(?:can|could|would|will) you|you will|"
    r"you'll|let's|(?:want|need|like) (?:you )?to) )"
    rf"(?:(?:{_MOVE}|goto|visit|patrol|dock|make your way|"
    r"exiting|walking|(?:start|begin|finish|keep) \w+ing)\b"
    r"(?! (?:ahead and|up and|off)\b| \w+ed\b(?<!passed)| is\b)(?<!hurry)(?!(?<=come) on\b)|"
    r"(?:take|make|hang) (?:an?|the|your|two|me|us)\b|(?:keep|stay) (?:left|right|straight|to)\b)"
    r"|(?<!\bi )(?<!\bwe )(?<!\bto )(?<!\byou )(?<!\bwill )(?<!'ll )(?<!\bthey )"
    r"\b(?:go|walk|turn|head|drive|proceed|continue) (?:to|towards?|into|left|right|around|"
    r"straight|forward|through|past|up|down|out)\b"
)
"""An order to move, and not a remark on moving."""
THE_WAY = re.compile(
    r"\b(?:left|right|straight|forward|past|through|up|down|across|along|around|exit|leave|out|"
    r"towards?|between|enter)\b"
)
ONWARD = re.compile(r"\b(?:towards?|into|through|past|stop|wait)\b")
ARRIVED = re.compile(r"^(?:stop|wait)\b|\bthat(?:'s| is) where\b")
LEAD_IN = re.compile(r"(?:^(?:at|on|in|halfway)|\b(?:once|when|after|upon|as soon as))\b")
CLAUSE_BREAK = re.compile(r" [,.!?] ")
JOINED = re.compile(
    r"\b(?:and|then|finally)(?: ,)?"
    r"(?: (?:please|just|immediately|you|you'll|will|should|can|come to a(?: \w+)?))* $"
)
UNTIL_TOLD = re.compile(r"\buntil (?:i (?:say|tell you to)|told to|i) $")
A_PLACE = re.compile(
    r" (?:for me |off |right |just )?(?:by|at|in|inside|near|next to|beside|in front of|on|"
    r"close to|outside|behind|under|between|opposite) "
    r"(?![,.!?]|(?:once|place|position|all|here|there|this|that|your|me|us|any|case|order|time|"
    r"for|until|and|now|please|silence|standby|hold|line|\d+(?= [,.!?]|$)|"
    r"the (?:spot|moment|double|name|count|way|current|same|meantime)|"
    rf"(?:\S+ ){{0,3}}(?:moment|bit|while|a second|{_UNIT})(?<!the second)(?! \w))\b)"
)
A_SIDE = re.compile(r" (?:to the |on the )?(?:left|right(?! (?:t?here|now|where))|straight)\b")
ON_THE_WAY = re.compile(
    r" (?:and (?:wait|stand|stay) )?"
    r"(?:(?:right|just|immediately|directly|about|around|exactly|slightly|once) )?"
    r"(?:there|half ?way|mid ?way|when|once|after|before|as|upon|facing|with|to|left|right|"
    r"straight|inside|outside|in|on|at|by|near|next|across|along|underneath|beneath|above|past|"
    r"where (?:the|it)|a (?:few|couple|step)|for (?!a )|"
    rf"(?:{_NUMBER})\S* (?:steps?|stairs?|feet))\b"
)
A_MOMENT = re.compile(r" (?:for |just )*(?:an?|a few|one(?= sec)) (?:sec|second|minute|min)s?\b")
A_DURATION = re.compile(
    rf" (?:here |there )?(?:for )?(?:about |around )?(?={_NUMBER}|an? (?!few|bit|while|moment))"
    rf"(?:[\w.-]+ ){{0,6}}?(?:[\d.]+-?)?(?:{_UNIT}|(?<=\d)[sh]|(?<=\d )[sh])\b"
)
NEXT_STEP = re.compile(r"(?: and a half|(?: ,)? (?:and|then))\b")
NOTHING_MORE = re.compile(r"(?: and (?:wait|stand|stay))?(?: immediately| here)?(?: [,.]|$)")
SOMEWHERE = re.compile(r" (?!\w+ing\b|and go\b)(?:[\w'-]+ ){1,6}(?:the|of|from) (?!robot)\w")
AT_ALL = re.compile(r"(?: t?here| anywhere| just)*(?: yet| now| [.!]|$)")

# Signs that it is meant now, whatever came before.

ALARM = re.compile(
    r"\b(?:no(?! \w+s\b)|oh|oops|actually|sorry|wrong|too|careful|watch|danger|crash|falling|"
    r"said|someone|somebody|i(?! (?:want|need|would)\b)|i'm)\b"
)
REMARK = re.compile(r"\b(?:is|are|you're|it's|that's|there's)\b")
URGENT = re.compile(r" (?:(?:right )?now|before you (?:hit|crash|fall|break|hurt))\b")
INSISTENT = re.compile(r" (?:!|at once|right (?:away|here|where)|on(?= [,.!]|$)|, please)(?!\w)")
