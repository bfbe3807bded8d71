"""R2R-Back: follow one of R2R's routes, and return to the start."""

from collections.abc import Iterator, Mapping, Sequence

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Reference
from sim_bridge.datasets.derive import DERIVE_COMMAND, variant_of
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.r2r import R2rReader
from sim_bridge.datasets.reader import EpisodeLimits
from sim_bridge.datasets.records import Record
from sim_bridge.simulator.graph import Graph

_RETURN = "Return to the start."


class R2rBackReader(R2rReader):
    """Reads R2R-Back, and derives it from R2R."""

    files = AnnotationFiles(
        folders=("R2R-Back", "R2R/annotations/ReturnBack"), stem="R2R_{}", command=DERIVE_COMMAND
    )
    limits = EpisodeLimits(max_tokens=60, max_steps=30)
    record_form = f"{R2rReader.record_form} R2R-Back adds midstop, the turning point."

    def reference(self, record: Record) -> Reference:
        """Return the path with its turning point. A test split has only the start."""
        path = records.places(record, "path")
        turning_point = records.name(record, "midstop") if len(path) > 1 else ""
        return Reference(path, turning_point=turning_point)

    def derive(self, routes: Sequence[Record], graphs: Mapping[str, Graph]) -> Iterator[Record]:
        """Add the way back to each route, and a sentence that asks for it."""
        for route in routes:
            # The turning point comes twice, once for each stop.
            path = route["path"] + route["path"][::-1]
            texts = [f"{text.strip().rstrip('.')}. {_RETURN}" for text in route["instructions"]]
            record = variant_of(route, graphs[route["scan"]], path, texts)
            yield record | {"midstop": route["path"][-1]}
