"""The simulated robot, all nodes and the console, for someone to drive from a browser."""

import threading
from collections.abc import Mapping
from pathlib import Path

from sim_bridge.house.goals import house_goals
from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot_stack import RobotStack
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Assignment, assignments
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common.process import own_node
from vln_tta_ros.nodes.console.node import serve
from vln_tta_ros.perception.lidar.grid import Grid

_CHECK_SECONDS = 0.5
_SPEED = 3.0  # slow enough to watch, and to leave a browser some of two cores
_ON_A_MAP = (
    "Press 'Start a tour'. Then tap a place, name it 'desk', and type: go to the desk\n"
    "On a plain map the robot sees only grey, so it finds places by their names alone."
)


def run_console_demo(
    spec: RobotSpec,
    settings: Mapping[str, object],
    console: ConsoleSettings,
    grid: Grid | None,
    scratch: Path,
    log: Path,
) -> None:
    """Run until Ctrl-C, in the demo's house or on the given map."""
    dataset, houses = generate_split("demo", spec.seed)
    first = assignments(dataset, houses.values())[0]
    hints = _ON_A_MAP if grid else _in_the_house(first)

    def announce(links: str) -> None:
        print(f"{links}\n\n{hints}\n\nThe nodes write to {log}. Ctrl-C ends the demo.", flush=True)

    # The counters are stored under the robot's name, which would be the random namespace.
    settings = {**settings, "robot_name": settings.get("robot_name") or "demo"}
    with NodeProcesses(scratch, log) as processes:
        RobotStack(processes, spec, settings, grid or first, speed=_SPEED)
        failed = threading.Event()
        with own_node("console", processes.namespace, failed) as node:
            threading.Thread(target=_watch, args=(processes, failed), daemon=True).start()
            try:
                serve(node, console, failed, announce, title="Demo")
            finally:
                failed.set()
        processes.check()


def _watch(processes: NodeProcesses, failed: threading.Event) -> None:
    try:
        while not failed.wait(_CHECK_SECONDS):
            processes.check()
    except RunError:
        failed.set()


def _in_the_house(first: Assignment) -> str:
    goals = house_goals(first.house)
    rooms = [room.kind.names[0] for room in first.house.rooms]
    room = "kitchen" if "kitchen" in rooms else rooms[-1]
    thing = next(each.words for each in goals if not each.is_room)
    requests = [f"go to the {room}", f"find the {thing}", "where are you?", "go back"]
    return "\n  ".join(["Press 'Start a tour', which takes two minutes. Then type:", *requests])
