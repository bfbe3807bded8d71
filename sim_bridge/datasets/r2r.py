"""Room-to-Room, and the sets in its form: R4R, R2R-Last and R2R-Back."""

from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.records import Examples, Record

_FORM = "An R2R record has scan, path_id, path, heading and instructions."


def read_r2r(annotations: Path, connectivity: Path) -> Dataset:
    return records.read_dataset(annotations, connectivity, _examples, _FORM)


def read_r2r_back(annotations: Path, connectivity: Path) -> Dataset:
    def examples(record: Record) -> Examples:
        path = records.places(record, "path")
        return _examples(record, records.name(record, "midstop") if len(path) > 1 else "")

    form = f"{_FORM} R2R-Back adds midstop, the turning point."
    return records.read_dataset(annotations, connectivity, examples, form)


def _examples(record: Record, turning_point: str = "") -> Examples:
    reference = Reference(records.places(record, "path"), turning_point=turning_point)
    tasks = records.numbered_tasks(record, records.name(record, "path_id"))
    return ((task, reference) for task in tasks)
