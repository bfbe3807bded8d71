"""R4R, R2R-Last and R2R-Back records from R2R's."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from sim_bridge.datasets.records import Record
from sim_bridge.simulator.graph import Graph

_JOINING_DISTANCE = 3.0
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_RETURN = "Return to the start."


def _r4r(routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
    """Jain et al. 2019: every two routes of which the second starts near the first one's end."""
    numbers = itertools.count()
    for scan, graph in graphs.items():
        own = [route for route in routes if route["scan"] == scan]
        for first, second in itertools.product(own, repeat=2):
            if graph.distance(first["path"][-1], second["path"][0]) <= _JOINING_DISTANCE:
                link = graph.route(first["path"][-1], second["path"][0])
                path = first["path"][:-1] + link + second["path"][1:]
                texts = itertools.product(first["instructions"], second["instructions"])
                yield _variant(
                    first, graph, path, [" ".join(map(str.strip, pair)) for pair in texts]
                ) | {
                    "path_id": next(numbers),
                    "first_path_id": first["path_id"],
                    "second_path_id": second["path_id"],
                }


def _last(routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
    for route in routes:
        texts = list(map(last_sentence, route["instructions"]))
        yield _variant(route, graphs[route["scan"]], route["path"], texts)


def _back(routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
    for route in routes:
        path = route["path"] + route["path"][::-1]  # the turning point twice, once for each stop
        texts = [f"{text.strip().rstrip('.')}. {_RETURN}" for text in route["instructions"]]
        yield _variant(route, graphs[route["scan"]], path, texts) | {"midstop": route["path"][-1]}


def last_sentence(text: str) -> str:
    sentences = [each for each in _SENTENCE_END.split(text.strip()) if re.search(r"\w", each)]
    return sentences[-1] if sentences else text


def _variant(route: Record, graph: Graph, path: list[str], texts: list[str]) -> Record:
    """Stored token ids are left behind, as they are of the old texts."""
    kept = {key: route[key] for key in ("scan", "path_id", "heading")}
    return kept | {"path": path, "distance": graph.length(path), "instructions": texts}


DERIVATIONS: dict[str, Callable[[Sequence[Record], Mapping[str, Graph]], Iterator[Record]]] = {
    "r4r": _r4r,
    "r2r-last": _last,
    "r2r-back": _back,
}
