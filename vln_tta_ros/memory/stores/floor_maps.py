"""The map that a building's positions belong to: `floors/<building>.npz` in a state folder."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.storage import files

if TYPE_CHECKING:  # it imports SciPy
    from vln_tta_ros.perception.lidar.grid import Grid

FORMAT_VERSION = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError)


def read_floor_map(path: Path) -> "Grid":
    """Read the file."""
    from vln_tta_ros.perception.lidar.grid import Grid

    contents = io.BytesIO(path.read_bytes())
    try:
        with np.load(contents) as stored:
            files.check_format(path, int(stored["format_version"]), FORMAT_VERSION)
            frame, resolution = str(stored["frame"]), float(stored["resolution"])
            origin, cells = stored["origin"], stored["cells"]
        if origin.shape != (4, 4) or cells.ndim != 2 or not resolution > 0:
            raise ValueError("it holds no grid")
    except _DAMAGE as error:
        raise CorruptFileError(f"{path}: damaged ({type(error).__name__}).") from error
    return Grid(frame, origin, resolution, cells, unexplored=np.zeros(cells.shape, bool))


def encode_floor_map(grid: "Grid") -> bytes:
    """Return the contents of the file. The grid's unexplored ground must be marked as unknown."""
    from vln_tta_ros.perception.lidar.grid import LETHAL, UNKNOWN

    cells = np.select([grid.free_cells(), grid.cells == UNKNOWN], [0, UNKNOWN], LETHAL)
    contents = io.BytesIO()
    np.savez_compressed(
        contents,
        format_version=FORMAT_VERSION,
        frame=grid.frame,
        origin=grid.origin,
        resolution=grid.resolution,
        cells=cells.astype(np.int8),
    )
    return contents.getvalue()
