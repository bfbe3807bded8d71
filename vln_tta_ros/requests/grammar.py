"""The English that requests are sorted by. Each pattern expects text in lower case."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_POLITE = (
    r"(?:hey|hi|hello|ok|okay|so|well|now|then|next|first|just|please|pls|kindly|robot|alright|"
    r"good (?:morning|afternoon|evening)|excuse me|sorry|quickly|slowly|carefully|and|also|"
    r"(?:can|could|would|will) you(?: mind)?|(?:i|we)(?: would|'d) like (?:you )?to|"
    r"(?:i|we) (?:want|need) (?:you )?to|let's|let us|you (?:should|must|need to|have to|will|can)|"
    r"go ahead and|you'll|you are going to|you're going to|time to|try to)"
)
OPENING = re.compile(rf"^(?:{_POLITE}\b[\s,!.:]*)+")
CLOSING = re.compile(
    r"(?:[\s,]+(?:please|pls|now|right now|thanks|thank you|robot|for me|again|asap|quickly))+$"
)

_HALT = (
    r"(?:stop+|halt|freeze|wait|hold|stay|stand(?! up the)|remain|pause|cancel|abort|quit|"
    r"cease|brake)"
)
STOP = re.compile(
    rf"^(?:(?:no|oh|whoa|emergency|full|all|i said|just)[\s,!]+)*{_HALT}\b"
    r"|^(?:hang on|never ?mind|forget (?:it|that|about)|enough|that's enough|that is enough|whoa|"
    r"e-?stop|keep still|be still|sit still|come to a (?:stop|halt)|shut ?(?:down|off)$|"
    r"power (?:down|off)|turn (?:yourself )?off$|go no further|go nowhere|no further|not yet|"
    r"scratch that|belay|call it off|slow down|look out$|watch out$|careful$|no+$)"
)
STOP_SOMEWHERE = re.compile(
    r"^(?:stop|wait|stand|stay|halt|pause|remain)\b(?: \w+(?<!ing))?? (?:by|at|in|inside|"
    r"on|near|next to|"
    r"beside|between|behind|before|after|outside|under|underneath|when|once|facing|halfway|"
    r"across|opposite|close to|just|to the)\b"
    r"(?! (?:once|place|position|all|here|there|this|that|your|me|us|a (?:moment|minute|sec\w*|"
    r"while|bit)|the (?:spot|moment|double)|i|we|now|standby|hold|guard|silence|peace|"
    r"line|touch|order|case|time)\b)(?= \w)"
)
"""'Stop by the sofa' names a place, and 'stop at once' does not."""
NEGATION = re.compile(
    r"^(?:(?:no|but|actually|whatever you do|you|i|we|i'd|said|think|do|really|should|must|shall|"
    r"can|will|would|may|had|better|rather|prefer|are|am|is|there|there's|it's|it|under)\b[\s,]*)*"
    r"(?:do ?not|don'?t|dont|never|not|no need|no longer|no more|cannot|can't|won't|mustn't|"
    r"shouldn't|avoid|refrain|keep (?:away|out|off)|steer clear|no (?:circumstances|going|"
    r"moving))\b"
)
FORBIDDEN = re.compile(r"\b(?:off[- ]limits|forbidden|prohibited|not allowed|out of bounds)\b")
QUESTION = re.compile(
    r"^(?:where|wheres|what|whats|who|whose|whom|why|how|which|is|isn't|are|aren't|am|was|were|"
    r"do (?:you|we|i|they)|does|doesn't|did|didn't|have (?:you|we|i)|haven't|has|should|shall|"
    r"(?:can|could|may|might|will|would) (?:i|we|it|he|she|they|the|a)|"
    r"when (?:is|are|will|did|do|does|can|was|were|would)|tell me|let me know|i wonder|describe|"
    r"explain|list|report|know|remember (?:where|what|how)|see|hear|status|help$)\b"
)

_DRIVE = (
    r"go|goto|walk|drive|move|head|proceed|travel|navigate|come|return|roll|run|hurry|get|"
    r"make your way|take (?:me|us|yourself)|bring (?:me|us)|lead (?:me|us)|guide (?:me|us)|"
    r"escort (?:me|us)|show (?:me|us) the way|meet (?:me|us)|back"
)
MOVE = re.compile(
    rf"^(?:{_DRIVE}|turn|veer|bear|exit|leave|enter|pass|cross|follow|continue|keep|climb|ascend|"
    r"descend|step|approach|reach|visit|find|locate|look for|search|face|rotate|spin|pivot|"
    r"circle|advance|take|make|hang|swing|curve|angle|steer|park|dock|start|begin|walking|going|"
    r"heading|moving|turning|facing|exiting|leaving|straight|forward|traverse|stroll|wander|"
    r"depart|venture|walked|stepping|use|work your way|weave|round|u-turn|loop|stop|wait|stand)\b"
)
CHORE = re.compile(
    r"^(?:bring|fetch|clean|open|close|shut|pick|dust|wipe|check|water|empty|put|remove|polish|"
    r"fold|hang|wash|fluff|straighten|adjust|grab|retrieve|deliver|carry|switch|tidy|push|pull|"
    r"replace|change|refill|fill|unplug|plug|inspect|examine|look|place|set|sit|touch|rinse|scrub|"
    r"sweep|mop|vacuum|collect|lift|raise|lower|light|flush|lock|unlock|arrange|rearrange|see if|"
    r"give|hand|throw|tuck|flip|fix|repair|shake|drain|stack|press|ensure|test|pour|dry|slide|"
    r"unfold|untie|draw|tighten|center|read|count|organize|spray|trim|smooth|toss|dump|shine|"
    r"apply|crack|tack|restock|double[- ]check|"
    r"clear|take|tell me|turn (?:on|off)|(?:move|get|make|turn) (?:the|me|all)(?! way))\b"
)
"""Verbs of requests such as REVERIE's, which name where to go by what is to be done there."""
IDIOM = re.compile(
    r"^(?:go (?:figure|away|to (?:sleep|hell|bed)|on$|ahead$|team|for it|easy)|come on$|"
    r"take (?:care|it easy|a (?:break|rest|nap|seat|photo|picture|note|breath)|your time)|"
    r"get (?:well|lost|some|ready|real|a life)|keep (?:up|it up|calm|quiet|cool|in touch|me)|"
    r"make (?:no|a (?:note|joke|wish|sound|noise)|some noise|yourself|up|me)|leave (?:me|it)|"
    r"turn (?:up|down|on|off) (?:the |your )?(?:volume|music|sound|speaker)|give (?:me a|up)|"
    r"run (?:a |the )?(?:diagnostic|self|test|update)|follow (?:up|me)|back (?:soon|in|later)|"
    r"(?:check|read|set|change|test|open|close|start|switch|lower|raise|find|use|turn off|turn on) "
    r"(?:your|out|me|up|a|an|my (?:e-?mail|calendar|messages)))"
)
PLACE_WORD = re.compile(
    r"\b(?:\w*rooms?|kitchen(?:ette)?|hall(?:way)?s?|corridor|office|lounge|closet|lobby|garage|"
    r"porch|patio|balcony|terrace|deck|stair\w*|steps|door\w*|entr\w+|exit|foyer|study|library|gym|"
    r"spa|bar|pantry|laundry|toilet|lab|reception|cafeteria|canteen|workshop|warehouse|aisle|ward|"
    r"elevator|lift|window|table|desk|sofa|couch|bed|sink|chair|level|floor|area|fridge|wall|"
    r"left|right|upstairs|downstairs|outside|pool|counter|shelf|shelves|cabinet|mirror|"
    r"fireplace|picture|painting|plant|lamp|rug|towel|pillow|shower|tub|tv|television)\b"
)
DESTINATION = re.compile(
    rf"^(?:(?:{_DRIVE})(?: (?:back|over|on|along))? (?:to|into|towards?)|goto|"
    rf"(?:(?:{_DRIVE})(?: (?:for|at|in))?|to|visit|find|locate|enter|approach|reach|look for|"
    r"(?:go and |go )?(?:stop|wait|stand|park) (?:by|at|in|near|next to|beside))"
    rf"(?= the | (?:\w+ )?{PLACE_WORD.pattern}))\s+(.+)"
)
NAMED_DESTINATION = re.compile(
    rf"^(?:(?:{_DRIVE})(?: (?:back|over|on|along))?(?: (?:to|into|towards?|for|at|in))?|to|visit|"
    r"find|enter|(?:go and |go )?(?:stop|wait|stand|park) (?:by|at|in|near|next to|beside))\s+(.+)"
)
"""Looser, as what follows must then be a known name."""
COPULA = re.compile(
    r"^(?:(?!\b(?:that|which|where|there|when|until|once|you|who)\b).)*?\b(?:is|are|was|were)\b"
)
"""The verb of a statement, and not of a clause that describes a place."""
SUPPOSITION = re.compile(
    r"^(?:imagine|suppose|pretend|say|repeat|translate|write)\b|\b(?:we|he|she|they|said)\b"
)
STATEMENT = re.compile(
    r"^(?:i|i'm|i've|i'll|i'd|we|we're|we've|we'll|he|she|they|he's|she's|they're|it|it's|that|"
    r"that's|my|our|his|her|their|someone|somebody|nobody|everyone|yesterday|tomorrow|tonight|"
    r"later|maybe|perhaps|if|thanks|thank|nice|great|good|well done|you (?:went|did|were|"
    r"have been))\b"
)
LATER = re.compile(
    r"\b(?:tomorrow|tonight|later|next week|in an hour|o'clock|when i (?:say|tell))\b"
)
RETRACTED = re.compile(
    r"\b(?:(?:no|actually|wait)[\s,]+(?:wait|don'?t|do not|stop|stay|cancel)|never ?mind|"
    r"just kidding|scratch that|cancel that|forget it|not)[\s.!]*$"
)

