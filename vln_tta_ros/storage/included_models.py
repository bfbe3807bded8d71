"""Finding the models that are installed with this package."""

import logging
from functools import cache
from pathlib import Path

POLICY_NAMES = ("indoor-v2", "indoor", "r2r-captions", "reverie-captions")
_TERMS = (
    "It was trained on data derived from Matterport3D, whose terms allow only non-commercial "
    "academic use: http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf"
)
_log = logging.getLogger(__name__)


def included_folder(name: str) -> Path:
    """Return a folder of the repository's top, in an installed package or in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / name
    return installed if installed.is_dir() else package.parent / name


def included_model(name: str) -> Path:
    """Return the folder of `models/<name>`."""
    return included_folder("models") / name


@cache
def show_terms(folder: Path) -> None:
    """Log the terms of an included policy, once in a process. Other folders have none."""
    for name in POLICY_NAMES:
        if (folder / "model.safetensors").resolve().parent == included_model(name):
            _log.warning("The policy is %s. %s", name, _TERMS)
