"""The nouns that name nothing to drive to, as in "go to great lengths" or "find the answer"."""

from vln_tta_ros.language.vocabulary import ABSTRACTIONS
from vln_tta_ros.language.words import word_set

_ENDINGS = ("ness", "ity", "ism", "ship", "hood", "tion", "sion", "ence", "ance", "ment", "logy")
_MIN_STEM_LENGTH = 4
_THINGS_WITH_SUCH_AN_ENDING = word_set(
    """ambulance appliance collection compartment exhibition extension facility illustration
    installation instrument monument ornament pavement pavilion refreshment"""
)
_THOUGHTS = word_set(
    """advice argument aim belief cause choice clue concept detail doubt dream example fact faith
    feeling goal guess hope issue knowledge lesson logic matter memory method mood motive mystery
    need option opinion promise proof result rule sense story style thought topic view wisdom"""
)
_FEELINGS = word_set(
    """anger beauty calm comfort courage despair fear freedom glory grief heart humor humour joy
    justice mercy nerve pain panic pleasure pride shame soul spirit stress temper will worry"""
)
_EVENTS = word_set(
    """accident appointment attack battle beginning birthday break ceremony class concert course
    death dinner ending event finish funeral future history holiday interview lecture lunch
    match meeting moment party past period phase race rescue retreat poll start task test trial
    vacation wedding"""
)
_AMOUNTS = word_set(
    """amount budget cost count degree depth distance half height length loss maximum minimum money
    price profit rate ratio root score size temperature total value volume weight width zero"""
)
_TEXTS = word_set(
    """account address app article command comment content data document folder form heading index
    link list mail note paragraph phrase poem program record report script sentence site software
    source tab text title track update verse version"""
)
_DOINGS = word_set(
    """act action advantage aid attempt behavior behaviour change chance control damage danger deal
    default defense defence duty effect effort energy exercise failure flow force habit health
    fold law lead offensive practice progress public risk role safety sale service shape sight sound
    success support touch turn use victory voice"""
)
_INTANGIBLES = ABSTRACTIONS | _THOUGHTS | _FEELINGS | _EVENTS | _AMOUNTS | _TEXTS | _DOINGS
_INTANGIBLES -= {"battery"}  # as a goal it is the thing, and never its charge


def is_intangible(noun: str) -> bool:
    """Return whether a singular noun is listed as abstract, or ends as abstract nouns do."""
    if noun in _INTANGIBLES:
        return True
    if noun in _THINGS_WITH_SUCH_AN_ENDING:
        return False
    return any(noun[_MIN_STEM_LENGTH:].endswith(ending) for ending in _ENDINGS)
