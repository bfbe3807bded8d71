"""The objects at each viewpoint: REVERIE's boxes, and HAMT's and DUET's feature files."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sim_bridge.features.views import check_coverage, open_hdf5
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import view_angles
from vln_tta_ros.core.observation import SeenObject
from vln_tta_ros.policies.config import BOXED_FEATURES, FEATURES_BY_VIEW, SIZED_FEATURES
from vln_tta_ros.storage import files

OBJECT_FILES = {
    BOXED_FEATURES: "obj_pth_vit_base_patch16_224_imagenet_r2r.e2e.ft.22k.hdf5",
    SIZED_FEATURES: "obj.avg.top3.min80_vit_base_patch16_224_imagenet.hdf5",
    FEATURES_BY_VIEW: "REVERIE_obj_feats.hdf5",
}
_BOX_FORM = "Give REVERIE's form: name and visible_pos for each object id of each viewpoint."


class Boxes:
    """Reads REVERIE's `BBoxes.json`, or its folder form. The labels are ground truth."""

    def __init__(self, path: Path, buildings: Iterable[str]) -> None:
        self.path, wanted = path, set(buildings)
        self.sources = [path]
        if path.is_dir():
            self.sources = sorted(
                each for each in path.glob("*.json") if each.stem.rpartition("_")[0] in wanted
            )
        self._objects: dict[tuple[str, str], tuple[SeenObject, ...]] = {}
        self._places: dict[tuple[str, str], set[str]] = defaultdict(set)
        for source in self.sources:
            stored, key = files.read_json(source), "at the top"
            try:
                for key, listed in stored.items():
                    building, _, place = (key if source == path else source.stem).rpartition("_")
                    if building in wanted:
                        self._add(building, place, listed)
            except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
                raise InputError(f"{source}, {key}: {error!r}. {_BOX_FORM}") from error
        check_coverage(path, (building for building, _ in self._objects), wanted)

    def at(self, building: str, place: str) -> tuple[SeenObject, ...]:
        return self._objects.get((building, place), ())

    def places_showing(self, building: str, object_id: str) -> frozenset[str]:
        return frozenset(self._places[building, object_id])

    def _add(self, building: str, place: str, listed: dict[str, Any]) -> None:
        seen = [_largest_sighting(key, each) for key, each in listed.items() if each["visible_pos"]]
        self._objects[building, place] = tuple(seen)
        for each in seen:
            self._places[building, each.id].add(place)


def _largest_sighting(object_id: str, record: dict[str, Any]) -> SeenObject:
    views = record["visible_pos"]
    boxes = record.get("bbox2d") or [(0, 0, 0, 0)] * len(views)
    view, box = max(zip(views, boxes, strict=True), key=lambda pair: pair[1][2] * pair[1][3])
    x, y, width, height = map(float, box)
    return SeenObject(object_id, *view_angles(view), (x, y, width, height), record["name"].strip())


class Hdf5Objects:
    """A row of features for each object of `<scan>_<viewpoint>`, read when it is needed."""

    def __init__(self, path: Path, kind: str, width: int, buildings: Iterable[str] = ()) -> None:
        self._path, self._kind, self._width, self.sources = path, kind, width, [path]
        self._file = open_hdf5(path, "--objects")
        check_coverage(path, (key.rpartition("_")[0] for key in self._file), buildings)

    def at(self, building: str, place: str) -> tuple[SeenObject, ...]:
        key = f"{building}_{place}"
        if key not in self._file or not self._file[key].size:
            return ()
        try:
            return self._read(self._file[key])
        except (KeyError, TypeError, ValueError, IndexError, OSError) as error:
            raise InputError(
                f"{self._path}, '{key}': {error}. This policy reads a file like "
                f"{OBJECT_FILES[self._kind]}."
            ) from error

    def _read(self, stored: Any) -> tuple[SeenObject, ...]:
        vectors, details = stored[:, : self._width].astype(np.float32), stored.attrs
        if vectors.shape[1] < self._width:
            raise ValueError(f"its rows have {vectors.shape[1]} numbers, and not {self._width}")
        if self._kind != SIZED_FEATURES:
            directions = [view_angles(int(view)) for view in details["viewindexs"]]
            boxes = np.asarray(details["bboxes"], float)
        else:
            directions = np.asarray(details["directions"], float).tolist()
            boxes = np.pad(np.asarray(details["sizes"], float), ((0, 0), (2, 0)))
        ids = (
            each.decode() if isinstance(each, bytes) else str(each) for each in details["obj_ids"]
        )
        return tuple(
            SeenObject(name, heading, elevation, (x, y, width, height), vector=vector)
            for name, (heading, elevation), (x, y, width, height), vector in zip(
                ids, directions, boxes.tolist(), vectors, strict=True
            )
        )
