"""The default encoder for caption policies. It chooses each view's words with SigLIP."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.geometry import VIEW_COUNT, VIEW_ROWS
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.camera.coverage import seen_mask
from vln_tta_ros.perception.camera.stitching import Panorama
from vln_tta_ros.perception.encoders.caption_bank import load_bank, read_phrases
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.perception.encoders.siglip.faces import cut_faces, seen_patches, view_patches
from vln_tta_ros.perception.encoders.siglip.model import ImageTower, TextTower
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions, ViewEncoder


class ImageTextEncoder(ViewEncoder):
    """Runs SigLIP once on four faces, pools an embedding for each view, and matches the bank.

    A view that the camera did not see gets no words, and an embedding of zeros.
    """

    features = CAPTIONS

    def __init__(self, options: EncoderOptions) -> None:
        super().__init__(options)
        self.own_phrases = (
            read_phrases(Path(options.phrases).expanduser()) if options.phrases else []
        )
        self._siglip = SiglipCheckpoint(options.weights)
        self._bank = load_bank(self._siglip, self.own_phrases)
        self._tower = self._siglip.image_tower().to(options.device)
        if options.precision == "auto":
            _lower_precision(self._tower)

    @torch.inference_mode()
    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        seen, config = seen_mask(panorama), self._tower.config
        side = config.patches_per_side
        pooled = view_patches(side) & seen_patches(seen, heading, side)
        pooled[Panorama(panorama, seen).unseen_views(heading)] = False
        views, faces = pooled.flatten(1).any(1), pooled.any(2).any(0)
        embeddings = torch.zeros(VIEW_COUNT, config.hidden_size)
        if views.any():
            weight = self._tower.post_layernorm.weight
            images = cut_faces(panorama, heading, config.image_size, weight.device)
            tokens = self._tower(images[faces].to(weight.dtype)).flatten(0, 1)
            regions = pooled[views][:, faces].flatten(1).to(weight.device)
            embeddings[views] = self._tower.head(tokens, regions).cpu()
        words = self._bank.describe(embeddings, self._siglip.logit_scale)
        captions = tuple(
            text if is_seen else "" for text, is_seen in zip(words, views, strict=True)
        )
        return ViewFeatures(CAPTIONS, captions=captions, embeddings=embeddings.half().numpy())

    def embed_phrase(self, text: str) -> NDArray[np.float32]:
        """Return a phrase's unit vector. The first call loads the text tower, which then stays."""
        return np.asarray(self._siglip.embed_texts([text.lower()], self._text_tower)[0].numpy())

    def find(self, views: ViewFeatures, text: str) -> tuple[int, float]:
        """Return the seen view that best matches a phrase, and its cosine to the phrase."""
        assert views.embeddings is not None, "the views are of this encoder"
        [phrase] = self._siglip.embed_texts([text.lower()]).numpy()
        cosines = (views.embeddings.astype(np.float32) @ phrase).reshape(VIEW_ROWS, -1)
        seen = views.embeddings.any(1).reshape(VIEW_ROWS, -1)
        # Views overlap, so a thing matches in about three columns. Their middle one faces it.
        left, right = (
            np.where(np.roll(seen, shift, 1), np.roll(cosines, shift, 1), cosines)
            for shift in (1, -1)
        )
        best = int(np.where(seen, 2 * cosines + left + right, -np.inf).argmax())
        return best, float(cosines.flat[best])

    @cached_property
    def _text_tower(self) -> TextTower:
        """On the CPU, as a search is seldom and a robot's GPU is small."""
        tower = self._siglip.text_tower()
        if self.options.precision == "auto":
            _quantise(tower)
        return tower

    def checksum(self) -> str:
        identity = [self._siglip.fingerprint, self.options.precision, *self.own_phrases]
        return hashlib.sha256("\n".join(identity).encode()).hexdigest()


def _lower_precision(tower: ImageTower) -> None:
    """Switch to half precision on a GPU, or to int8 on a CPU."""
    if tower.post_layernorm.weight.is_cpu:
        _quantise(tower)
    else:
        tower.half()


def _quantise(tower: ImageTower | TextTower) -> None:
    from vln_tta_ros.perception.encoders.siglip.int8 import quantise  # imports ONNX Runtime

    quantise(tower)
