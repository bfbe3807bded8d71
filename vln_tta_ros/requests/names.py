"""Matching typed words with the names of places, despite case, articles and small slips."""

import re
import unicodedata
from collections.abc import Iterable

from rapidfuzz.distance import OSA

_ARTICLES = frozenset(("the", "teh", "hte", "a", "an", "my", "our", "your"))
_LETTERS_FOR_A_SLIP = 5, 11  # a name this long may have one slip, and then two


def plain_name(text: str) -> str:
    """Return a name in lower case, without accents, punctuation or a leading article."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("'", "").replace("\u2019", ""))
    words = re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c)))
    return " ".join(words[1:] if words[1:] and words[0] in _ARTICLES else words)


def match_name(text: str, names: Iterable[str], real_words: Iterable[str] = ()) -> str:
    """Return the name that the text means, or ''.

    A slip is never in a number or a single letter, as in 'room 12' and 'lab B'. Nor does it make
    one of the `real_words`: 'bathroom' is no slip for 'ballroom'.
    """
    wanted, plain = plain_name(text), {plain_name(name): name for name in names}
    if exact := [plain[key] for key in plain if key.replace(" ", "") == wanted.replace(" ", "")]:
        return plain.get(wanted, exact[0])
    real, slips = set(real_words), {}
    for key, name in plain.items():
        changed = set(wanted.split()) ^ set(key.split())
        own = set(wanted.split()) - set(key.split())
        is_label = any(len(word) < 3 or not word.isalpha() for word in changed)
        most = sum(len(key) >= length for length in _LETTERS_FOR_A_SLIP)
        if not is_label and not own & real and (count := OSA.distance(wanted, key)) <= most:
            slips[name] = count
    best = [name for name, count in slips.items() if count == min(slips.values())]
    return best[0] if len(best) == 1 else ""
