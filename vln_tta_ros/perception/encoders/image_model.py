"""SigLIP on the navigator's device. The view encoder and the search by sight share it."""

import threading
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint, Tower
from vln_tta_ros.perception.encoders.siglip.faces import cut_faces
from vln_tta_ros.perception.encoders.siglip.model import TextTower
from vln_tta_ros.perception.encoders.siglip.windows import window_patches
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions

Vectors = NDArray[np.float32]
"""Unit vectors along the last axis."""


class Faces(NamedTuple):
    """The four faces of a panorama, and their patch tokens."""

    pictures: Pixels
    tokens: Tensor


class ImageModel:
    """Embeds the windows of pictures, and phrases. Any thread may call it."""

    def __init__(self, options: EncoderOptions) -> None:
        self.checkpoint = SiglipCheckpoint(options.weights)
        self._device = torch.device(options.device)
        self._is_reduced = options.precision == "auto"
        self._is_int8 = self._is_reduced and self._device.type == "cpu"
        self.tower = self._on_device(self.checkpoint.image_tower(self._is_int8))
        self._last: tuple[weakref.ref[Pixels], float, Faces] | None = None
        self._text_lock = threading.Lock()

    @torch.inference_mode()
    def faces(self, panorama: Pixels, heading: float) -> Faces:
        """Run the tower on a panorama's faces. A look needs them twice, so the last are kept."""
        last = self._last
        if last and last[0]() is panorama and last[1] == heading:
            return last[2]
        images = cut_faces(panorama, heading, self.tower.config.image_size, self._device)
        pictures = ((images + 1) * 127.5).round().byte().permute(0, 2, 3, 1).contiguous()
        faces = Faces(pictures.cpu().numpy(), self._tokens(images))
        self._last = weakref.ref(panorama), heading, faces
        return faces

    @torch.inference_mode()
    def embed_pictures(self, pictures: Sequence[Pixels]) -> Vectors:
        """Embed the windows of pictures. It squeezes them into squares, as its training did."""
        size = (self.tower.config.image_size,) * 2
        squares = np.stack(
            [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures]
        )
        images = torch.from_numpy(squares).to(self._device).permute(0, 3, 1, 2) / 127.5 - 1
        return self.windows(self._tokens(images))

    @torch.inference_mode()
    def windows(self, tokens: Tensor) -> Vectors:
        """Pool each picture's tokens into [pictures, windows, width]."""
        patches = torch.from_numpy(window_patches(self.tower.config.patches_per_side))
        pooled = [self.tower.head(each, patches.to(self._device)) for each in tokens]
        return torch.stack(pooled).cpu().numpy()

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each phrase. The first call loads the text tower."""
        with self._text_lock:
            # One at a time, as int8 would make each vector depend on the others of its batch.
            return np.concatenate(
                [self.checkpoint.embed_texts([t], self._text_tower) for t in texts]
            )

    @cached_property
    def _text_tower(self) -> TextTower:
        return self._on_device(self.checkpoint.text_tower(self._is_int8))

    def _tokens(self, images: Tensor) -> Tensor:
        tokens: Tensor = self.tower(images.to(self.tower.post_layernorm.weight.dtype))
        return tokens

    def _on_device(self, tower: Tower) -> Tower:
        is_half = self._is_reduced and not self._is_int8
        return tower.half().to(self._device) if is_half else tower.to(self._device)


_LOADED = weakref.WeakValueDictionary[tuple[str, str, str], ImageModel]()


def shared_image_model(options: EncoderOptions) -> ImageModel:
    """Return the model of these options. It is loaded only if no part of this process holds it."""
    key = options.weights, options.device, options.precision
    model = _LOADED.get(key) or ImageModel(options)
    _LOADED[key] = model
    return model
