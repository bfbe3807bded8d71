"""A folder of pictures for a graph: one's own panoramas, or Matterport's skyboxes."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from sim_bridge.features import skybox
from sim_bridge.simulator.graph import Graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.camera.panorama import check_shape, turn

_ENDINGS = (".jpg", ".jpeg", ".png", ".JPG", ".JPEG", ".PNG")
_CACHED_PANORAMAS = 16


class PanoramaFolder:
    """Reads `<scan>/<viewpoint>.jpg`, centred on +y, or `<scan>/matterport_skybox_images/`."""

    def __init__(self, folder: Path, graphs: Mapping[str, Graph]) -> None:
        self._graphs = graphs
        self.files = {
            (building, place): _find(folder, building, place)
            for building in sorted(graphs)
            for place in graphs[building].positions
        }
        self.sources = [path for paths in self.files.values() for path in paths]
        self._loaded = lru_cache(_CACHED_PANORAMAS)(self._load)

    def look(self, building: str, place: str, heading: float) -> Pixels:
        return turn(self._loaded(building, place), heading)

    def _load(self, building: str, place: str) -> Pixels:
        paths = self.files[building, place]
        try:
            pictures = [decode_compressed(path.read_bytes()) for path in paths]
            if paths[0].parent.name != "matterport_skybox_images":
                check_shape(pictures[0])
                return pictures[0]
            size = len(pictures[0])
            if {each.shape[:2] for each in pictures} != {(size, size * skybox.FACES // len(paths))}:
                raise InputError("The skybox is not six squares of one size. Copy it again.")
        except InputError as error:
            raise InputError(f"{paths[0]}: {error}") from error
        return skybox.stitch(np.hstack(pictures), self._graphs[building].rotations[place])


def _find(folder: Path, building: str, place: str) -> list[Path]:
    for base in (folder, folder / "v1/scans"):
        faces = base / building / "matterport_skybox_images"
        choices = [[base / building / f"{place}{ending}"] for ending in _ENDINGS]
        # The simulator renders from the small strip, so that comes first.
        choices.append([faces / f"{place}_skybox_small.jpg"])
        choices.append([faces / f"{place}_skybox{face}_sami.jpg" for face in range(skybox.FACES)])
        for paths in choices:
            if all(path.is_file() for path in paths):
                return paths
    raise InputError(
        f"{folder / building}: has no picture of viewpoint '{place}'. Add {place}.jpg, or its six "
        "faces in matterport_skybox_images."
    )
