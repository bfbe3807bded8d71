"""The simulator's share of a frozen R2R `eval`."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.benchmark import Benchmark
from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.simulator.body import SimBody
from vln_tta_ros.core.decision import BodyRequest, BodyResponse
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.roadmap import Roadmap


class _Clocked:
    """A body that adds up the time that its answers take."""

    drives = True
    body: SimBody
    seconds = 0.0

    def send(self, request: BodyRequest) -> None:
        self.body.send(request)

    def receive(self) -> BodyResponse:
        began = time.perf_counter()
        answer = self.body.receive()
        self.seconds += time.perf_counter() - began
        return answer

    def roadmap(self) -> Roadmap:
        return self.body.roadmap()

    def floor(self) -> None:
        self.body.floor()

    def wait(self, seconds: float) -> None:
        self.body.wait(seconds)

    def end(self, episode: Episode) -> None:
        self.body.end(episode)


def measure(selection: Selection, settings: Mapping[str, object]) -> dict[str, Any]:
    """Time all but the navigator and the adapter: loading, moving, scoring and writing."""
    clocked, following = _Clocked(), 0.0
    with (
        tempfile.TemporaryDirectory(prefix="vln-tta-") as scratch,
        Lockstep({**settings, "state_dir": scratch}) as both,
    ):

        def follow(instruction: Instruction, body: SimBody) -> None:
            nonlocal following
            clocked.body, start = body, time.perf_counter()
            both.follow(instruction, clocked)
            following += time.perf_counter() - start

        began = time.perf_counter()
        Benchmark(selection, settings, Path(scratch) / "out").run(follow, both.give_feedback)
        seconds = time.perf_counter() - began
    own = seconds - following + clocked.seconds
    return {"share": own / seconds, "moving_share": clocked.seconds / seconds, "seconds": seconds}
