"""Timing the journal at two sizes, and counting what a robot writes for an episode."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.bench.grid import RandomViewSource, grid
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.storage.episodes.journal import Journal

_COMMIT_EVERY = 200
ROBOT_SETTINGS = {
    "policy": "indoor-v2",
    "adapt": "auto",
    "publish_every": 25,
    "commit_every": _COMMIT_EVERY,
}
"""As robot.launch.xml has them."""
_FEW, _LISTED, _TIMED, _SIDE = 100, 10_000, 30, 6
_COPIES_OF_A_FILE = 50_000  # ext4 allows 65,000 links
_TEXTS = (
    "Walk past the sofa, turn left into the kitchen and stop by the sink.",
    "Go down the hallway, pass the stairs and wait at the bedroom door.",
    "Leave the bathroom, turn right and stop next to the table.",
)


def time_journal(many: int, scratch: Path) -> dict[str, float]:
    """Compare a journal of `many` episodes with one of 100."""
    episode, written = _run_robot(scratch / "robot", min(_COMMIT_EVERY, many))
    few, large = (_filled(scratch / str(n), episode, n) for n in (_FEW, many))
    figures: dict[str, float] = {"episodes": many}
    for name, use in (("poll", _poll), ("append", _append)):
        turns = [
            [_milliseconds(use, each, episode) for each in (few, large)] for _ in range(_TIMED)
        ]
        small_ms, ms = map(statistics.median, zip(*turns, strict=True))
        figures |= {f"{name}_ratio": ms / small_ms, f"{name}_ms": ms}
    listed = _filled(scratch / "listed", episode, min(_LISTED, many))
    for name in ("first_list_s", "list_s"):
        began = time.perf_counter()
        listed.summaries(listed.entries())
        figures[name] = time.perf_counter() - began
    return figures | {"written_kb": written / 1e3}


def _run_robot(state: Path, count: int) -> tuple[Episode, float]:
    """Run one period between commits. Return an episode, and the bytes written for each."""
    with Lockstep({**ROBOT_SETTINGS, "state_dir": str(state)}) as both:
        graph = grid(_SIDE)
        world = GraphWorld({"grid": graph}, RandomViewSource(both.agent.model.branches.frozen))
        starts, before = list(graph.positions), _bytes_written()
        for number in range(count):
            instruction = Instruction(_TEXTS[number % len(_TEXTS)])
            task = Task("", "grid", starts[7 * number % len(starts)], number, instruction)
            episode = both.follow(instruction, SimBody(world, task))
        return episode, (_bytes_written() - before) / count


def _bytes_written() -> int:
    fields = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(fields["wchar"])


def _filled(state: Path, episode: Episode, count: int) -> Journal:
    """Return a journal whose bags are links to a few real ones, as an earlier release left it."""
    journal = Journal(state)
    for number in range(1, count + 1):
        if number % _COPIES_OF_A_FILE == 1:
            source = journal.append(episode).path
            parts = list(source.iterdir())
        else:
            (folder := source.with_name(f"{number:08d}_copy-{number}")).mkdir()
            for path in parts:
                os.link(path, folder / path.name)
    journal.prepare()
    return journal


def _poll(journal: Journal, episode: Episode) -> None:
    """Do what the adapter does when an episode has ended."""
    journal.with_id(episode.id[::-1])
    journal.labels()
    journal.after(journal.newest(1)[0].number - 1, episode.encoder)


def _append(journal: Journal, episode: Episode) -> None:
    """Do what the navigator does, at the journal's cap."""
    entry = journal.append(replace(episode, id=f"timed-{time.monotonic_ns()}"))
    journal.trim(journal.size() - entry.size() // 2, set)


def _milliseconds(
    use: Callable[[Journal, Episode], None], journal: Journal, episode: Episode
) -> float:
    began = time.perf_counter()
    use(journal, episode)
    return 1000 * (time.perf_counter() - began)
