"""Room-to-Room: follow a described route."""

from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.reader import AnnotationReader
from sim_bridge.datasets.records import Examples, Record
from sim_bridge.datasets.selection import Selection


class R2rReader(AnnotationReader):
    """Reads R2R. It sets no limits, as those of the published policies differ."""

    files = AnnotationFiles(
        folders=("R2R", "R2R/annotations", "data", "annotations"),
        stem="R2R_{}",
        command="vln-tta data fetch",
    )
    record_form = "An R2R record has scan, path_id, path, heading and instructions."

    def read(
        self, annotations: Path, connectivity: Path, selection: Selection, tokenizer: str
    ) -> Dataset:
        """Read a file of records in R2R's form."""
        return records.read_dataset(annotations, connectivity, self._examples, self.record_form)

    def reference(self, record: Record) -> Reference:
        """Return the ground truth of one record."""
        return Reference(records.places(record, "path"))

    def _examples(self, record: Record) -> Examples:
        reference = self.reference(record)
        tasks = records.numbered_tasks(record, records.name(record, "path_id"))
        return [(task, reference) for task in tasks]
