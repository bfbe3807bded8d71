"""View features for a folder of pictures, as an HDF5 file in the authors' form."""

import io
import shutil
from collections.abc import Mapping
from pathlib import Path

import h5py
import numpy as np

from sim_bridge.features.panoramas import PanoramaFolder
from sim_bridge.progress import progress_bar
from sim_bridge.simulator.graph import connectivity_file, read_graph
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.perception.encoders.view_encoder import ViewEncoder
from vln_tta_ros.storage import files


def open_pictures(folder: Path, connectivity: Path) -> PanoramaFolder:
    """Of each building that has both a graph and a folder of pictures."""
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
    """A broken-off HDF5 file may be unreadable, so each viewpoint first gets a file of its own."""
    parts = out.with_name(f"{out.name}.parts")
    _claim(parts, {"encoder": encoder.name, "weights": encoder.checksum()})
    keys = {f"{building}_{place}": (building, place) for building, place in pictures.files}
    paths = {key: parts / f"{files.safe_name(key)}.npy" for key in keys}
    remaining = [key for key in keys if not paths[key].exists()]
    with progress_bar(len(remaining), "viewpoint") as bar:
        for key in remaining:
            vectors = encoder.encode(pictures.look(*keys[key], 0.0), 0.0).vectors
            np.save(buffer := io.BytesIO(), np.asarray(vectors))
            files.write_atomically(paths[key], buffer.getvalue())
            bar.update()
    with h5py.File(parts / "whole.hdf5", "w") as whole:
        whole.attrs["encoder"] = encoder.name
        for key, path in paths.items():
            whole[key] = np.load(path, allow_pickle=False)
    files.sync(parts / "whole.hdf5")
    (parts / "whole.hdf5").rename(out)
    shutil.rmtree(parts)


def _claim(parts: Path, identity: Mapping[str, str]) -> None:
    record = parts / "encoder.json"
    if record.exists() and files.read_json(record) != identity:
        raise InputError(f"{parts}: is from a run with another encoder. Choose another --out.")
    parts.mkdir(parents=True, exist_ok=True)
    files.write_json(record, identity)
