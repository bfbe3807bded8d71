"""A pretrained model's files, from a folder or the Hugging Face hub."""

import logging
import sys
from pathlib import Path
from typing import Any

from vln_tta_ros.core.errors import InputError

ENCODER_REMEDY = "Check the network, or name a folder that holds a copy with encoder_weights."
REVISIONS = {
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "google/vit-base-patch16-224": "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
}
"""The commits of the default models. Stored features fit only the weights that made them."""
_LOG_SECONDS = 5.0
_log = logging.getLogger(__name__)


def model_file(source: str, name: str, remedy: str = ENCODER_REMEDY) -> Path:
    """Return one file of the model that `source` names: a folder, or a name on the hub.

    A download shows a progress bar. Once a file is cached, the network is not asked again.
    """
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder / name
    if source.startswith(("/", ".", "~")):
        raise InputError(f"{folder}: is not a folder. Name the folder that holds the model.")
    revision = REVISIONS.get(source)
    if revision and _snapshot_file(source, revision, name).is_file():
        return _snapshot_file(source, revision, name)
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        cached = try_to_load_from_cache(source, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        bar = None if sys.stderr.isatty() else _logging_bar()
        return Path(hf_hub_download(source, name, revision=revision, tqdm_class=bar))
    except Exception as error:  # the hub's errors share no base class across its versions
        raise InputError(
            f"The {name} of '{source}' cannot be downloaded ({type(error).__name__}). {remedy}"
        ) from error


def _snapshot_file(source: str, revision: str, name: str) -> Path:
    """Return a file's place in the hub's cache, without the slow import of its HTTP client."""
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{source.replace('/', '--')}", "snapshots", revision, name)


def _logging_bar() -> Any:
    """Return a progress bar that logs whole lines. The hub's own is silent under `ros2 launch`."""
    from huggingface_hub.utils import tqdm

    class LoggingBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            pace = {"mininterval": _LOG_SECONDS, "miniters": 1}
            super().__init__(*args, **options | pace | {"disable": False, "ascii": True})

        def display(self, msg: str | None = None, pos: int | None = None) -> bool:
            if msg is None:
                _log.info("Downloading %s", self)
            return False

    return LoggingBar
