"""The default encoder for caption policies. It chooses each view's words with SigLIP."""

import hashlib
from pathlib import Path

import torch

from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.geometry import VIEW_COUNT
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.camera.coverage import seen_mask
from vln_tta_ros.perception.camera.stitching import Panorama
from vln_tta_ros.perception.encoders.caption_bank import load_bank, read_phrases
from vln_tta_ros.perception.encoders.image_model import shared_image_model
from vln_tta_ros.perception.encoders.siglip.faces import seen_patches, view_patches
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
        self._model = shared_image_model(options)
        self._siglip = self._model.checkpoint
        self._bank = load_bank(self._siglip, self.own_phrases)

    @torch.inference_mode()
    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        seen, tower = seen_mask(panorama), self._model.tower
        side = tower.config.patches_per_side
        pooled = view_patches(side) & seen_patches(seen, heading, side)
        pooled[Panorama(panorama, seen).unseen_views(heading)] = False
        views = pooled.flatten(1).any(1)
        embeddings = torch.zeros(VIEW_COUNT, tower.config.hidden_size)
        if views.any():
            tokens = self._model.faces(panorama, heading).tokens.flatten(0, 1)
            embeddings[views] = tower.head(tokens, pooled[views].flatten(1).to(tokens.device)).cpu()
        words = self._bank.describe(embeddings, self._siglip.logit_scale)
        captions = tuple(
            text if is_seen else "" for text, is_seen in zip(words, views, strict=True)
        )
        return ViewFeatures(CAPTIONS, captions=captions, embeddings=embeddings.half().numpy())

    def checksum(self) -> str:
        identity = [self._siglip.fingerprint, self.options.precision, *self.own_phrases]
        return hashlib.sha256("\n".join(identity).encode()).hexdigest()
