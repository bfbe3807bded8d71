"""Room-for-Room: two of R2R's routes, one after the other (Jain et al., 2019)."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from sim_bridge.datasets.derive import DERIVE_COMMAND, variant_of
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.r2r import R2rReader
from sim_bridge.datasets.reader import EpisodeLimits
from sim_bridge.datasets.records import Record
from sim_bridge.simulator.graph import Graph

MAX_GAP_M = 3.0


class R4rReader(R2rReader):
    """Reads R4R, and derives it from R2R."""

    files = AnnotationFiles(
        folders=("R4R", "R2R/annotations", "annotations"), stem="R4R_{}", command=DERIVE_COMMAND
    )
    limits = EpisodeLimits(max_tokens=100, max_steps=30)

    def derive(self, routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
        """Join every two routes of which the second starts near the first one's end."""
        path_ids = itertools.count()
        for scan, graph in graphs.items():
            own = [route for route in routes if route["scan"] == scan]
            for first, second in itertools.product(own, repeat=2):
                if graph.distance(first["path"][-1], second["path"][0]) <= MAX_GAP_M:
                    yield _join(first, second, graph, next(path_ids))


def _join(first: Record, second: Record, graph: Graph, path_id: int) -> Record:
    link = graph.route(first["path"][-1], second["path"][0])
    path = first["path"][:-1] + link + second["path"][1:]
    pairs = itertools.product(first["instructions"], second["instructions"])
    texts = [f"{start.strip()} {end.strip()}" for start, end in pairs]
    return variant_of(first, graph, path, texts) | {
        "path_id": path_id,
        "first_path_id": first["path_id"],
        "second_path_id": second["path_id"],
    }
