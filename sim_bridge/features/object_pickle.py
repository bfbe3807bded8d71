"""Converting AirBERT's REVERIE_obj_feats.pkl to an HDF5 file of objects."""

import pickle
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from vln_tta_ros.core.errors import InputError

# A pickle can call whatever it names, so only these may be named.
_ALLOWED = {
    "builtins": {"dict", "object"},
    "collections": {"OrderedDict", "defaultdict"},
    "copyreg": {"_reconstructor"},
    "_codecs": {"encode"},
    "numpy": {"dtype", "ndarray", "_reconstruct", "_frombuffer", "scalar"},
}
_MATRICES = {name: getattr(sparse, name) for name in ("csr_matrix", "csc_matrix", "coo_matrix")}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("scipy.sparse") and name in _MATRICES:
            return _MATRICES[name]
        if name not in _ALLOWED.get(module.partition(".")[0], ()):
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not plain data")
        return super().find_class(module, name)


def convert_objects(source: Path, target: Path) -> int:
    """Write a row for each sighting of an object, in the file's order. Return their number."""
    partial, count = target.with_suffix(".partial"), 0
    try:
        with source.open("rb") as file, h5py.File(partial, "w") as out:
            for scan, viewpoints in _DataUnpickler(file).load().items():
                for viewpoint, views in viewpoints.items():
                    count += _write_viewpoint(out, f"{scan}_{viewpoint}", views)
        partial.replace(target)
    except OSError:
        raise
    except Exception as error:  # a foreign pickle fails in many ways
        raise InputError(f"{source}: is not AirBERT's file of objects ({error}).") from error
    finally:
        partial.unlink(missing_ok=True)
    return count


def _write_viewpoint(out: Any, key: str, views: Any) -> int:
    seen = [(int(view), str(name), e) for view, own in views.items() for name, e in own.items()]
    if seen:
        features, corners = (
            np.vstack([_dense(each[part]) for _, _, each in seen]) for part in ("features", "boxes")
        )
        stored = out.create_dataset(key, data=features, compression="gzip")
        stored.attrs["viewindexs"] = [view for view, _, _ in seen]
        stored.attrs["obj_ids"] = [name for _, name, _ in seen]
        stored.attrs["bboxes"] = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    return len(seen)


def _dense(matrix: Any) -> Any:
    if hasattr(matrix, "check_format"):  # its indices come from the file
        matrix.check_format(full_check=True)
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, np.float32)
