"""The rows of `bench speed` that run the nodes as processes."""

import signal
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sim_bridge.datasets.selection import Selection
from sim_bridge.evaluation.benchmark import Benchmark
from sim_bridge.nodes.bridge import Bridge
from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.bench.speed import workload
from vln_tta_ros.bench.speed.processes import cpu_shares, megabytes
from vln_tta_ros.core.decision import BodyRequest, BodyResponse
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.policies.folder import save_policy

Follow = Callable[[Instruction, SimBody], object]
_SMALL = {"feature_width": 768}
_IDLE_NODES = ("navigator", "adapter", "pilot", "watchdog")
_SETTLE_SECONDS, _IDLE_SECONDS = 20, 20
_MEMORY_EVERY = 250


class _TimedBody(SimBody):
    def __init__(self, world: GraphWorld, task: Task) -> None:
        super().__init__(world, task)
        self.asked: list[float] = []

    def answer(self, request: BodyRequest) -> BodyResponse:
        self.asked.append(time.perf_counter())
        return super().answer(request)


class _Walks:
    """A saved random policy, and the milliseconds from each request to the next."""

    def __init__(self, architecture: str, network: Mapping[str, object], scratch: Path) -> None:
        policy = workload.random_policy(architecture, network)
        save_policy(policy, scratch / "policy")
        self._world, self._tasks = workload.grid_tasks(policy)
        self.settings = {
            "policy": str(scratch / "policy"),
            "state_dir": str(scratch / "state"),
            "adapt": f"eam+{workload.__name__}:Straight",
            "device": "cpu",
        }

    def time(self, follow: Follow) -> list[float]:
        steps: list[float] = []
        for task in self._tasks:
            follow(task.instruction, body := _TimedBody(self._world, task))
            steps += (1000 * np.diff(body.asked)).tolist()
        return steps


def topics_cost(runs: int, scratch: Path) -> dict[str, Any]:
    """Time what topics add to a step. The policy is small, so its variance hides nothing."""
    walks = _Walks("compact", _SMALL, scratch)
    agent = Agent(walks.settings | {"state_dir": str(scratch / "own")})
    with NodeProcesses(scratch) as processes:
        followers: list[Follow] = [_connected(processes, ["navigator"], walks.settings).follow]
        turns = [list(map(walks.time, (*followers, agent.follow))) for _ in range(1 + runs)][1:]
    over_topics, direct = np.median(turns, (0, 2)).tolist()
    return {"extra_ms": over_topics - direct, "ms": over_topics, "plain_ms": direct}


def contention(runs: int, scratch: Path) -> dict[str, Any]:
    """HAMT's 95th-percentile step while the adapter trains, and while it is held."""
    walks, idle, busy, shares = _Walks("hamt-r2r", workload.FULL_SIZE, scratch), [], [], []
    settings = walks.settings | {"eam.entropy_threshold": 2}  # every step passes the gate
    with NodeProcesses(scratch) as processes:
        bridge = _connected(processes, ["navigator", "adapter"], settings)
        adapter = processes.children["adapter"]
        walks.time(bridge.follow)  # fills the reservoir
        for _ in range(runs):
            adapter.send_signal(signal.SIGSTOP)
            try:
                idle += walks.time(bridge.follow)
            finally:
                adapter.send_signal(signal.SIGCONT)
            shares += cpu_shares([adapter.pid], lambda: busy.extend(walks.time(bridge.follow)))
        adapter.kill()  # its backlog is of no use
    idle_ms, busy_ms = np.percentile([idle, busy], 95, axis=1).tolist()
    figures = {"slowdown": busy_ms / idle_ms, "ms": busy_ms, "idle_ms": idle_ms}
    return figures | {"adapter_share": statistics.mean(shares)}


def idle(scratch: Path) -> dict[str, Any]:
    """Each node's share of a core, with no sensor publishing."""
    with NodeProcesses(scratch) as processes:
        settings = {"policy": "demo", "adapt": "auto", "state_dir": str(scratch / "state")}
        _connected(processes, _IDLE_NODES, settings)
        time.sleep(_SETTLE_SECONDS)
        pids = [child.pid for child in processes.children.values()]
        shares = cpu_shares(pids, lambda: time.sleep(_IDLE_SECONDS))
        processes.check()
    return {"share": max(shares), **dict(zip(_IDLE_NODES, shares, strict=True))}


def memory(selection: Selection, settings: Mapping[str, object], scratch: Path) -> dict[str, Any]:
    """The nodes' resident megabytes through a `replay`: after each 250 episodes, and at its end."""
    values = {**settings, "state_dir": str(scratch / "state")}
    benchmark, sizes = Benchmark(selection, values, scratch / "out"), []
    with NodeProcesses(scratch) as processes:
        bridge = _connected(processes, ["navigator", "adapter"], values)

        def follow(instruction: Instruction, body: SimBody) -> None:
            bridge.follow(instruction, body)
            sizes.append(
                {name: megabytes(each.pid, "VmRSS") for name, each in processes.children.items()}
            )

        benchmark.run(follow, bridge.give_feedback)
    marks = [*sizes[_MEMORY_EVERY - 1 :: _MEMORY_EVERY], sizes[-1]]
    series = {name: [round(each[name]) for each in marks] for name in sizes[0]}
    growth = max(each[-1] - each[0] for each in series.values())
    return {"growth_mb": growth, "episodes": len(sizes), **series}


def _connected(
    processes: NodeProcesses, names: Sequence[str], settings: Mapping[str, object]
) -> Bridge:
    processes.start(names, settings)
    bridge = Bridge(processes.node, processes.check)
    bridge.connect()
    processes.await_active("navigator")
    return bridge
