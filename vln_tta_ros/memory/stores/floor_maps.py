"""The map that a building's positions belong to: `floors/<building>.npz` in a state folder."""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.storage import files

FORMAT_VERSION = 1


def read_floor_map(path: Path) -> Grid | None:
    """Read the file, or return None if there is none."""
    if not path.exists():
        return None
    try:
        with np.load(path) as stored:
            files.check_format(path, int(stored["format_version"]), FORMAT_VERSION)
            cells = stored["cells"]
            frame, resolution = str(stored["frame"]), float(stored["resolution"])
            return Grid(
                frame, stored["origin"], resolution, cells, False, np.zeros_like(cells, bool)
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise CorruptFileError(f"{path}: damaged ({error!r}). Restore it.") from error


def encode_floor_map(grid: Grid) -> bytes:
    """Return the contents of the file. The grid's unexplored ground must be marked as unknown."""
    contents = io.BytesIO()
    np.savez_compressed(
        contents,
        format_version=FORMAT_VERSION,
        frame=grid.frame,
        origin=grid.origin,
        resolution=grid.resolution,
        cells=grid.cells,
    )
    return contents.getvalue()
