"""Write `vln_tta_ros/language/intangibles.py` from WordNet 3.0, as in Debian's `wordnet-base`.

Usage: python test/language/make_intangibles.py /usr/share/wordnet
"""

import sys
import textwrap
from collections import Counter
from pathlib import Path

TARGET = Path(__file__).parents[2] / "vln_tta_ros" / "language" / "intangibles.py"
LANDMARK_FILES = {"05", "06", "15", "17", "18", "20"}
"""WordNet's files of animals, artifacts, locations, natural objects, people and plants."""
USUAL_SENSES = 3
MIN_COUNT = 2
LICENCE_LINES = 29
HEAD = '''"""The common nouns that name no landmark in any of their three most usual senses.

`test/language/make_intangibles.py` writes this file from WordNet 3.0, whose licence follows.
"""

{licence}

from vln_tta_ros.language.words import word_set

INTANGIBLES = word_set(
    """
{words}
    """
)
'''


def rows(path: Path) -> list[list[str]]:
    """Return the fields of each line of a WordNet file, without its licence."""
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def intangibles(folder: Path) -> list[str]:
    """Return the nouns that WordNet's corpus has twice or more, and that name no landmark."""
    files = {row[0]: row[1] for row in rows(folder / "data.noun")}
    counts: Counter[str] = Counter()
    for key, _, count in rows(folder / "cntlist.rev"):
        word, _, sense = key.partition("%")
        counts[word] += int(count) if sense.startswith("1") else 0
    words = []
    for word, _, sense_count, *rest in rows(folder / "index.noun"):
        senses = rest[-int(sense_count) :][:USUAL_SENSES]
        is_common = word.isalpha() and len(word) > 2 and counts[word] >= MIN_COUNT
        if is_common and LANDMARK_FILES.isdisjoint(files[sense] for sense in senses):
            words.append(word)
    return words


def wrapped(text: str, indent: str) -> str:
    """Return running text in indented lines."""
    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent)


def main(folder: Path) -> None:
    """Write the module."""
    lines = (folder / "index.noun").read_text().splitlines()[:LICENCE_LINES]
    licence = " ".join(word for line in lines for word in line.split()[1:])
    words = " ".join(intangibles(folder))
    TARGET.write_text(HEAD.format(licence=wrapped(licence, "# "), words=wrapped(words, "    ")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
