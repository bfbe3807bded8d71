"""Faults that kill a benchmark, which must resume to the results of an unbroken run."""

import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sim_bridge.evaluation import resume_state
from vln_tta_ros.bench.faults.restartable_nodes import PATIENCE, require
from vln_tta_ros.core.system import dies_with_parent
from vln_tta_ros.storage import files

_EPISODES = 16
_FLAGS = ["--dataset", "house", "--limit", str(_EPISODES), "--device", "cpu"]
# At this rate, one update too few or too many changes the later decisions.
for _setting in ("learning_rate=3e-3", "entropy_threshold=2", "batch_size=2"):
    _FLAGS += ["--set", f"eam.{_setting}"]


class BenchmarkTestbed:
    """Runs a benchmark command, and compares a resumed run with an unbroken one."""

    def __init__(self, scratch: Path, rng: random.Random) -> None:
        self.rng, self.out, self._scratch = rng, scratch / "out", scratch
        self.finish(self.start("eval"))
        self._unbroken = self._results()
        shutil.rmtree(self.out)

    def start(self, subcommand: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [sys.executable, "-m", "vln_tta_ros", subcommand, *_FLAGS, "--out", self.out],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"TMPDIR": str(self._scratch)},
            preexec_fn=dies_with_parent(),
        )

    def finish(self, run: "subprocess.Popen[str]", status: int = 0) -> None:
        try:
            output, _ = run.communicate(timeout=2 * PATIENCE)  # its nodes hold the pipe too
        finally:
            run.kill()
        require(run.returncode == status, f"The benchmark failed. {output[-500:]}")

    def audit(self) -> None:
        require(self._results() == self._unbroken, "The results are not an unbroken run's.")
        require(not (self.out / resume_state.FOLDER).exists(), "Its state is left behind.")
        shutil.rmtree(self.out)

    def _results(self) -> object:
        share = files.read_json(self.out / "metrics.json")["run"]["auxiliary_used"]
        return files.read_json(self.out / "trajectories.json"), share


def _kill(subcommand: str, testbed: BenchmarkTestbed) -> None:
    run, log = testbed.start(subcommand), testbed.out / resume_state.FOLDER / resume_state.LOG
    count, deadline = testbed.rng.randint(2, _EPISODES // 2), time.monotonic() + PATIENCE
    try:
        while not log.exists() or log.read_text().count("\n") < count:
            require(run.poll() is None and time.monotonic() < deadline, "It does not get going.")
            time.sleep(0.01)
        time.sleep(testbed.rng.uniform(0, 0.1))
    finally:
        run.kill()
    testbed.finish(run, status=-9)
    testbed.finish(testbed.start(subcommand))
    resumed = files.read_json(testbed.out / "metrics.json")["run"].get("resumed_after", 0)
    require(resumed >= count, f"It carried on after {resumed} episodes, and had done {count}.")


FAULTS: dict[str, Callable[[BenchmarkTestbed], None]] = {
    "kill-eval": partial(_kill, "eval"),
    "kill-replay": partial(_kill, "replay"),
}
