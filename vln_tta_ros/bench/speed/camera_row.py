"""The row `camera_step`: from a 4K JPEG to a waypoint, with the included R2R policy."""

import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from vln_tta_ros.bench.speed import image_rows
from vln_tta_ros.bench.speed.timing import Work, compare_timings, time_interleaved
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.encoder_loading import load_policy_encoder
from vln_tta_ros.navigator.episode_runner import EpisodeRunner
from vln_tta_ros.navigator.ring import ring_observation
from vln_tta_ros.perception.camera import images
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.perception.encoders.caption_bank import load_bank
from vln_tta_ros.perception.encoders.siglip.checkpoint import DEFAULT_SIGLIP, SiglipCheckpoint
from vln_tta_ros.perception.encoders.vit.approximate import least_cosine
from vln_tta_ros.policies.tokenizer import content_words
from vln_tta_ros.storage.hub import model_file

Encode = Callable[[Pixels, float], ViewFeatures]
_INSTRUCTION = Instruction("Walk past the windows and down the hallway. Stop at the glass door.")
_BASELINE_BATCH = 6


def measure(data: Path | None, device: str, runs: int) -> dict[str, Any]:
    """Time our step against transformers on 36 views, and compare its result with float32's."""
    image_rows.require_transformers()
    SiglipCheckpoint()  # downloads once, before three processes need it
    jpeg = images.encode_jpeg(image_rows.frame(image_rows.real_panorama(data)), quality=90)
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        sides = [
            partial(_step, jpeg, variant, scratch)
            for variant in ("auto", "float32", "transformers")
        ]
        ours, exact, baseline = time_interleaved(sides, device, runs)
    return compare_timings(ours, baseline) | {
        "float32_ms": exact.ms,
        **fidelity(ours.result, exact.result),
    }


def fidelity(views: ViewFeatures, exact: ViewFeatures) -> dict[str, float]:
    """Return the worst view's cosine to its exact embedding, and the share of words kept."""
    assert views.embeddings is not None and exact.embeddings is not None
    ours, wanted = (
        Counter(
            (view, word) for view, text in enumerate(each.captions) for word in content_words(text)
        )
        for each in (views, exact)
    )
    seen = exact.embeddings.any(1)
    cosine = least_cosine(views.embeddings[seen].astype("f"), exact.embeddings[seen].astype("f"))
    return {"cosine": cosine, "words_kept": (ours & wanted).total() / wanted.total()}


def _step(jpeg: bytes, variant: str, scratch: str, device: torch.device) -> Work:
    """`variant` is a precision of our encoder, or 'transformers'."""
    values = {"policy": "r2r-captions", "adapt": "eam", "device": device.type, "ring_headings": 6}
    agent = Agent(values | {"state_dir": f"{scratch}/{variant}"})
    if variant == "transformers":
        encode = _separate_views(device)
    else:
        encode = load_policy_encoder(replace(agent.settings, encoder_precision=variant)).encode

    def work() -> ViewFeatures:
        panorama = images.decode_compressed(jpeg)
        observation = ring_observation(panorama, agent.settings)
        views = encode(panorama, observation.pose.heading)
        runner = EpisodeRunner(agent.model, _INSTRUCTION, agent.stats)
        runner.decide(replace(observation, views=views, panorama=None), unchecked=True)
        return views

    return work


def _separate_views(device: torch.device) -> Encode:
    import transformers

    folder = model_file(DEFAULT_SIGLIP, "config.json").parent
    model = transformers.SiglipVisionModel.from_pretrained(folder).to(device).eval()
    siglip, size = SiglipCheckpoint(), model.config.image_size
    bank = load_bank(siglip)

    @torch.inference_mode()
    def encode(panorama: Pixels, heading: float) -> ViewFeatures:
        views = torch.from_numpy(cut_views(panorama, heading, size, size)).to(device)
        pixels = views.permute(0, 3, 1, 2) / 127.5 - 1
        batches = pixels.split(_BASELINE_BATCH if pixels.is_cpu else len(pixels))
        pooled = torch.cat([model(batch).pooler_output for batch in batches]).cpu()
        captions = bank.describe(torch.nn.functional.normalize(pooled), siglip.logit_scale)
        return ViewFeatures(CAPTIONS, captions=tuple(captions))

    return encode
