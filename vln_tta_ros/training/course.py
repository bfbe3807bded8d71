"""A whole training run in a folder: it resumes, and keeps the epoch that does best held out."""

import io
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import CONFIG_FILE
from vln_tta_ros.policies.folder import save_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.storage import files
from vln_tta_ros.training.imitation import Imitation
from vln_tta_ros.training.recipe import Recipe

_RESUME_FILE = "unfinished.pt"
_RECORD_FILE = "training.json"
_log = logging.getLogger(__name__)


def run_course(
    imitation: Imitation,
    examine: Callable[[Policy], Mapping[str, float]],
    recipe: Recipe,
    facts: Mapping[str, object],
    out: Path,
) -> Mapping[str, float]:
    """Returns the kept epoch's held-out scores. `facts` describe the data, for the record."""
    identity = {"recipe": asdict(recipe), **facts}
    epochs = _resume(imitation, identity, out)
    while imitation.epoch < recipe.imitation.epochs:
        started = time.process_time()
        loss = imitation.run_epoch()
        scores = examine(imitation.averaged)
        seconds = round(time.process_time() - started)
        epochs.append({"epoch": imitation.epoch, "loss": loss, "cpu_seconds": seconds, **scores})
        _log.info(
            "Epoch %d of %d: loss %.3f, held-out SR %.1f and SPL %.1f, %d s",
            *(imitation.epoch, recipe.imitation.epochs, loss, scores["sr"], scores["spl"], seconds),
        )
        buffer = io.BytesIO()
        torch.save({"identity": identity, "epochs": epochs, "state": imitation.state()}, buffer)
        files.write_atomically(out / _RESUME_FILE, buffer.getvalue())
        _keep_if_best(imitation, epochs, out)
    best = _best(epochs)
    files.write_json(out / _RECORD_FILE, {**identity, "kept": best})
    (out / _RESUME_FILE).unlink()
    return best


def _best(epochs: list[dict[str, float]]) -> dict[str, float]:
    return max(epochs, key=lambda scores: scores["sr"] + scores["spl"])


def _keep_if_best(imitation: Imitation, epochs: list[dict[str, float]], out: Path) -> None:
    if _best(epochs) is epochs[-1]:
        save_policy(imitation.averaged, out)


def _resume(imitation: Imitation, identity: dict[str, Any], out: Path) -> list[dict[str, float]]:
    path = out / _RESUME_FILE
    if not path.exists():
        if (out / CONFIG_FILE).exists():
            raise InputError(f"{out}: already holds a policy. Choose another --out.")
        out.mkdir(parents=True, exist_ok=True)
        return []
    stored = torch.load(path, map_location="cpu", weights_only=True)
    if stored["identity"] != identity:
        raise InputError(
            f"{path}: is from a run with other settings or data. Choose another --out."
        )
    imitation.restore(stored["state"])
    epochs: list[dict[str, float]] = stored["epochs"]
    _keep_if_best(imitation, epochs, out)  # the run may have died between its two writes
    _log.info("Resuming after epoch %d", imitation.epoch)
    return epochs
