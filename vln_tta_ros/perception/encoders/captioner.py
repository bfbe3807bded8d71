"""A caption for each view, from BLIP or another image-to-text model of `transformers`."""

import os
from typing import Any

import torch

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions, ViewEncoder
from vln_tta_ros.storage.hub import ENCODER_REMEDY, model_file

DEFAULT_CAPTIONER = "Salesforce/blip-image-captioning-base"
BATCH = 6
_VIEW, _MOST_TOKENS = (640, 480), 20


class Captioner(ViewEncoder):
    """Generates a caption for each view. On a CPU this takes minutes for a panorama."""

    features = CAPTIONS

    def __init__(self, options: EncoderOptions) -> None:
        super().__init__(options)
        try:
            import transformers
        except ImportError as error:
            raise InputError(
                "BLIP needs transformers. Install the extra 'captions': docs/install.md."
            ) from error
        name = os.path.expanduser(options.weights or DEFAULT_CAPTIONER)
        model_file(name, "config.json")  # without a network, transformers would retry for minutes
        self._processor = _load(transformers.AutoProcessor, name)
        model = _load(transformers.AutoModelForImageTextToText, name)
        self._model = model.to(options.device).eval()

    @torch.no_grad()
    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        views, captions = list(cut_views(panorama, heading, *_VIEW)), []
        for start in range(0, len(views), BATCH):
            inputs = self._processor(images=views[start : start + BATCH], return_tensors="pt")
            ids = caption_ids(self._model, inputs["pixel_values"])
            captions += self._processor.batch_decode(ids, skip_special_tokens=True)
        return ViewFeatures(CAPTIONS, captions=tuple(each.strip() for each in captions))


def caption_ids(model: Any, pixels: torch.Tensor) -> Any:
    pixels = pixels.to(model.device, model.dtype)
    return model.generate(pixel_values=pixels, max_new_tokens=_MOST_TOKENS, do_sample=False)


def _load(kind: Any, name: str) -> Any:
    try:
        try:
            return kind.from_pretrained(name, local_files_only=True, trust_remote_code=False)
        except (OSError, ValueError, TypeError):
            return kind.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the library's errors share no base class
        raise InputError(
            f"The captioner '{name}' cannot be loaded ({type(error).__name__}). {ENCODER_REMEDY}"
        ) from error
