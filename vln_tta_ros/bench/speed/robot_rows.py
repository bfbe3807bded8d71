"""The rows of `bench speed` that say what the nodes cost a robot's computer.

Each starts the nodes from a folder of source, so that another version can be measured in turns.
"""

import math
import os
import statistics
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sim_bridge.house.splits import generate_split
from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.base import MobileBase
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial, assignments
from sim_bridge.scenes.world import World
from sim_bridge.scenes.world_files import FURNISHED, load_world
from vln_tta_ros.bench.speed.large_building import cells_of, copy_look, copy_place
from vln_tta_ros.bench.speed.processes import cpu_seconds, cpu_shares, megabytes
from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.memory.sightings.store import SightingStore
from vln_tta_ros.nodes.clients.commander import Commander

Figures = dict[str, float]
_PATIENCE_SECONDS = 300
_NAVIGATOR = {"adapt": "auto", "device": "cpu"}
_NAVIGATOR |= dict.fromkeys(("look_timeout", "move_timeout"), str(_PATIENCE_SECONDS))
_PILOT = {"use_sim_time": True, "sensor_timeout": 60, "navigator_timeout": 60}
_TOUR_SPEED, _TEXTURED_SPEED = 3.0, 1.5  # textures take longer to render
_TOURED_PLACES = 3
_MANY_PLACES = 4000
_ROUTE = "Walk out of the room, turn left and stop by the door."
_SEARCHED_PLACES, _REQUESTS = 10, 3
_CATCH_UP_SECONDS = 2  # for the key frames of the last drive
_POLL_SECONDS = 0.005
_SETTLE_SECONDS = 10  # it builds its roadmap, and is awake for a while after its first pose
_IDLE_SECONDS = 10


def navigator_start(against: Path | None, runs: int, scratch: Path) -> dict[str, Any]:
    """The navigator's CPU seconds until it is active, with warm caches."""
    _in_turns(_start, against, 1, scratch)  # fills the caches
    return _in_turns(_start, against, runs, scratch)


def navigator_size(against: Path | None, scratch: Path) -> dict[str, Any]:
    """The navigator's resident megabytes, and their peak, once it has looked and has searched."""
    return _in_turns(_size, against, 1, scratch)


def large_size(against: Path | None, scratch: Path) -> dict[str, Any]:
    """The same with 4,000 more places, once it has also been given a route."""
    return _in_turns(_large_size, against, 1, scratch)


def first_goal(against: Path | None, scratch: Path) -> dict[str, Any]:
    """The navigator's and the pilot's CPU seconds, from a request for a thing to Nav2's goal."""
    return _in_turns(_first_goal, against, 1, scratch)


def idle_pilot(against: Path | None, runs: int, scratch: Path) -> dict[str, Any]:
    """The pilot's share of a core, while the robot stands and all its sensors publish."""
    return _in_turns(_idle, against, runs, scratch)


def _in_turns(
    measure: Callable[[NodeProcesses, Path | None], Figures],
    against: Path | None,
    runs: int,
    scratch: Path,
) -> dict[str, Any]:
    """Return the medians of this version's figures, and with the prefix other_, of the other's."""
    if against and not (against / "vln_tta_ros/nodes").is_dir():
        raise InputError(f"{against}: has no vln_tta_ros/nodes. Name a copy of the repository.")
    sources = {"": None, "other_": against} if against else {"": None}
    samples: dict[str, list[float]] = {}
    for _ in range(runs):
        for prefix, source in sources.items():
            folder = scratch / f"{prefix}nodes"
            folder.mkdir(exist_ok=True)
            with NodeProcesses(folder) as processes:
                for name, value in measure(processes, source).items():
                    samples.setdefault(prefix + name, []).append(value)
    return {name: statistics.median(values) for name, values in samples.items()}


def _start(processes: NodeProcesses, source: Path | None) -> Figures:
    pid = _launch_navigator(processes, source)
    return {"cpu_s": cpu_seconds(pid), "ready_mb": megabytes(pid, "VmRSS")}


def _size(processes: NodeProcesses, source: Path | None) -> Figures:
    pid = _launch_navigator(processes, source)
    _add_robot(processes, source, _TOUR_SPEED)
    with Commander(processes.namespace, _PATIENCE_SECONDS) as robot:
        _tour_a_little(robot)
        robot.find("a red sofa")
    return {"resident_mb": megabytes(pid, "VmRSS"), "peak_mb": megabytes(pid, "VmHWM")}


