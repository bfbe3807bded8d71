"""Finding a kind of camera by its name. A kind is imported only when it is asked for."""

import pkgutil
from typing import TYPE_CHECKING

from vln_tta_ros.core.errors import unknown_name

if TYPE_CHECKING:
    from vln_tta_ros.pilot.cameras.base import Camera

CAMERA_KINDS = {
    "equirectangular": "equirectangular:EquirectangularCamera",
    "dual_fisheye": "dual_fisheye:DualFisheyeCamera",
    "ring": "ring:RingCamera",
    "forward": "forward:ForwardCamera",
    "spin": "spin:SpinCamera",
}
"""Each value of the setting `camera`, with its module in this folder and its class."""


def camera_kind(name: str) -> "type[Camera]":
    """Import and return the class of a kind of camera."""
    if name not in CAMERA_KINDS:
        raise unknown_name("camera", name, CAMERA_KINDS)
    kind: type[Camera] = pkgutil.resolve_name(f"{__package__}.{CAMERA_KINDS[name]}")
    return kind
