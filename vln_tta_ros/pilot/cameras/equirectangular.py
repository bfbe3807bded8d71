"""A 360 camera that stitches its own pictures."""

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.stitching import Mask, Panorama
from vln_tta_ros.pilot.cameras.spherical import SphericalCamera


class EquirectangularCamera(SphericalCamera):
    """A camera whose picture is a panorama already."""

    def stitch(self, pixels: Pixels, mask: Mask, yaw: float, width: int) -> Panorama:
        """Turn the picture, and shrink it."""
        return stitching.from_equirectangular(pixels, mask, yaw, width)