def _large_size(processes: NodeProcesses, source: Path | None) -> Figures:
    pid = _launch_navigator(processes, source)
    _add_robot(processes, source, _TOUR_SPEED)
    with Commander(processes.namespace, _PATIENCE_SECONDS) as robot:
        _tour_a_little(robot)
        buildings = Buildings(processes.scratch / "state")
        [name] = buildings.place_counts()
        copy_place(buildings[name], cells_of(_MANY_PLACES))
        if (sightings := sightings_file(buildings.state, name)).exists():
            copy_look(SightingStore(sightings, math.inf), cells_of(_MANY_PLACES))
        robot.go(_ROUTE)
        robot.find("a red sofa")
    return {"resident_mb": megabytes(pid, "VmRSS"), "peak_mb": megabytes(pid, "VmHWM")}


def _first_goal(processes: NodeProcesses, source: Path | None) -> Figures:
    _launch_navigator(processes, source)
    world = load_world(FURNISHED)
    base = _add_robot(processes, source, _TEXTURED_SPEED, world)
    pids = [child.pid for child in processes.children.values()]
    used: list[float] = []
    with Commander(processes.namespace, _PATIENCE_SECONDS) as robot, ThreadPoolExecutor(1) as pool:
        _tour_a_little(robot, _SEARCHED_PLACES)
        for text in (each.text for each in world.requests if each.kind == "object"):
            if len(used) == _REQUESTS:
                break
            time.sleep(_CATCH_UP_SECONDS)
            goals, before = len(base.goals), sum(map(cpu_seconds, pids))
            errand = pool.submit(robot.go, text)
            while len(base.goals) == goals and not errand.done():
                time.sleep(_POLL_SECONDS)
            if len(base.goals) > goals:
                used.append(sum(map(cpu_seconds, pids)) - before)
            errand.result()
    if not used:
        raise RunError("The robot has set off for none of the requests.")
    return {"cpu_s": statistics.median(used), "requests": len(used)}


def _tour_a_little(robot: Commander, places: int = _TOURED_PLACES) -> None:
    has_seen_enough = threading.Event()

    def on_progress(now: Any) -> None:
        if now.visited >= places:
            has_seen_enough.set()

    result = robot.tour(on_progress=on_progress, cancel=has_seen_enough)
    if not has_seen_enough.is_set():
        raise RunError(f"The tour has ended after {result.visited} places. {result.error_msg}")


def _idle(processes: NodeProcesses, source: Path | None) -> Figures:
    _add_robot(processes, source, speed=1.0)
    pid = processes.children["pilot"].pid
    time.sleep(_SETTLE_SECONDS)
    [share] = cpu_shares([pid], lambda: time.sleep(_IDLE_SECONDS))
    processes.check()
    return {"share": share}


def _add_robot(
    processes: NodeProcesses, source: Path | None, speed: float, world: World | None = None
) -> MobileBase:
    """Start the simulated robot and its pilot in a world, or else in the demo's house."""
    spec = RobotSpec(has_map=True)
    trial = Trial(spec)
    if world:
        trial.put_in_world(world)
    else:
        dataset, houses = generate_split("demo", spec.seed)
        trial.put(assignments(dataset, houses.values())[0])
    RobotOnTopics(processes, processes.node, trial, spec, speed)
    _launch(processes, "pilot", spec.pilot_settings(is_textured=bool(world)) | _PILOT, source)
    return trial.base


def _launch_navigator(processes: NodeProcesses, source: Path | None) -> int:
    """Start the navigator with the policy that its version gives a robot."""
    is_earlier = source is not None and not (source / "models/indoor-v2").is_dir()
    policy = "indoor" if is_earlier else "indoor-v2"
    return _launch(processes, "navigator", _NAVIGATOR | {"policy": policy}, source)


def _launch(
    processes: NodeProcesses, name: str, settings: Mapping[str, object], source: Path | None
) -> int:
    """Start a node, wait until it is active, and return its process id."""
    before = Path.cwd()
    os.chdir(source or processes.scratch)  # python -m looks in the working directory first
    try:
        processes.start([name], {**settings, "state_dir": str(processes.scratch / "state")})
    finally:
        os.chdir(before)
    processes.await_active(name)
    return processes.children[name].pid
