"""Timing the sides of a row in turns, each in its own process to measure its peak memory."""

import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.inference.device import prepare_device

Work = Callable[[], Any]
Side = Callable[[torch.device], Work]
"""Prepares the work, which is not timed. It must be picklable."""

_prepared: list[Work] = []


class Timing(NamedTuple):
    """One side's median milliseconds, its peak memory, and its result."""

    ms: float
    peak_mb: float
    """Of the whole process; on a GPU, of torch's tensors there."""
    result: Any
    """Of the first run, which only warms up."""


def time_interleaved(sides: Sequence[Side], device: str, runs: int) -> list[Timing]:
    spawn = multiprocessing.get_context("spawn")
    try:
        with ExitStack() as stack:
            pools = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in sides]
            firsts = [p.submit(_warm_up, s, device) for p, s in zip(pools, sides, strict=True)]
            results = [each.result() for each in firsts]
            turns = [[pool.submit(_run).result() for pool in pools] for _ in range(runs)]
    except BrokenProcessPool as error:
        raise RunError("A side of the benchmark was killed. A row needs up to 12 GB.") from error
    if not turns:
        return [Timing(0.0, 0.0, result) for result in results]
    return [
        Timing(statistics.median(ms for ms, _ in own), own[-1][1], result)
        for own, result in zip(zip(*turns, strict=True), results, strict=True)
    ]


def compare_timings(ours: Timing, plain: Timing, count: int = 1) -> dict[str, Any]:
    """Return a row's figures. Each run held `count` of the unit that is reported."""
    return {
        "ratio": plain.ms / ours.ms,
        "ms": ours.ms / count,
        "plain_ms": plain.ms / count,
        "peak_mb": ours.peak_mb,
        "plain_peak_mb": plain.peak_mb,
    }


def _warm_up(side: Side, device: str) -> Any:
    _prepared.append(side(prepare_device(device, threads=1)))
    return _prepared[0]()


def _run() -> tuple[float, float]:
    began = time.perf_counter()
    _prepared[0]()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
        peak = torch.cuda.max_memory_allocated()
    else:
        peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1000 * (time.perf_counter() - began), peak / 1e6
