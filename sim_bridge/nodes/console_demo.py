"""The simulated robot, all nodes and the console, for someone to drive from a browser."""

import threading
from collections.abc import Mapping
from pathlib import Path

from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot_stack import RobotStack
from sim_bridge.robot.finding import RobotInWorld
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.scenes.world import World
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.common.process import own_node
from vln_tta_ros.nodes.console.node import serve
from vln_tta_ros.perception.lidar.grid import Grid

_CHECK_SECONDS = 0.5
_DISCOVERY_SECONDS = 30.0
_SPEED = 3.0  # slow enough to watch, and to leave a browser some of two cores
_ON_A_MAP = (
    "Press 'Start a tour'. Then tap a place, name it 'desk', and type: go to the desk\n"
    "On a plain map the robot sees only grey, so it finds places by their names alone."
)


def run_console_demo(
    spec: RobotSpec,
    settings: Mapping[str, object],
    console: ConsoleSettings,
    scenery: World | Grid,
    scratch: Path,
    log: Path,
) -> None:
    """Run until Ctrl-C, in a textured world or on a plain map."""
    hints = _ON_A_MAP
    if isinstance(scenery, World):
        _tour_first(scenery, spec, settings)
        hints = _in_a_world(scenery)
    print("Starting the robot's nodes.", flush=True)

    def announce(links: str) -> None:
        print(f"{links}\n\n{hints}\n\nThe nodes write to {log}. Ctrl-C ends the demo.", flush=True)

    # The counters are stored under the robot's name, which would be the random namespace.
    settings = {**settings, "robot_name": settings.get("robot_name") or "demo"}
    with NodeProcesses(scratch, log) as processes:
        RobotStack(processes, spec, settings, scenery, speed=_SPEED).await_location()
        failed = threading.Event()
        with own_node("console", processes.namespace, failed) as node:
            threading.Thread(target=_watch, args=(processes, failed), daemon=True).start()
            try:
                serve(node, console, failed, announce, title="Demo", patience=_DISCOVERY_SECONDS)
            finally:
                failed.set()
        processes.check()


def _watch(processes: NodeProcesses, failed: threading.Event) -> None:
    try:
        while not failed.wait(_CHECK_SECONDS):
            processes.check()
    except RunError:
        failed.set()


def _tour_first(world: World, spec: RobotSpec, settings: Mapping[str, object]) -> None:
    """Tour without the nodes and their clock, so that the first request finds its thing."""
    print("Loading the image model. The first run downloads it.", flush=True)
    robot = RobotInWorld(world, spec, settings)
    print("The robot tours the building.", flush=True)
    robot.tour()


def _in_a_world(world: World) -> str:
    present = [each.text for each in world.requests if each.kind != "absent"][:3]
    absent = [each.text for each in world.requests if each.kind == "absent"][:1]
    requests = map(ascii, [*present, *absent, "go back"])
    return "\n  ".join(["Type any thing or room, such as:", *(each[1:-1] for each in requests)])
