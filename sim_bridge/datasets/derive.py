"""What the data sets that are derived from R2R's records have in common."""

import re

from sim_bridge.datasets.records import Record
from sim_bridge.simulator.graph import Graph

DERIVE_COMMAND = "vln-tta data derive"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def last_sentence(text: str) -> str:
    """Return the last sentence that has a word in it, or else the whole text."""
    sentences = [each for each in _SENTENCE_END.split(text.strip()) if re.search(r"\w", each)]
    return sentences[-1] if sentences else text


def variant_of(route: Record, graph: Graph, path: list[str], texts: list[str]) -> Record:
    """Return an R2R record with another path and other instructions.

    Stored token ids are left behind, as they are of the old texts.
    """
    kept = {key: route[key] for key in ("scan", "path_id", "heading")}
    return kept | {"path": path, "distance": graph.length(path), "instructions": texts}
