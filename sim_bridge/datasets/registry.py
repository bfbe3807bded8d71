"""The list of data sets. To add one, write its reader class and give it a line here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.plugins import find_class

if TYPE_CHECKING:  # which would make --help wait for SciPy
    from sim_bridge.datasets.reader import AnnotationReader, DatasetReader

BUILT_IN = {
    "r2r": "sim_bridge.datasets.r2r:R2rReader",
    "reverie": "sim_bridge.datasets.reverie:ReverieReader",
    "rxr": "sim_bridge.datasets.rxr:RxrReader",
    "cvdn": "sim_bridge.datasets.cvdn:CvdnReader",
    "r4r": "sim_bridge.datasets.r4r:R4rReader",
    "r2r-last": "sim_bridge.datasets.r2r_last:R2rLastReader",
    "r2r-back": "sim_bridge.datasets.r2r_back:R2rBackReader",
    "house": "sim_bridge.datasets.house:HouseReader",
}
DATASETS = tuple(BUILT_IN)


def find_reader(name: str) -> DatasetReader:
    """Return the reader of the data set with this name."""
    reader_class = find_class("data set", name, BUILT_IN, group="")  # no entry points
    reader: DatasetReader = reader_class()
    return reader


def find_annotation_reader(name: str) -> AnnotationReader:
    """Return the reader of a data set that has annotation files."""
    from sim_bridge.datasets.reader import AnnotationReader

    reader = find_reader(name)
    if not isinstance(reader, AnnotationReader):
        raise InputError(f"The data set '{name}' has no annotation files. Choose another.")
    return reader
