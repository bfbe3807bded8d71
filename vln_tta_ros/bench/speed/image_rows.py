"""The rows that start from pixels: the ViT, the way on to a waypoint, and the captioner."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.bench.speed import baseline, policy_rows, workload
from vln_tta_ros.bench.speed.timing import Work, compare_timings, time_interleaved
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import VIT
from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.plugins import require_extra
from vln_tta_ros.perception.camera import images
from vln_tta_ros.perception.encoders import captioner
from vln_tta_ros.perception.encoders.vit.approximate import approximately, least_cosine
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.perception.encoders.vit.weights import load_vit, weights_file

REAL_PANORAMA = "robot/coda_panorama.jpg"
_FRAME, _HEADING = (3840, 1920), 0.3


def panorama(data: Path | None, device: str, runs: int) -> dict[str, Any]:
    """Time the ViT. With a data root it uses real weights and a real picture, and adds a cosine."""
    require_transformers()
    picture = real_panorama(data)
    weights = weights_file(VIT, "") if picture else None
    sides = [partial(_ours, picture, weights, quick) for quick in (True, False)]
    ours, exact, theirs = time_interleaved([*sides, partial(_plain, picture)], device, runs)
    row = compare_timings(ours, theirs) | {"exact_ms": exact.ms}
    return row | ({"cosine": least_cosine(ours.result, exact.result)} if picture else {})


def waypoint(device: str, runs: int) -> dict[str, Any]:
    """Time a step from a panorama to both branches' logits."""
    models = {}
    for name, architecture in workload.MODELS.items():
        [timing] = time_interleaved([partial(_whole_steps, architecture)], device, runs)
        models[name] = {"ms": timing.ms / workload.STEPS, "peak_mb": timing.peak_mb}
    return {"ms": max(each["ms"] for each in models.values()), **models}


def captions(device: str, runs: int) -> dict[str, Any]:
    """Time BLIP for one view, batched and alone. Random weights write the longest captions."""
    require_transformers()
    sides = [partial(_caption, batch) for batch in (captioner.BATCH, 1)]
    ours, theirs = time_interleaved(sides, device, runs)
    return compare_timings(ours, theirs, captioner.BATCH)


def require_transformers() -> None:
    require_extra("captions", "transformers", "This row's baseline")


def real_panorama(data: Path | None) -> Path | None:
    """Return the data root's real panorama, or None without a data root."""
    picture = data / REAL_PANORAMA if data else None
    if picture and not picture.is_file():
        raise InputError(f"{picture}: does not exist. Put a 360 picture there, or omit --data.")
    return picture


def frame(path: Path | None) -> Pixels:
    """Return this picture as a 4K frame, or a frame of noise."""
    if path is None:
        return np.random.default_rng(0).integers(0, 256, (*_FRAME[::-1], 3), np.uint8)
    picture = images.decode_compressed(path.read_bytes())
    return np.asarray(cv2.resize(picture, _FRAME, interpolation=cv2.INTER_AREA), np.uint8)


def _ours(picture: Path | None, weights: Path | None, quick: bool, device: torch.device) -> Work:
    vit = (load_vit(VIT, weights) if weights else Vit(768, 12).eval()).to(device)
    return partial(approximately(vit) if quick else vit.encode, frame(picture), _HEADING)


def _plain(picture: Path | None, device: torch.device) -> Work:
    import transformers

    model = transformers.ViTModel(transformers.ViTConfig(), add_pooling_layer=False)
    return partial(baseline.encode, model.to(device).eval(), frame(picture), _HEADING)


def _whole_steps(architecture: str, device: torch.device) -> Work:
    encode = _ours(None, None, True, device)
    branches = Branches(workload.random_policy(architecture, workload.FULL_SIZE).to(device))
    episode = workload.straight_episodes(branches.frozen)[0]

    def work() -> None:
        for _ in episode.steps:
            encode()
        with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
            policy_rows.walk(branches, episode, Path(scratch), reduced=True)

    return work


def _caption(batch: int, device: torch.device) -> Work:
    import transformers

    config = transformers.BlipConfig()  # BLIP-base's sizes
    model = transformers.BlipForConditionalGeneration(config).to(device).eval()
    views = torch.randn(captioner.BATCH, 3, *[config.vision_config.image_size] * 2)
    return lambda: [captioner.caption_ids(model, each).shape[1] for each in views.split(batch)]
