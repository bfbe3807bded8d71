"""Fitting the nodes' messages to a reader who has a browser, and no shell."""

import re

_COMMAND = r"['`](?:vln-tta|ros2|\./run) [^'`]*['`]"
_AS_A_MEANS = re.compile(rf",? (?:with|by running|using) {_COMMAND}")
_SENTENCE_END = re.compile(r"(?<=[.?!]) +(?=[A-Z'`])")


def sentences(message: str) -> list[str]:
    """Split a message into its sentences."""
    return _SENTENCE_END.split(message)


def without_commands(message: str) -> str:
    """Remove the advice to type a command, which the same message gives in a terminal."""
    kept = sentences(_AS_A_MEANS.sub("", message))
    return " ".join(each for each in kept if not re.search(_COMMAND, each))
