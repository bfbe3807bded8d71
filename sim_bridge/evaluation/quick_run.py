"""A quick run on the graph that leaves nothing behind, to set beside another run."""

import tempfile
from collections.abc import Mapping, Sequence

from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.core.protocols import Attempt, Task


def quick_run(
    settings: Mapping[str, object], world: GraphWorld, tasks: Sequence[Task]
) -> dict[str, Attempt]:
    attempts = {}
    with (
        tempfile.TemporaryDirectory(prefix="vln-tta-") as state,
        Lockstep({**settings, "state_dir": state}) as both,
    ):
        for task in tasks:
            both.follow(task.instruction, body := SimBody(world, task))
            attempts[task.id] = body.episode_log.attempt
    return attempts
