"""A frozen `eval` in batches, against one episode at a time."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.benchmark import Benchmark
from sim_bridge.evaluation.lockstep import Lockstep
from vln_tta_ros.storage import files


def measure(selection: Selection, settings: Mapping[str, object]) -> dict[str, Any]:
    """Time both ways once, with their loading and their scoring."""
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        outs, began = [Path(scratch) / name for name in ("batched", "plain")], time.perf_counter()
        Benchmark(selection, settings, outs[0]).run_batched()
        between = time.perf_counter()
        with Lockstep({**settings, "state_dir": f"{scratch}/state"}) as both:
            Benchmark(selection, settings, outs[1]).run_in_process(both)
        seconds, plain_seconds = between - began, time.perf_counter() - between
        ours, plain = (files.read_json(each / "trajectories.json") for each in outs)
    same = sum(a["trajectory"] == b["trajectory"] for a, b in zip(ours, plain, strict=True))
    return {
        "ratio": plain_seconds / seconds,
        "ms": 1000 * seconds / len(ours),
        "plain_ms": 1000 * plain_seconds / len(ours),
        "episodes": len(ours),
        "same_paths": same / len(ours),
    }
