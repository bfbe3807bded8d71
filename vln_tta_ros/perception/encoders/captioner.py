"""A caption for each view, from BLIP or another image-to-text model of `transformers`."""

from pathlib import Path
from typing import Any

import torch

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.storage.hub import hub_file

USUAL_CAPTIONER = "Salesforce/blip-image-captioning-base"
BATCH = 6
_VIEW, _MOST_TOKENS = (640, 480), 20
_REMEDY = "Check the network, or name a folder that holds a copy with encoder_weights."


class Captioner:
    def __init__(self, source: str, device: str) -> None:
        """`source` is a folder or a hub name. Once it is cached, the network is not asked."""
        try:
            import transformers
        except ImportError as error:
            raise InputError(
                "Captioning a camera needs transformers. Install requirements/captions.txt."
            ) from error
        folder = Path(source).expanduser()
        name = str(folder) if source and folder.is_dir() else source or USUAL_CAPTIONER
        if not Path(name).is_dir():  # without a network, the library would retry for minutes
            hub_file(name, "config.json", _REMEDY)
        self._processor = _load(transformers.AutoProcessor, name)
        self._model = _load(transformers.AutoModelForImageTextToText, name).to(device).eval()

    @torch.no_grad()
    def describe(self, panorama: Pixels, heading: float) -> tuple[str, ...]:
        views, captions = list(cut_views(panorama, heading, *_VIEW)), []
        for start in range(0, len(views), BATCH):
            inputs = self._processor(images=views[start : start + BATCH], return_tensors="pt")
            ids = caption_ids(self._model, inputs["pixel_values"])
            captions += self._processor.batch_decode(ids, skip_special_tokens=True)
        return tuple(each.strip() for each in captions)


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
            f"The captioner '{name}' cannot be loaded ({type(error).__name__}). {_REMEDY}"
        ) from error
