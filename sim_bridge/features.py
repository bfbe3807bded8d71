"""Precomputed view features: LangNav's captions, and HDF5 files as HAMT's authors wrote them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import PRECOMPUTED, ViewFeatures
from vln_tta_ros.perception.names import CAPTIONS, VIT, VIT_END_TO_END
from vln_tta_ros.storage import files

_USUAL_PLACES = {
    CAPTIONS: "captions/langnav",
    VIT: "R2R/features/pth_vit_base_patch16_224_imagenet.hdf5",
    VIT_END_TO_END: "R2R/features/pth_vit_base_patch16_224_imagenet_r2r.e2e.ft.22k.hdf5",
}


class CaptionFolder:
    """`<scan>.json` files of {viewpoint: {view index: {"global_cap": text}}}."""

    encoder = CAPTIONS

    def __init__(self, folder: Path, buildings: Iterable[str]) -> None:
        self._paths = {building: folder / f"{building}.json" for building in sorted(buildings)}
        self.sources = list(self._paths.values())
        self._places = {building: _read_captions(path) for building, path in self._paths.items()}

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        if place not in self._places[building]:
            raise InputError(f"{self._paths[building]}: lacks viewpoint '{place}'. Caption it too.")
        return self._places[building][place]


def _read_captions(path: Path) -> dict[str, ViewFeatures]:
    stored = files.read_json(path)
    remedy = "Give LangNav's form: a 'global_cap' text for each of the views 0 to 35."
    if not isinstance(stored, dict):
        raise InputError(f"{path}: not a mapping of viewpoints. {remedy}")
    places = {}
    for place, views in stored.items():
        try:
            captions = tuple(views[str(view)]["global_cap"].strip() for view in range(VIEW_COUNT))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, viewpoint {place}: {error!r}. {remedy}") from error
        places[place] = ViewFeatures(CAPTIONS, captions=captions)
    return places


class Hdf5Views:
    """One 36-row data set for each `<scan>_<viewpoint>`, read when it is needed."""

    def __init__(self, path: Path, width: int) -> None:
        import h5py  # only imported policies need it

        self._path, self._width, self.sources = path, width, [path]
        try:
            self._file = h5py.File(path, "r")
        except OSError as error:
            raise InputError(f"{path}: not HDF5 ({error}). Check --features.") from error
        by_name = {Path(place).name: encoder for encoder, place in _USUAL_PLACES.items()}
        self.encoder = by_name.get(path.name, PRECOMPUTED)

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        key = f"{building}_{place}"
        shape = getattr(self._file.get(key), "shape", None)
        if shape is None:
            raise InputError(f"{self._path}: lacks '{key}'. Give features that cover this split.")
        if len(shape) != 2 or shape[0] != VIEW_COUNT or shape[1] < self._width:
            raise InputError(
                f"{self._path}, '{key}': is {list(shape)}, but the policy reads {VIEW_COUNT} rows "
                f"of {self._width}. Give the features that it was trained on."
            )
        # The columns past the width are ImageNet class logits.
        return ViewFeatures(self.encoder, self._file[key][:, : self._width].astype(np.float32))


def usual_features(root: Path, encoder: str) -> Path:
    if encoder not in _USUAL_PLACES:
        raise InputError(
            f"The policy reads '{encoder}' features, which have no usual place in a data root. "
            "Name their file with --features."
        )
    return root / _USUAL_PLACES[encoder]


def open_features(
    path: Path, buildings: Iterable[str], encoder: str, width: int
) -> CaptionFolder | Hdf5Views:
    """The features at `path`, for a policy that reads this encoder (width 0: captions)."""
    if not path.exists():
        raise InputError(
            f"{path}: does not exist. Put '{encoder}' features there, or use --features."
        )
    if path.is_dir() == bool(width):
        wanted = "an HDF5 file" if width else "a folder of captions"
        raise InputError(f"{path}: the policy reads '{encoder}' features. Give {wanted}.")
    source = Hdf5Views(path, width) if width else CaptionFolder(path, buildings)
    if source.encoder != encoder and PRECOMPUTED not in (source.encoder, encoder):
        raise InputError(
            f"{path}: holds '{source.encoder}' features, but the policy reads '{encoder}'. "
            "Give it those."
        )
    return source