ROUTE = re.compile(
    r"\b(?:(?:turn|veer|bear|go|head|move|walk|continue|keep|stay|proceed|turning)(?: \w+){0,2} "
    r"(?:left|right|around|straight|forward|ahead)\b(?! (?:of|side|hand|most))|"
    r"(?:take|make|hang) (?:an? |the |another |your )?(?:\w+ )?(?:left|right|u-turn)\b"
    r"(?= (?:and|into|at|to|through|turn|then|in|down|after|past|towards?)|[.,]|$)|"
    r"(?:walk|go|head|move|continue|proceed|travel|drive|walking|going)(?: \w+)? "
    r"(?:past|passed|through|thru|across|along|around|between|out|down|up(?! to))\b|"
    r"(?:^|[.,] |and |then )(?:exit|leave|pass|cross|follow|climb|descend|continue)\b|"
    r"(?<=[\s.,])(?:stop|wait|stopping)\b|(?:[.,] |and |then )stand\b)"
)
"""Words that describe the way, and not only its end."""
AND_STOP = re.compile(r"[\s,.]+(?:and |then )*(?:stop|wait|stay)(?: there| for me| for me there)?$")
ENDS_A_ROUTE = re.compile(r"\b(?:stop|wait|stopping|stand)\b")
IMPERATIVE = re.compile(
    r"^(?!(?:in|on|at|by|of|to|for|from|with|about|but|not|all|only|even|like|love|hate|"
    r"adore|enjoy|"
    r"forget|ignore|skip|imagine|define|spell|say|repeat|remember|translate|name|call|"
    r"rename|delete|"
    r"consider|mind|pardon|blame|miss|sing|write|think|talk|ask|\w+ed|\w+ing|\w*[^s]s)\b)"
    r"[a-z-]+ (?:the|all|off|out|up|down|me|to the|apart|any|that|my|some|under) "
)
"""An order with a verb that is not listed here, as in 'disinfect the sink in the washroom'."""
NEED = re.compile(
    r"\bneeds? (?:to be |to )?\w+(?:ed|ing|en)\b|\bneeds (?:a|to)\b|"
    r"^i(?: would|'d)? (?:need|want|like|require|desire) (?:the|all|my|to have)\b"
    r"(?! .*\b(?:is|was|not)\b)|\b(?:please|(?:want|like) you to|need you to|can you|"
    r"could you) \w+ \w"
)
THEN = re.compile(
    r"[,.;]?\s+(?:and then|then|and after that|after that|afterwards|and finally|finally),?\s+|"
    r"[,.;]?\s+and\s+(?=(?:go|come|return|drive|head) |dock\b)"
)

