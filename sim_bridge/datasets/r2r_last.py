"""R2R-Last: R2R's routes, with only the last sentence of each instruction."""

from collections.abc import Iterator, Mapping, Sequence

from sim_bridge.datasets.derive import DERIVE_COMMAND, last_sentence, variant_of
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.r2r import R2rReader
from sim_bridge.datasets.reader import EpisodeLimits
from sim_bridge.datasets.records import Record
from sim_bridge.simulator.graph import Graph


class R2rLastReader(R2rReader):
    """Reads R2R-Last, and derives it from R2R."""

    files = AnnotationFiles(
        folders=("R2R-Last", "R2R/annotations/LastSent"), stem="R2R_{}", command=DERIVE_COMMAND
    )
    limits = EpisodeLimits(max_tokens=60, max_steps=15)

    def derive(self, routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
        """Cut each instruction down to its last sentence."""
        for route in routes:
            texts = [last_sentence(text) for text in route["instructions"]]
            yield variant_of(route, graphs[route["scan"]], route["path"], texts)
