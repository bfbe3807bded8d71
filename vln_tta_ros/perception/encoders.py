"""View encoders that run on live panoramas."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.names import COLOURS
from vln_tta_ros.perception.panorama import cut_views

_LEVELS = 5
COLOUR_BINS = _LEVELS**3


def colour_histograms(panorama: Pixels, heading: float) -> NDArray[np.float32]:
    """The share of each of 125 colours in the middle 32 degrees of each view."""
    levels = cut_views(panorama, heading, 24, 48).astype(np.int64) * _LEVELS // 256
    bins = levels.reshape(VIEW_COUNT, -1, 3) @ np.array([_LEVELS**2, _LEVELS, 1])
    shares = np.stack([np.bincount(view, minlength=COLOUR_BINS) for view in bins]) / bins.shape[1]
    # The cube root lets a small, distant piece of furniture count beside a wall.
    return np.asarray(np.cbrt(shares), np.float32)


_ENCODERS: dict[str, Callable[[Pixels, float], NDArray[np.float32]]] = {COLOURS: colour_histograms}


def reads_panoramas(encoder: str) -> bool:
    return encoder in _ENCODERS


def encode_panorama(encoder: str, panorama: Pixels, heading: float) -> ViewFeatures:
    if not reads_panoramas(encoder):
        raise InputError(
            f"The policy reads '{encoder}' features, which cannot be computed from a panorama "
            "here. Send precomputed view features."
        )
    return ViewFeatures(encoder, _ENCODERS[encoder](panorama, heading))
