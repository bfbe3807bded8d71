"""REVERIE: find the object that is asked for, and end where it is visible."""

from dataclasses import replace
from pathlib import Path

from sim_bridge.datasets import records
from sim_bridge.datasets.dataset import Dataset, Reference
from sim_bridge.datasets.records import Examples, Record
from sim_bridge.features.objects import Boxes
from vln_tta_ros.core.errors import InputError

_FORM = "A REVERIE record has scan, path, heading, instructions, and path_id and objId, or id."


def read_reverie(annotations: Path, connectivity: Path) -> Dataset:
    """Read a REVERIE split. It can be scored only after `locate_targets`."""
    return records.read_dataset(annotations, connectivity, _examples, _FORM)


def locate_targets(dataset: Dataset, boxes: Boxes) -> Dataset:
    references = {}
    for task in dataset.tasks:
        reference = dataset.references[task.id]
        if not (places := boxes.places_showing(task.building, reference.target)):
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
        target, stem = "", records.name(record, "id")
    return ((task, Reference(path, target=target)) for task in records.numbered_tasks(record, stem))
