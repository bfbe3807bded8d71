"""The training loop: it resumes, and keeps the epoch with the best held-out scores."""

import io
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import CONFIG_FILE
from vln_tta_ros.policies.folder import save_policy
from vln_tta_ros.storage import files
from vln_tta_ros.storage.provenance import code_stamp, refuse_other_code
from vln_tta_ros.training.trainer import Trainer

_RESUME_FILE = "unfinished.pt"
_RECORD_FILE = "training.json"
_log = logging.getLogger(__name__)

Scores = dict[str, float]


class Validation(NamedTuple):
    """How to score a network on the held-out buildings, and which scores choose the epoch."""

    score: Callable[[], Mapping[str, float]]
    """Scores the averaged network on the held-out buildings."""
    criteria: Sequence[str]
    """The scores whose sum picks the epoch."""

    def best(self, epochs: list[Scores]) -> Scores:
        return max(epochs, key=lambda scores: sum(scores[name] for name in self.criteria))


def run_training(
    trainer: Trainer[Any], validation: Validation, identity: dict[str, Any], out: Path
) -> Scores:
    """Train into `out`, and return the kept epoch's scores. `identity` is the recipe and data."""
    epochs = _resume(trainer, identity, out)

    def keep_if_best() -> None:
        if epochs and validation.best(epochs) is epochs[-1]:
            save_policy(trainer.averaged, out)

    keep_if_best()  # the run may have died between its two writes
    while trainer.epoch < trainer.schedule.epochs:
        started = time.process_time()
        loss = trainer.run_epoch()
        scores = validation.score()
        seconds = round(time.process_time() - started)
        epochs.append({"epoch": trainer.epoch, "loss": loss, "cpu_seconds": seconds, **scores})
        criteria = " and ".join(f"{name} {scores[name]:.1f}" for name in validation.criteria)
        _log.info(
            "Epoch %d of %d: loss %.3f, held-out %s, %d s",
            *(trainer.epoch, trainer.schedule.epochs, loss, criteria, seconds),
        )
        buffer = io.BytesIO()
        progress = {"epochs": epochs, "state": trainer.state()}
        torch.save({"identity": identity, "code": code_stamp(), **progress}, buffer)
        files.write_atomically(out / _RESUME_FILE, buffer.getvalue())
        keep_if_best()
    files.write_json(out / _RECORD_FILE, {**identity, "kept": validation.best(epochs)})
    (out / _RESUME_FILE).unlink()
    return validation.best(epochs)


def is_finished(identity: Mapping[str, Any], out: Path) -> bool:
    if (out / _RESUME_FILE).exists() or not (out / _RECORD_FILE).exists():
        return False
    record = files.read_json(out / _RECORD_FILE)
    return isinstance(record, dict) and _is_same_run(record, identity)


def _is_same_run(stored: Mapping[str, Any], identity: Mapping[str, Any]) -> bool:
    # An earlier release stored fewer of the inputs' checksums.
    inputs = identity.get("inputs", {}) | stored.get("inputs", {})
    completed = {**stored, "inputs": inputs}
    return all(completed.get(key) == value for key, value in identity.items())


def _resume(trainer: Trainer[Any], identity: dict[str, Any], out: Path) -> list[Scores]:
    path = out / _RESUME_FILE
    if not path.exists():
        if (out / CONFIG_FILE).exists():
            raise InputError(f"{out}: already holds a policy. Choose another --out.")
        out.mkdir(parents=True, exist_ok=True)
        return []
    stored = torch.load(path, map_location="cpu", weights_only=True)
    if not _is_same_run(stored["identity"], identity):
        raise InputError(
            f"{path}: is from a run with other settings or data. Choose another --out."
        )
    refuse_other_code(path, stored.get("code", {}), code_stamp())
    trainer.restore(stored["state"])
    _log.info("Resuming after epoch %d", trainer.epoch)
    return list(stored["epochs"])
