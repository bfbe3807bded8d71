"""Finding the parts of a panorama that its camera did not see."""

import cv2
import numpy as np

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera.panorama import check_shape
from vln_tta_ros.perception.camera.stitching import Mask

_SIZE = (360, 180)
_SAME_COLOUR = 2
"""Levels by which JPEG may change a filled region."""
_BLACK = 12


def seen_mask(panorama: Pixels) -> Mask:
    """Return [180, 360], false where the panorama was filled in. A blank panorama is refused.

    A panorama arrives without its mask. But the pilot, like most stitchers, fills what was not
    seen with columns of one colour that reach the top or the bottom, and no real scene has those.
    """
    check_shape(panorama)
    small = cv2.resize(panorama, _SIZE, interpolation=cv2.INTER_NEAREST).astype(np.int16)
    if np.quantile(small, 0.999) <= _BLACK:
        raise InputError(
            "The panorama is all black. Check the lens cap, the exposure and the lights."
        )
    from_top, from_bottom = (
        np.logical_and.accumulate(np.abs(rows - rows[0]).max(2) <= _SAME_COLOUR)
        for rows in (small, small[::-1])
    )
    seen: Mask = ~(from_top | from_bottom[::-1])
    if not seen.any():
        raise InputError("The panorama is blank: it shows no scene. Check the camera.")
    return seen
