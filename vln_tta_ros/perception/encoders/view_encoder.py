"""View encoders that run on live panoramas."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.perception.encoders.names import CAPTIONS, COLOURS, VIT, VIT_END_TO_END
from vln_tta_ros.storage import files

_LEVELS = 5
COLOUR_BINS = _LEVELS**3


def colour_histograms(panorama: Pixels, heading: float) -> NDArray[np.float32]:
    """The share of each of 125 colours in the middle 32 degrees of each view."""
    levels = cut_views(panorama, heading, 24, 48).astype(np.int64) * _LEVELS // 256
    bins = levels.reshape(VIEW_COUNT, -1, 3) @ np.array([_LEVELS**2, _LEVELS, 1])
    shares = np.stack([np.bincount(view, minlength=COLOUR_BINS) for view in bins]) / bins.shape[1]
    # The cube root lets a small, distant piece of furniture count beside a wall.
    return np.asarray(np.cbrt(shares), np.float32)


def reads_panoramas(encoder: str) -> bool:
    return encoder in (CAPTIONS, COLOURS, VIT, VIT_END_TO_END)


class ViewEncoder:
    """`weights` is a folder or a hub name. Empty means the encoder's usual ones."""

    def __init__(
        self, name: str, weights: str = "", device: str = "cpu", approximate: bool = False
    ) -> None:
        if not reads_panoramas(name):
            raise InputError(
                f"The policy reads '{name}' features, which cannot be computed from a panorama "
                "here. Send precomputed view features."
            )
        self.name = name
        self._files: list[Path] = []
        self._encode: Callable[[Pixels, float], NDArray[np.float32]] = colour_histograms
        self._caption: Callable[[Pixels, float], tuple[str, ...]] | None = None
        if name == CAPTIONS:
            from vln_tta_ros.perception.encoders.captioner import Captioner  # imports torch

            self._caption = Captioner(weights, device).describe
        elif name != COLOURS:
            from vln_tta_ros.perception.encoders.vit import approximate as vit_approximate
            from vln_tta_ros.perception.encoders.vit import weights as vit_weights

            self._files.append(vit_weights.weights_file(name, weights))
            vit = vit_weights.load_vit(name, self._files[0]).to(device)
            self._encode = vit_approximate.approximately(vit) if approximate else vit.encode

    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        if self._caption is not None:
            return ViewFeatures(self.name, captions=self._caption(panorama, heading))
        return ViewFeatures(self.name, self._encode(panorama, heading))

    def checksum(self) -> str:
        return files.checksum(self._files)
