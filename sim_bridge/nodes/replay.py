"""A benchmark over topics: this process is the bridge, and starts a navigator and an adapter."""

from collections.abc import Mapping
from pathlib import Path

from sim_bridge.evaluation.benchmark import Benchmark
from sim_bridge.nodes.bridge import Bridge
from sim_bridge.nodes.node_processes import NodeProcesses


def replay(benchmark: Benchmark, settings: Mapping[str, object], scratch: Path) -> str:
    """Run a benchmark over topics, and return its summary."""
    with NodeProcesses(scratch) as processes:
        processes.start(["navigator", "adapter"], settings)
        bridge = Bridge(processes.node, processes.check)
        bridge.connect()
        return benchmark.run(bridge.follow, bridge.give_feedback)
