"""REVERIE: find the object that is asked for, and end where it is visible."""

from dataclasses import replace
from pathlib import Path

from sim_bridge.datasets import layout, records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.reader import AnnotationReader
from sim_bridge.datasets.records import Examples, Record
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.objects import Boxes
from vln_tta_ros.core.errors import InputError

_FORM = "A REVERIE record has scan, path, heading, instructions, and path_id and objId, or id."


class ReverieReader(AnnotationReader):
    """Reads REVERIE. It sets no limits, as those of the published policies differ."""

    files = layout.AnnotationFiles(
        folders=("REVERIE", "REVERIE/annotations", "annotations"),
        stem="REVERIE_{}",
        command="vln-tta data fetch",
    )
    has_objects = True

    def read(
        self, annotations: Path, connectivity: Path, selection: Selection, tokenizer: str
    ) -> Dataset:
        """Read a split, and find the places from which each target is visible."""
        dataset = records.read_dataset(annotations, connectivity, _examples, _FORM)
        if not dataset.references:  # a test split names no targets
            return dataset
        return _locate_targets(dataset, load_boxes(selection, dataset))


def load_boxes(selection: Selection, dataset: Dataset) -> Boxes:
    """Return the boxes of the objects in a data set's buildings, which are read only once."""
    return dataset.boxes or Boxes(selection.find("boxes", layout.boxes_path), dataset.graphs)


def _locate_targets(dataset: Dataset, boxes: Boxes) -> Dataset:
    references = {}
    for task in dataset.tasks:
        reference = dataset.references[task.id]
        places = boxes.places_showing(task.building, reference.target)
        if not places:
            raise InputError(
                f"{boxes.path}: no viewpoint of {task.building} shows object {reference.target}, "
                f"which episode {task.id} asks for. Give the boxes of these annotations."
            )
        references[task.id] = replace(reference, target_places=places)
    sources = {**dataset.sources, "boxes": boxes.sources}
    return replace(dataset, references=references, sources=sources, boxes=boxes)


def _examples(record: Record) -> Examples:
    path = records.places(record, "path")
    if "objId" in record or len(path) > 1:
        target = records.name(record, "objId")
        stem = f"{records.name(record, 'path_id')}_{target}"
    else:
        target = ""
        stem = records.name(record, "id")
    reference = Reference(path, target=target)
    return [(task, reference) for task in records.numbered_tasks(record, stem)]
