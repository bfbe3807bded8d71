"""A 360 camera that sends the circles of its two lenses."""

import math

import numpy as np

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.stitching import Mask, Panorama
from vln_tta_ros.pilot.cameras.spherical import SphericalCamera
from vln_tta_ros.pilot.settings import PilotSettings


class DualFisheyeCamera(SphericalCamera):
    """A camera whose picture is two fisheye circles side by side. The left one is its front."""

    def stitch(self, pixels: Pixels, mask: Mask, yaw: float, width: int) -> Panorama:
        """Stitch the two circles."""
        field = math.radians(self.settings.fisheye_field)
        return stitching.from_dual_fisheye(pixels, mask, yaw, field, width)

    @classmethod
    def stitch_if_recognised(cls, pixels: Pixels, settings: PilotSettings) -> Panorama | None:
        """Return the panorama of a picture that shows two circles on black, or None."""
        if not stitching.is_dual_fisheye(pixels):
            return None
        field = math.radians(settings.fisheye_field)
        whole = np.ones((1, 1), bool)
        return stitching.from_dual_fisheye(pixels, whole, 0.0, field, settings.even_panorama_width)