BACK = re.compile(
    r"^(?:(?:go|come|drive|head|get) back|return)(?: to where you (?:were|came from|started))?$"
)
HOME = re.compile(r"^(?:(?:go|come|drive|head|get|return)(?: back)? )?home$")
DOCK = re.compile(
    r"^(?:(?:go (?:and )?)?(?:dock|(?:re)?charge)(?: yourself)?|(?:go|return|drive|"
    r"head)(?: back)? to "
    r"(?:the |your )?(?:dock|charger|(?:docking|charging) (?:station|dock)))$"
)
WRONG = re.compile(r"^(?:no[\s,.!]+)?(?:that|this|it)(?: was| is|'s) ?(?:not|n't) ([^,;.!]+)(.*)$")
THIS_IS = re.compile(r"^[\s,;.!-]*(?:but )?(?:this|here) (?:one )?is(?: it)?[\s.!]*$")
NAMING = re.compile(
    r"^(?:(?:this|here) is (?=the |my |our )|(?:call|name) this(?: place| spot| room)? |"
    r"(?:remember|save) this(?: place| spot| room)? as )((?:[\w'-]+ ?){1,4})$"
)
WHERE_AM_I = re.compile(
    r"\bwhere (?:are you|am i|are we|you are|r u)\b|(?:what|which) room|your (?:location|position)"
)
WHAT_IS_SEEN = re.compile(r"\b(?:you see|around you|describe)\b")
WHAT_IS_KNOWN = re.compile(r"\b(?:what|which|list)\b.*\b(?:places|names|rooms)\b")
WHERE_IS = re.compile(
    r"\b(?:where(?:'s|s| is| are| can i find)?|is there|have you seen) (.+?)(?: is| are)?$"
)
PREPOSITIONS = _words(
    "in on at from with inside after once when as while before behind near by to through down "
    "up out past between under starting standing without upon across"
)
BEFORE_NO_ORDER = _words(
    "the a an to i we you they he she it is are was were not never don't can will would often "
    "always usually should could might my your our his her their of"
)
FUNCTION_WORDS = PREPOSITIONS | _words(
    "the a an my our your of and or that which is are it s there me us go for next nearest "
    "closest room area place then stop wait"
)
DIRECTION = re.compile(r"\b(?:left|right|straight|forwards?|backwards?|around)\b")
TURN = re.compile(r"\b(?:turn|veer|take a|make a|go) (?:left|right|around|straight)\b")
BARE_PLACE = re.compile(
    rf"(?!left|right|exit|outside)(?:(?:to )?the (?:\w+ )?|\w+ (?=room))?{PLACE_WORD.pattern}"
    r"(?: (?:with|near|nearest|closest to|next to|by|beside|in|on|opposite|under) (?:the|a|an) "
    r"(?:\w+ ){0,2}\w+(?<!ed)(?<!ks))?"
)
"""A request without a verb, such as 'kitchen' or 'the sofa nearest the stairs'."""
