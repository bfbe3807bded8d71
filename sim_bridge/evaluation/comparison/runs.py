"""One method on one stream. A finished run is repeated only if its result may differ."""

import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sim_bridge.datasets.selection import RunMode, Selection
from sim_bridge.evaluation.benchmark import Benchmark
from sim_bridge.evaluation.episode_records import EPISODES_FILE
from sim_bridge.evaluation.lockstep import Lockstep
from vln_tta_ros.storage import files

_ACTIVITY = "activity.json"
_READ_LATER = (_ACTIVITY, EPISODES_FILE, "trajectories.json")


@dataclass(frozen=True)
class Run:
    """One method on one order of the episodes, and its folder."""

    selection: Selection
    settings: Mapping[str, object]
    folder: Path
    mode: RunMode

    def complete(self) -> "Run":
        benchmark = Benchmark(self.selection, self.settings, self.folder, self.mode)
        has_files = all((self.folder / name).exists() for name in _READ_LATER)
        if has_files and benchmark.is_finished():
            return self
        (self.folder / _ACTIVITY).unlink(missing_ok=True)
        with (
            tempfile.TemporaryDirectory(prefix="vln-tta-") as state,
            Lockstep({**self.settings, "state_dir": state}) as both,
        ):
            began = time.process_time()
            benchmark.run_in_process(both)
            seconds = {"cpu_seconds": time.process_time() - began}
        counts = both.agent.stats.counts + both.learner.stats.counts
        files.write_json(self.folder / _ACTIVITY, {**counts, **seconds})
        return self

    def activity(self) -> Any:
        return files.read_json(self.folder / _ACTIVITY)
