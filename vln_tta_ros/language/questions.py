"""Requests that move nothing: questions, namings, corrections and one-word answers."""

import re

from vln_tta_ros.language.clauses import skip_fillers
from vln_tta_ros.language.plan import Intent, Question, Topic
from vln_tta_ros.language.request import Request
from vln_tta_ros.language.steps import goal_step
from vln_tta_ros.language.words import MARKS

_MAX_WORDS_OF_AN_ANSWER = 12
_COURTESY = r"(?:please|now|thanks|thank you|robot|hey|oh|um|uh|well|then|you can|you may|just)"
_YES = (
    r"(?:yes|yeah|yep|yup|y|ok|okay|sure|alright|all right|of course|correct|confirm|confirmed|"
    r"affirmative|absolutely|definitely|do it|do|do that|go ahead|go for it|that's right|"
    r"sounds good|fine)"
)
_RESUME = (
    r"(?:resume|unpause|continue|carry on|go on|keep going|proceed)"
    r"(?: (?:driving|moving|the errand|your errand|the task|your task|where you left off))?"
)
_APPROVE = r"(?:i )?(?:approve|approved)(?: (?:it|that|this|the (?:move|step|goal|route)))?"
_ANSWERS = {
    Intent.APPROVE: re.compile(rf"(?:(?:{_COURTESY}|{_YES}) )*{_APPROVE}(?: {_COURTESY})*"),
    Intent.RESUME: re.compile(
        rf"(?:(?:{_COURTESY}|{_YES}|(?:can|could) you) )*{_RESUME}(?: {_COURTESY})*"
    ),
    Intent.YES: re.compile(rf"(?:{_COURTESY} )*{_YES}(?: (?:{_YES}|{_COURTESY}|go))*"),
}

_CLOSING = r"(?: (?:[,.!?]|please|now|right now|thanks|robot))*"
_SUBJECT = r"(?P<subject>[^\s,.!?]\S*(?: [^\s,.!?]\S*){0,7}?)"
_QUESTION = re.compile(
    r"(?:where|where's|what|what's|who|who's|whose|whom|why|how|how's|which|is|isn't|are|aren't|"
    r"am|was|were|do (?:you|we|i|they)|does|doesn't|did|didn't|have (?:you|we|i)|haven't|has|"
    r"should (?:i|we)|shall|(?:can|could|may|might|will|would) (?:i|we|it|he|she|they|the|a)|"
    r"when (?:is|are|will|did|do|does|can|was|were|would)|tell me|let me know|i wonder|describe|"
    r"explain|list|report|know|remember (?:where|what|how)|(?:status|help)(?=$| [.!?]))(?= |$)"
)
_THAT_IS = r"(?:that|this|it)(?: was| is|'s)"
_WRONG = rf"(?:no [,.!] )?{_THAT_IS} ?(?:not|n't) {_SUBJECT}"
_BARE_WRONG = re.compile(
    rf"(?:no [,.!] )?(?:(?:{_THAT_IS} )?(?:the )?wrong(?: (?:one|place|thing))?|"
    rf"{_THAT_IS} ?(?:not|n't) (?:it|right|correct|the (?:right )?one)){_CLOSING}"
)
_THIS_IS = r"(?: [,.!])*(?: but)? (?:this|here)(?: one)? is(?: it)?"
_HERE = r"this(?: place| spot| room)?"
_STATEMENTS = {
    Topic.CORRECTION: re.compile(_WRONG + _THIS_IS + _CLOSING),
    Topic.WRONG: re.compile(_WRONG + _CLOSING),
    Topic.NAMING: re.compile(
        rf"(?:(?:this|here) is (?=the |my |our |\w+'s )|(?:call|name) {_HERE} |"
        rf"{_HERE} is called |"
        rf"(?:remember|save|mark) {_HERE} as ){_SUBJECT}{_CLOSING}"
    ),
}
_TOPICS = {
    Topic.POSITION: re.compile(
        r"\bwhere (?:are you|am i|are we|you are|we are|r u|are u)\b"
        r"(?! (?:going|head|driving|off))|"
        r"\b(?:what|which) (?:room|place) (?:is this|are|am|you)\b|"
        r"\byour (?:current )?(?:location|position)\b"
    ),
    Topic.NAMES: re.compile(
        r"\b(?:what|which|list)\b.*\b(?:places|names|rooms|locations)\b|\bwhere can you go\b"
    ),
    Topic.SIGHT: re.compile(r"\b(?:you see|you seeing|around you|in front of you|describe)\b"),
}
_WHERE_IS = re.compile(
    r"\b(?:where(?:'s| is| are| can i find)|where(?= the )|is there|have you seen) "
    rf"{_SUBJECT}(?: is| are)?{_CLOSING}$"
)


def answer_in(request: Request) -> Intent | None:
    """Return YES, RESUME or APPROVE if the request says that, and nothing else."""
    is_doubtful = "?" in request.words and "you" not in request.words
    if is_doubtful or len(request.words) > _MAX_WORDS_OF_AN_ANSWER:
        return None
    # "Ok" is an answer by itself, and a filler in "ok Robbie, resume".
    return _answer_from(request, 0) or _answer_from(request, skip_fillers(request))


def _answer_from(request: Request, start: int) -> Intent | None:
    line = " ".join(word for word in request.words[start:] if word not in MARKS)
    return next((intent for intent, pattern in _ANSWERS.items() if pattern.fullmatch(line)), None)


def question_in(request: Request) -> Question | None:
    """Return the question, the naming or the correction that a request is, if it is one."""
    start = skip_fillers(request)
    line = " ".join(request.words[start:])
    if _BARE_WRONG.fullmatch(line):
        return Question(Topic.WRONG)
    for topic, pattern in _STATEMENTS.items():
        found = pattern.fullmatch(line)
        if found:
            return Question(topic, _typed_subject(request, start, found))
    if not _QUESTION.match(line):
        return None
    for topic, pattern in _TOPICS.items():
        if pattern.search(line):
            return Question(topic)
    found = _WHERE_IS.search(line)
    if found is None:
        return Question(Topic.OTHER)
    subject = _typed_subject(request, start, found)
    return Question(Topic.PLACE, subject, goal_step(subject, subject).description)


def _typed_subject(request: Request, start: int, found: re.Match[str]) -> str:
    first = start + found.string.count(" ", 0, found.start("subject"))
    return request.typed(first, first + len(found["subject"].split()))
