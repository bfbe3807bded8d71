"""Checking each CUDA path against the CPU, and timing it. It needs no ROS and no download."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sim_bridge.datasets.loading import load_stream
from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.quick_run import quick_run
from vln_tta_ros.adaptation.branch_runner import BranchRunner
from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.bench.speed import image_rows, workload
from vln_tta_ros.core.errors import VlnTtaError
from vln_tta_ros.perception.encoders.siglip.model import ImageTower, TowerConfig
from vln_tta_ros.perception.encoders.vit.approximate import GpuVit, least_cosine
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.policies.config import DEMO_POLICY, read_config
from vln_tta_ros.policies.policy import Policy

Check = Callable[[torch.device], Any]
_CPU = torch.device("cpu")
_EXACT, _REDUCED = 0.9999, 0.99  # the least cosines to the CPU's float32
_NETWORKS = ("recbert-r2r", "hamt-r2r", "hamt-r4r", "duet-r2r", "vilbert-reverie")
_EPISODES = 10


def check_device(device: torch.device, small: Mapping[str, object] | None = None) -> list[Any]:
    """Return a row for each path. `small` replaces the released sizes, for a test."""
    rows = []
    for name, least, exact, own in _paths(small):
        row: dict[str, object] = {"path": name}
        try:
            expected, found = exact(_CPU), own(device)  # which also warms the device up
            began = time.perf_counter()
            own(device)
            row["ms"] = 1000 * (time.perf_counter() - began)
            row["cosine"] = cosine = least_cosine(np.atleast_2d(found), np.atleast_2d(expected))
            row["ok"] = cosine >= least
        except (RuntimeError, ValueError, VlnTtaError) as error:  # the other paths still count
            row |= {"ok": False, "error": str(error)}
        rows.append(row)
    return rows


def _paths(small: Mapping[str, object] | None) -> Iterator[tuple[str, float, Check, Check]]:
    for architecture in _NETWORKS:
        network = workload.FULL_SIZE if small is None else small
        on = _copies(workload.random_policy(architecture, network))
        exact = partial(_logits, on, False)
        yield f"{architecture} logits", _EXACT, exact, exact
        yield f"{architecture} reduced", _REDUCED, exact, partial(_logits, on, True)
        yield f"{architecture} gradients", _EXACT, *[partial(_gradients, on)] * 2  # type: ignore[misc]
    yield "demo policy with study, eam, recall and guard", _REDUCED, _demo_ends, _demo_ends
    vit, picture = (
        _copies(Vit(*((768, 12) if small is None else (64, 2))).eval()),
        image_rows.frame(None),
    )
    quick = cache(lambda device: GpuVit(vit(device)))
    yield (
        "ViT with its shortcuts",
        _REDUCED,
        lambda device: vit(device).encode(picture, 0.3),
        lambda device: quick(device).encode(picture, 0.3),
    )
    sizes = TowerConfig() if small is None else TowerConfig(32, 32, 1, 2)
    tower, images = _copies(ImageTower(sizes).eval()), torch.rand(4, 3, 224, 224)
    yield "SigLIP's image tower", _REDUCED, *[partial(_image_tokens, tower, images)] * 2  # type: ignore[misc]


def _copies(network: Any) -> Callable[[torch.device], Any]:
    """Return a function that gives the network on a device, and copies it there only once."""
    return cache(lambda device: network if device == _CPU else copy.deepcopy(network).to(device))


def _logits(on: Callable[[torch.device], Policy], reduced: bool, device: torch.device) -> Any:
    policy = on(device)
    episode = workload.straight_episodes(policy)[0]
    runner = BranchRunner(Branches(policy), episode.instruction, both=True, reduced=reduced)
    return _finite(
        torch.cat([row for both in runner.retrace(policy.trace(episode)) for row in both])
    )


def _gradients(on: Callable[[torch.device], Policy], device: torch.device) -> Any:
    branches = Branches(on(device))
    steps = branches.auxiliary.rescore(workload.straight_episodes(branches.frozen)[:2])
    loss = torch.stack([row.log_softmax(0)[-1] for own in steps for row in own]).sum()
    gradients = torch.autograd.grad(loss, list(branches.adaptable.values()), allow_unused=True)
    return _finite(torch.cat([each.flatten()[:64] for each in gradients if each is not None]))


def _demo_ends(device: torch.device) -> Any:
    """Return where episodes end, with the speaker, the goal scorer and the adapter at work."""
    selection = Selection("house", "demo", limit=_EPISODES)
    dataset, world = load_stream(selection, read_config(DEMO_POLICY))
    attempts = quick_run({"adapt": "study+auto", "device": device.type}, world, dataset.tasks)
    ends = (dataset.graphs[t.building].positions[attempts[t.id].path[-1]] for t in dataset.tasks)
    return np.array(list(ends)).ravel()


@torch.no_grad()
def _image_tokens(on: Callable[[torch.device], Any], images: Tensor, device: torch.device) -> Any:
    kind = torch.float16 if device.type == "cuda" else torch.float32
    return on(device).to(kind)(images.to(device, kind)).flatten(1).float().cpu().numpy()


def _finite(values: Tensor) -> Any:
    return values.detach().nan_to_num(float("nan"), 0.0, 0.0).cpu().numpy()
