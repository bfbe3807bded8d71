"""Precomputed view features: captions, and HDF5 and TSV files as authors wrote them."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS, CLIP, RESNET, VIT, VIT_END_TO_END
from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_COUNT
from vln_tta_ros.core.observation import PRECOMPUTED, ViewFeatures
from vln_tta_ros.storage import files

FEATURE_FILES = {
    CAPTIONS: "captions/langnav",
    CLIP: "pth_vit_base_patch32_224_clip.hdf5",
    RESNET: "ResNet-152-places365.tsv",
    VIT: "pth_vit_base_patch16_224_imagenet.hdf5",
    VIT_END_TO_END: "pth_vit_base_patch16_224_imagenet_r2r.e2e.ft.22k.hdf5",
}
_ENCODERS = {name: encoder for encoder, name in FEATURE_FILES.items()}
_ENCODERS["ResNet-152-imagenet.tsv"] = "resnet152-imagenet"
_WIDTHS = {CLIP: 512, VIT: 768, VIT_END_TO_END: 768}
"""The authors' files of these have class logits in further columns."""
_TSV_COLUMNS, _NAVGPT_HEADINGS = 6, 8


class CaptionFolder:
    """Reads `<scan>.json` files of {viewpoint: captions}, in LangNav's form or NavGPT's."""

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
    remedy = (
        "Give LangNav's form, a 'global_cap' text for each of the views 0 to 35; or NavGPT's, "
        "eight texts with lines for down, middle and top."
    )
    if not isinstance(stored, dict):
        raise InputError(f"{path}: not a mapping of viewpoints. {remedy}")
    places = {}
    for place, views in stored.items():
        try:
            captions = (_navgpt_views if isinstance(views, list) else _langnav_views)(views)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            problem = str(error) if isinstance(error, ValueError) else "has no text for each view"
            raise InputError(f"{path}, viewpoint {place}: {problem}. {remedy}") from error
        places[place] = ViewFeatures(CAPTIONS, captions=captions)
    return places


def _langnav_views(views: Any) -> tuple[str, ...]:
    return tuple(views[str(view)]["global_cap"].strip() for view in range(VIEW_COUNT))


def _navgpt_views(texts: list[str]) -> tuple[str, ...]:
    """Each view takes the nearest of the eight headings."""
    if len(texts) != _NAVGPT_HEADINGS:
        raise ValueError(f"it has {len(texts)} headings")
    levels = [dict(re.findall(r"^ *(down|middle|top):(.*)", text, re.M)) for text in texts]
    return tuple(
        levels[round(column * _NAVGPT_HEADINGS / VIEW_COLUMNS)][level].strip()
        for level in ("down", "middle", "top")
        for column in range(VIEW_COLUMNS)
    )


class Hdf5Views:
    """Reads an HDF5 file with 36 rows for each `<scan>_<viewpoint>`, on demand."""

    def __init__(self, path: Path, width: int) -> None:
        self._path, self._width, self.sources = path, width, [path]
        self._file = open_hdf5(path, "--features")
        self.encoder = str(self._file.attrs.get("encoder") or _ENCODERS.get(path.name, PRECOMPUTED))

    def stored_width(self) -> int:
        """Return the number of columns of the first viewpoint, or 0 if there is none."""
        tables = (each for each in self._file.values() if getattr(each, "ndim", 0) == 2)
        return next((each.shape[1] for each in tables if len(each) == VIEW_COUNT), 0)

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


def check_coverage(path: Path, covered: Iterable[str], wanted: Iterable[str]) -> None:
    """Refuse an input that has nothing of any of the episodes' buildings."""
    if (names := set(wanted)) and names.isdisjoint(covered):
        raise InputError(
            f"{path}: covers none of the episodes' buildings, such as {min(names)}. "
            "Give the file of this split."
        )


def open_hdf5(path: Path, flag: str) -> Any:
    import h5py  # only imported policies need it

    try:
        return h5py.File(path, "r")
    except OSError as error:
        raise InputError(f"{path}: cannot be read as HDF5 ({error}). Check {flag}.") from error


class TsvViews:
    """Reads a TSV file with a line for each viewpoint. Only the lines' offsets are in memory."""

    def __init__(self, path: Path, width: int) -> None:
        self._path, self._width, self.sources = path, width, [path]
        self.encoder = _ENCODERS.get(path.name, PRECOMPUTED)
        self._lines: dict[tuple[str, ...], tuple[int, int]] = {}
        offset = 0
        with path.open("rb", buffering=1 << 22) as file:
            for number, line in enumerate(file, 1):
                names = line[:512].decode("utf-8-sig", "replace").split("\t")[:2]
                self._lines[tuple(names)] = number, offset
                offset += len(line)

    def stored_width(self) -> int:
        """Return the length of the first viewpoint's vectors, or 0 if there is none."""
        for _, offset in self._lines.values():
            with suppress(IndexError, ValueError):  # a heading, or a blank line
                return self._values(offset).reshape(VIEW_COUNT, -1).shape[1]
        return 0

    def look(self, building: str, place: str, heading: float) -> ViewFeatures:
        if (building, place) not in self._lines:
            raise InputError(
                f"{self._path}: has no line for {building} and {place}. Give a tab-separated file "
                "that covers this split."
            )
        number, offset = self._lines[building, place]
        try:
            vectors = self._values(offset).reshape(VIEW_COUNT, self._width).astype(np.float32)
        except (IndexError, ValueError) as error:
            raise InputError(
                f"{self._path}, line {number}: its sixth column is not base64 of {VIEW_COUNT} rows "
                f"of {self._width} floats. Give the features that the policy was trained on."
            ) from error
        return ViewFeatures(self.encoder, vectors)

    def _values(self, offset: int) -> NDArray[np.float32]:
        with self._path.open("rb") as file:
            file.seek(offset)
            columns = file.readline().strip().split(b"\t")
        return np.frombuffer(base64.b64decode(columns[_TSV_COLUMNS - 1]), "<f4")


def describe_features(path: Path) -> tuple[str, int]:
    """Return the encoder of the features at `path`, and their vectors' width (0: captions)."""
    _check_exists(path)
    if path.is_dir():
        return CAPTIONS, 0
    source = _open_vectors(path, 0)
    width = source.stored_width()
    if not width:
        raise InputError(
            f"{path}: does not begin with a viewpoint's {VIEW_COUNT} rows of numbers. "
            "docs/benchmarks.md gives the layouts of HDF5 and TSV features."
        )
    return source.encoder, min(width, _WIDTHS.get(source.encoder, width))


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path}: does not exist. Check --features.")


def _open_vectors(path: Path, width: int) -> Hdf5Views | TsvViews:
    return TsvViews(path, width) if path.suffix.lower() == ".tsv" else Hdf5Views(path, width)


def open_features(
    path: Path, buildings: Iterable[str], encoder: str, width: int
) -> CaptionFolder | Hdf5Views | TsvViews:
    """The features at `path`, for a policy that reads this encoder (width 0: captions)."""
    _check_exists(path)
    if path.is_dir() == bool(width):
        wanted = "an HDF5 or TSV file" if width else "a folder of captions"
        raise InputError(f"{path}: the policy reads '{encoder}' features. Give {wanted}.")
    source = _open_vectors(path, width) if width else CaptionFolder(path, buildings)
    if source.encoder != encoder and PRECOMPUTED not in (source.encoder, encoder):
        raise InputError(
            f"{path}: holds '{source.encoder}' features, but the policy reads '{encoder}'. "
            "Give it those."
        )
    return source
