"""The colour-histogram view encoder, which the demo policy reads."""

import numpy as np

from vln_tta_ros.core.feature_names import COLOURS
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.perception.encoders.view_encoder import ViewEncoder
from vln_tta_ros.storage import files

_LEVELS = 5
COLOUR_BINS = _LEVELS**3


class ColourEncoder(ViewEncoder):
    """Gives the share of each of 125 colours in the middle 32 degrees of each view."""

    features = COLOURS

    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        levels = cut_views(panorama, heading, 24, 48).astype(np.int64) * _LEVELS // 256
        bins = levels.reshape(VIEW_COUNT, -1, 3) @ np.array([_LEVELS**2, _LEVELS, 1])
        counts = np.stack([np.bincount(view, minlength=COLOUR_BINS) for view in bins])
        # The cube root lets a small, distant piece of furniture count beside a wall.
        return ViewFeatures(COLOURS, np.asarray(np.cbrt(counts / bins.shape[1]), np.float32))

    def checksum(self) -> str:
        return files.checksum([])
