"""Trying the faults in turn, in a process with mounts and a network of its own where it can."""

import json
import logging
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from vln_tta_ros.bench.faults import (
    benchmark_testbed,
    file_faults,
    harsh_nav2_faults,
    message_faults,
    mounts,
    nav2_faults,
    process_faults,
    robot_testbed,
    stop_faults,
)
from vln_tta_ros.bench.faults.graph_testbed import GraphTestbed
from vln_tta_ros.bench.faults.restartable_nodes import (
    FalseSuccess,
    GoalAfterTakeover,
    InvariantViolation,
    RestartableNodes,
)
from vln_tta_ros.core.errors import RunError, VlnTtaError
from vln_tta_ros.core.system import dies_with_parent
from vln_tta_ros.storage import files

Plan = Mapping[str, Sequence[str]]
_FAULTS: dict[str, Callable[[Any], None]] = {
    kind: fault
    for module in (
        benchmark_testbed,
        file_faults,
        harsh_nav2_faults,
        message_faults,
        nav2_faults,
        process_faults,
        robot_testbed,
        stop_faults,
    )
    for kind, fault in module.FAULTS.items()
}
_NO_MOUNTS = "The disk's faults need 'unshare -rm', which this system does not allow."
_LOG_LINES = 8
_log = logging.getLogger(__name__)


class _Outcome(NamedTuple):
    kind: str
    loss: str = ""
    violation: str = ""


def run_campaign(plan: Plan, seed: int) -> dict[str, object]:
    prefix, began = mounts.private_prefix(), time.monotonic()
    possible = {testbed: kinds for testbed, kinds in plan.items() if prefix or testbed != "disk"}
    with tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch:
        command = [
            *prefix,
            sys.executable,
            "-m",
            __name__,
            json.dumps(possible),
            str(seed),
            scratch,
        ]
        with subprocess.Popen(command, preexec_fn=dies_with_parent()) as child:
            try:
                child.wait()
            finally:
                child.terminate()
                child.wait()
        if child.returncode:
            raise RunError(f"The campaign has broken off with status {child.returncode}.")
        outcomes = [_Outcome(*each) for each in files.read_json(Path(scratch) / "outcomes.json")]
    tried = Counter(each.kind for each in outcomes)
    lost = Counter(each.kind for each in outcomes if each.loss)
    violations = Counter(each.violation for each in outcomes)
    return {
        "kinds": [{"kind": k, "tried": tried[k], "lost": lost[k]} for k in sorted(tried)],
        "losses": [{"kind": kind, "loss": loss} for kind, loss, _ in outcomes if loss],
        **({} if possible == plan else {"skipped": _NO_MOUNTS}),
        "faults": len(outcomes),
        "lost": lost.total(),
        "false_successes": violations[FalseSuccess.__name__],
        "goals_after_takeover": violations[GoalAfterTakeover.__name__],
        "seconds": round(time.monotonic() - began),
    }


def _try_all(plan: Plan, seed: int, scratch: Path) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    for name, kinds in plan.items():
        waiting, rng = deque(kinds), random.Random(f"{seed}/{name}")
        while waiting:  # after a loss, in a fresh testbed
            folder, loss = Path(tempfile.mkdtemp(dir=scratch)), ""
            with ExitStack() as stack:
                testbed = _build(name, folder, rng, stack)
                while waiting and not loss:
                    outcomes.append(_try(waiting.popleft(), testbed, folder))
                    kind, loss, _ = outcomes[-1]
                    _log.info("%d. %s: %s", len(outcomes), kind, loss or "nothing is lost.")
    return outcomes


def _try(kind: str, testbed: Any, folder: Path) -> _Outcome:
    try:
        _FAULTS[kind](testbed)
        testbed.audit()
    except (InvariantViolation, VlnTtaError, subprocess.TimeoutExpired) as error:
        for log in folder.glob("*.log"):
            _log.info("\n".join(log.read_text(errors="replace").splitlines()[-_LOG_LINES:]))
        return _Outcome(kind, str(error), type(error).__name__)
    return _Outcome(kind)


def _build(name: str, folder: Path, rng: random.Random, stack: ExitStack) -> Any:
    if name == "benchmark":
        return benchmark_testbed.BenchmarkTestbed(folder, rng)
    (state := folder / "state").mkdir()
    if name == "disk":
        stack.enter_context(mounts.mounted(state, "-t", "tmpfs", "-o", "size=24m", "tmpfs"))
    kind = robot_testbed.RobotTestbed if name == "robot" else GraphTestbed
    return kind(stack.enter_context(RestartableNodes(folder)), state, rng)


def _main(plan: str, seed: str, scratch: str) -> int:
    logging.basicConfig(format="%(message)s")
    _log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcomes = _try_all(json.loads(plan), int(seed), Path(scratch))
    except KeyboardInterrupt:
        return 130
    files.write_json(Path(scratch) / "outcomes.json", outcomes)
    return 0


if __name__ == "__main__":
    raise SystemExit(_main(*sys.argv[1:]))
