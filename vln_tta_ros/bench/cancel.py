"""Timing a cancel and a `stop` on their way to Nav2, while the navigator is busy with inference."""

import statistics
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from std_srvs.srv import Trigger

from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot_stack import RobotStack
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import assignments
from vln_tta_ros.adaptation.method import Method, StepContext
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.pilot.robot import Progress

_BUSY_SECONDS, _PATIENCE = 2.0, 60


class Busy(Method):
    """Runs a full-size ViT for two seconds after each waypoint, as a slow Tent would."""

    _vit: Vit | None = None

    @torch.no_grad()
    def after_step(self, moment: StepContext) -> None:
        self._vit, end = self._vit or Vit(768, 12), time.monotonic() + _BUSY_SECONDS
        while time.monotonic() < end:
            self._vit(torch.zeros(1, 3, 224, 224))


def time_cancels(settings: Mapping[str, object], count: int, scratch: Path) -> dict[str, float]:
    dataset, houses = generate_split("demo")
    assignment, heard = assignments(dataset, houses.values())[0], threading.Event()
    values = {**settings, "adapt": f"{__name__}:Busy", "state_dir": str(scratch / "state")}
    with NodeProcesses(scratch) as processes:
        driving = RobotStack(processes, RobotSpec(), values, assignment)
        driving.robot.nav2.on_cancel, base = heard.set, driving.trial.base
        stop = processes.node.create_client(Trigger, topics.STOP)
        driving.client.wait(stop.service_is_ready, _PATIENCE)

        def milliseconds(act: Callable[[], object]) -> float:
            driving.put(assignment)
            heard.clear()
            driving.client.send(assignment.task.instruction)
            driving.client.wait(lambda: base.nav_goal.progress is Progress.RUNNING, _PATIENCE)
            began = time.monotonic()
            act()
            if not heard.wait(_PATIENCE):
                raise RunError("Nav2's goal was never cancelled.")
            seconds = time.monotonic() - began
            driving.client.result()
            return 1000 * seconds

        cancels = [milliseconds(lambda: driving.client.cancel(wait=False)) for _ in range(count)]
        stops = [milliseconds(lambda: stop.call_async(Trigger.Request())) for _ in range(count)]
    return {
        "cancels": count,
        "median_ms": statistics.median(cancels),
        "worst_ms": max(cancels),
        "stop_median_ms": statistics.median(stops),
        "stop_worst_ms": max(stops),
    }
