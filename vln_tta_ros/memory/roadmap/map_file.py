"""Reading a Nav2 map or a keep-out mask: a YAML file and its image, as map_server reads them."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vln_tta_ros.core import limits, options, transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.options import option
from vln_tta_ros.perception.lidar.grid import LETHAL, UNKNOWN, Grid
from vln_tta_ros.storage import files

_REQUIRED = ("image", "resolution", "origin")
_UNEXPLORED_SHADE = 205
_REMEDY = "Give the YAML file that Nav2's map_server reads."


@dataclass(frozen=True)
class _Entries:
    image: str = option("", "The image, relative to the YAML file.")
    resolution: float = option(0.05, "Metres for a pixel.", minimum=0.001, maximum=10)
    mode: str = option("trinary", "How shades are read.", choices=("trinary", "scale", "raw"))
    negate: str = option("0", "Whether white is occupied.", choices=("0", "1", "False", "True"))
    occupied_thresh: float = option(0.65, "Darker is occupied.", minimum=0, maximum=1)
    free_thresh: float = option(0.196, "Lighter is free.", minimum=0, maximum=1)


def read_map(path: Path, frame: str = "map") -> Grid:
    """Return the grid that map_server would publish for this YAML file."""
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise InputError(f"{path}: is a map's image. {_REMEDY}")
    stored = files.read_yaml_mapping(path)
    if missing := [key for key in _REQUIRED if key not in stored]:
        raise InputError(f"{path}: lacks '{missing[0]}'. {_REMEDY}")
    try:
        entries = options.build(
            _Entries, stored | {"mode": str(stored.get("mode", "trinary")).lower()}
        )
        origin = _origin(stored["origin"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    shades, is_opaque = _read_image(path.parent / Path(entries.image).expanduser(), path)
    cells = np.asarray(cv2.LUT(np.ascontiguousarray(shades), _occupancy(entries)), np.int8)
    if entries.mode != "raw":
        cells[~is_opaque] = UNKNOWN
    return Grid(
        frame,
        origin,
        entries.resolution,
        np.ascontiguousarray(cells[::-1]),
        unexplored=_unexplored(shades, cells, entries)[::-1],
    )


def _unexplored(
    shades: NDArray[np.uint8], cells: NDArray[np.int8], entries: _Entries
) -> NDArray[np.bool_]:
    """Return map_saver's grey where it has loaded as free, unless all floor has that shade."""
    is_free = cells == 0
    is_grey: NDArray[np.bool_] = is_free & (shades == _UNEXPLORED_SHADE)
    has_floor = (is_free & ~is_grey).any()
    return is_grey if has_floor and entries.mode != "raw" else np.zeros_like(is_grey)


def _origin(given: object) -> transforms.Transform:
    try:
        x, y, yaw = map(float, given if isinstance(given, list) else ())
    except (TypeError, ValueError):
        x = y = yaw = math.nan
    if not math.isfinite(x + y + yaw):
        raise InputError(f"'origin' is {given!r}, but must be three numbers: [x, y, yaw].")
    return transforms.planar(x, y, 0.0)  # Nav2's costmap and AMCL ignore the yaw


def _read_image(image: Path, named_in: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return each pixel's brightness, as map_server weighs colours, and whether it is opaque."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is checked next
            picture = Image.open(image)
        with picture:
            limits.check(
                picture.width * picture.height,
                limits.MAP_CELLS,
                f"cells in {image}",
                "Crop the map, or save it at a coarser resolution.",
            )
            if picture.mode == "L" and "transparency" not in picture.info:  # as map_saver writes
                shades = np.asarray(picture)
                return shades, np.ones(shades.shape, bool)
            if picture.mode.startswith("I"):  # 16 bits, which Pillow would clip
                shades = (np.asarray(picture) >> 8).astype(np.uint8)
                return shades, np.ones(shades.shape, bool)
            pixels = np.asarray(picture.convert("RGBA").convert("LA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{image}: the image of {named_in.name} cannot be read "
            f"({getattr(error, 'strerror', None) or error}). Check 'image' there."
        ) from error
    return pixels[..., 0], pixels[..., 1] == 255


def _occupancy(entries: _Entries) -> NDArray[np.int8]:
    """Return the cell's value for each of the 256 shades."""
    shades = np.arange(256)
    if entries.mode == "raw":
        return np.where(shades <= LETHAL, shades, UNKNOWN).astype(np.int8)
    darkness = shades / 255 if entries.negate in ("1", "True") else 1 - shades / 255
    free, occupied = entries.free_thresh, entries.occupied_thresh
    between = np.rint(LETHAL * (darkness - free) / max(occupied - free, 1e-9))
    return np.select(
        [darkness <= free, darkness >= occupied],
        [0, LETHAL],
        between if entries.mode == "scale" else UNKNOWN,
    ).astype(np.int8)
