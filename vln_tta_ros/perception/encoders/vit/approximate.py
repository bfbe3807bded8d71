"""Faster, approximate ways to compute the ViT's features."""

import copy
import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vln_tta_ros.core.observation import Pixels
from vln_tta_ros.core.system import cpu_has
from vln_tta_ros.perception.encoders.vit.crops import crop_on_device, crop_on_host
from vln_tta_ros.perception.encoders.vit.model import Vit, scaled

_LEAST_COSINE = 0.998
_WARM_UP_RUNS = 3
_log = logging.getLogger(__name__)


class _Pipeline(NamedTuple):
    crop: Callable[[Pixels, float, torch.device], Tensor]
    network: Callable[[Tensor], Tensor]


class GpuVit:
    """Runs the ViT on a GPU, with each shortcut that matches float32 on the first panorama."""

    def __init__(self, vit: Vit) -> None:
        self._vit, self._device = vit, vit.cls_token.device
        self._pipeline: _Pipeline | None = None
        self.shortcuts: list[str] = []
        """The names of those that passed."""

    @torch.no_grad()
    def encode(self, panorama: Pixels, heading: float) -> NDArray[np.float32]:
        self._pipeline = self._pipeline or self._choose(panorama, heading)
        return self._run(self._pipeline, panorama, heading)

    def _run(self, pipeline: _Pipeline, panorama: Pixels, heading: float) -> NDArray[np.float32]:
        return (
            pipeline.network(scaled(pipeline.crop(panorama, heading, self._device)))
            .float()
            .cpu()
            .numpy()
        )

    def _choose(self, panorama: Pixels, heading: float) -> _Pipeline:
        pipeline = _Pipeline(crop_on_host, self._vit)
        # At two headings, so that a graph that replays its first input is found out.
        exact = {each: self._run(pipeline, panorama, each) for each in (heading, heading + 1)}
        changes: dict[str, Callable[[_Pipeline], _Pipeline]] = {
            "views cut on the device": lambda pipeline: pipeline._replace(crop=crop_on_device),
            "half precision": lambda pipeline: pipeline._replace(network=_in_half(self._vit)),
            "a CUDA graph": lambda pipeline: pipeline._replace(network=_Graphed(pipeline.network)),
        }
        for name, change in changes.items():
            try:
                trial = change(pipeline)
                found = [self._run(trial, panorama, each) for each in exact]
                cosine = least_cosine(np.concatenate(found), np.concatenate([*exact.values()]))
                if not cosine >= _LEAST_COSINE:
                    raise RuntimeError(f"its features have a cosine of {cosine:.4f} to float32's")
            except RuntimeError as error:
                _log.warning("The ViT runs without %s: %s", name, error)
            else:
                pipeline = trial
                self.shortcuts.append(name)
        return pipeline


def least_cosine(features: NDArray[np.float32], exact: NDArray[np.float32]) -> float:
    lengths = np.linalg.norm(features, axis=1) * np.linalg.norm(exact, axis=1)
    return float(((features * exact).sum(1) / lengths).min())


def _in_half(vit: Vit) -> Callable[[Tensor], Tensor]:
    """Return the ViT in half precision, which also enables flash attention."""
    half = copy.deepcopy(vit).half()
    return lambda images: half(images.half())


class _Graphed:
    """Records the network's kernels at its first call, and replays them from then on."""

    _input: Tensor
    _output: Tensor

    def __init__(self, network: Callable[[Tensor], Tensor]) -> None:
        self._network = network
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, images: Tensor) -> Tensor:
        self._graph = self._graph or self._record(images)
        self._input.copy_(images)
        self._graph.replay()
        return self._output.clone()

    def _record(self, images: Tensor) -> torch.cuda.CUDAGraph:
        if not images.is_cuda:
            raise RuntimeError("the device is no GPU")
        self._input, side = images.clone(), torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # libraries choose their kernels, which a graph cannot record
            for _ in range(_WARM_UP_RUNS):
                self._network(self._input)
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._output = self._network(self._input)
        return graph


def approximately(vit: Vit) -> Callable[[Pixels, float], NDArray[np.float32]]:
    """Return the fastest function that encodes a panorama on the ViT's device."""
    if vit.cls_token.is_cuda:
        return GpuVit(vit).encode
    if cpu_has("avx512_bf16"):  # elsewhere torch emulates it, slowly
        return copy.deepcopy(vit).bfloat16().encode
    quick = _in_int8(vit)
    return lambda panorama, heading: quick.encode(panorama, heading, merging=True)


def _in_int8(vit: Vit) -> Vit:
    from vln_tta_ros.inference.onnx import OnnxGraph

    vit = copy.deepcopy(vit)
    for layers in (each for block in vit.blocks for each in (block.attn, block.mlp)):
        for name, layer in list(layers.items()):
            graph = OnnxGraph()
            output = graph.int8_linear(graph.INPUT, layer, scale_each_token=name == "fc2")
            layers[name] = graph.compile(output, keeps_buffers=False)
    return vit
