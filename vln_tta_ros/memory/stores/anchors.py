"""Where a building's first map lies on its present one: `anchors/<building>.json`."""

import math
from pathlib import Path

from vln_tta_ros.core.errors import CorruptFileError
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.storage import files

FORMAT_VERSION = 1


def read_anchor(path: Path) -> PlanarTransform:
    """Read the file."""
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        x, y, yaw = (float(stored[key]) for key in ("x", "y", "yaw"))
        if not math.isfinite(x + y + yaw):
            raise ValueError("it is not finite")
    except (KeyError, TypeError, ValueError) as error:
        raise CorruptFileError(f"{path}: damaged ({error!r}).") from error
    return PlanarTransform(x, y, yaw)


def encode_anchor(anchor: PlanarTransform) -> bytes:
    """Return the contents of the file."""
    pose = {"x": anchor.x, "y": anchor.y, "yaw": anchor.yaw}
    return files.encode_json({"format_version": FORMAT_VERSION, **pose})
