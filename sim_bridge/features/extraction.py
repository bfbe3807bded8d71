"""Extracting view features from a folder of pictures."""

import io
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import h5py
import numpy as np

from sim_bridge.features.panoramas import PanoramaFolder
from sim_bridge.progress import progress_bar
from sim_bridge.simulator.graph import connectivity_file, read_graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.perception.encoders.view_encoder import ViewEncoder
from vln_tta_ros.storage import files
from vln_tta_ros.storage.provenance import code_stamp, refuse_other_code


def open_pictures(folder: Path, connectivity: Path) -> PanoramaFolder:
    """Open the pictures of each building that has both a graph and a folder."""
    pictured = {path.name for base in (folder, folder / "v1/scans") for path in base.glob("*")}
    paths = {name: connectivity_file(connectivity, name) for name in pictured}
    graphs = {name: read_graph(path) for name, path in paths.items() if path.exists()}
    if not graphs:
        raise InputError(
            f"{folder}: has no folder that is named after a building in {connectivity}. "
            "Lay the pictures out as <scan>/<viewpoint>.jpg."
        )
    return PanoramaFolder(folder, graphs)


def extract(pictures: PanoramaFolder, encoder: ViewEncoder, out: Path) -> None:
    """Write vectors as an HDF5 file, or captions as a folder of `<scan>.json`.

    Each viewpoint first gets a file of its own, so that an interrupted run can resume.
    """
    parts = out.with_name(f"{out.name}.parts")
    _claim(parts, encoder)
    paths = {key: parts / f"{files.safe_name('_'.join(key))}.npy" for key in pictures.files}
    remaining = [key for key, path in paths.items() if not _is_newer(path, pictures.files[key])]
    with progress_bar(len(remaining), "viewpoint") as bar:
        for key in remaining:
            panorama = pictures.look(*key, 0.0)
            try:
                views = encoder.encode(panorama, 0.0)
                views.check()
            except InputError as error:
                raise InputError(f"{pictures.files[key][0]}: {error}") from error
            values = views.captions if views.vectors is None else views.vectors
            np.save(buffer := io.BytesIO(), np.asarray(values))
            files.write_atomically(paths[key], buffer.getvalue())
            bar.update()
    whole = parts / "whole"
    if encoder.features == CAPTIONS:
        _write_captions(whole, paths)
    else:
        _write_hdf5(whole, paths, encoder.features)
    whole.rename(out)
    shutil.rmtree(parts)


def _write_hdf5(target: Path, parts: Mapping[tuple[str, str], Path], features: str) -> None:
    with h5py.File(target, "w") as whole:
        whole.attrs["encoder"] = features
        for key, path in parts.items():
            whole["_".join(key)] = np.load(path, allow_pickle=False)
    files.sync(target)


def _write_captions(folder: Path, parts: Mapping[tuple[str, str], Path]) -> None:
    """Write captions in LangNav's form, which `--features` reads."""
    buildings: dict[str, dict[str, object]] = {}
    for (building, place), path in parts.items():
        captions = np.load(path, allow_pickle=False).tolist()
        views = {str(view): {"global_cap": text} for view, text in enumerate(captions)}
        buildings.setdefault(building, {})[place] = views
    folder.mkdir(exist_ok=True)
    for building, places in buildings.items():
        files.write_json(folder / f"{building}.json", places, indent=None)


def _is_newer(part: Path, pictures: Iterable[Path]) -> bool:
    """Return whether a viewpoint was encoded, and its pictures have not changed since."""
    return part.exists() and all(each.stat().st_ctime <= part.stat().st_ctime for each in pictures)


def _claim(parts: Path, encoder: ViewEncoder) -> None:
    record, stamp = parts / "encoder.json", code_stamp(type(encoder))
    identity = {"encoder": encoder.features, "weights": encoder.checksum()}
    if record.exists():
        earlier = files.read_json(record)
        earlier_stamp = earlier.pop("code", {})
        if earlier != identity:
            raise InputError(f"{parts}: is from a run with another encoder. Choose another --out.")
        refuse_other_code(parts, earlier_stamp, stamp)
    parts.mkdir(parents=True, exist_ok=True)
    files.write_json(record, {**identity, "code": stamp})
