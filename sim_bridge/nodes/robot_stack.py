"""The whole robot stack across processes, against the simulated robot in this one."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.progress import progress_bar
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Assignment, Trial
from sim_bridge.scenes.world import World
from vln_tta_ros.action import Tour
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.nodes.clients.navigator_client import NavigatorClient
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.pilot.settings import PilotSettings

_START_SECONDS = 120
SPEED = 5.0
# The clock runs fast, and five processes may share two cores.
_PATIENT_PILOT = {"sensor_timeout": 30, "navigator_timeout": 10, "heartbeat_timeout": 5}
_PATIENT_NAVIGATOR = {"look_timeout": 600, "move_timeout": 600}


class RobotStack:
    """Runs all four nodes as processes, on a simulated robot in this process."""

    MAP_BUILDING = "map"

    def __init__(
        self,
        processes: NodeProcesses,
        spec: RobotSpec,
        settings: Mapping[str, object],
        first: Assignment | Grid | World,
        timeouts: Mapping[str, object] = _PATIENT_PILOT,
        speed: float = SPEED,
    ) -> None:
        """The robot waits at the start of an assignment or a world, or amid a plain map.

        Those of the `settings` that are the pilot's go to it too.
        """
        self._processes, self.trial = processes, Trial(spec)
        if isinstance(first, Grid):
            self.trial.put_on_map(first)
            building = self.MAP_BUILDING
        elif isinstance(first, World):
            self.trial.put_in_world(first)
            building = first.name
        else:
            self.trial.put(first)
            building = first.house.name
        self.robot = RobotOnTopics(processes, processes.node, self.trial, spec, speed)
        pilot_keys = {each.name for each in fields(PilotSettings)}
        shared = {each.name for each in fields(NavigatorSettings)}
        own = {
            key: value for key, value in settings.items() if key in shared or key not in pilot_keys
        }
        own["policy"] = own.get("policy") or "demo"
        processes.start(["navigator", "adapter"], own | _PATIENT_NAVIGATOR)
        pilot = spec.pilot_settings(isinstance(first, World)) | {"building": building, **timeouts}
        pilot |= {key: value for key, value in settings.items() if key in pilot_keys}
        processes.start(["pilot", "watchdog"], pilot | {"use_sim_time": True})
        self.client, node = NavigatorClient(processes.node, processes.check), processes.node
        heartbeat = topics.PILOT_HEARTBEAT.resolved(node)
        self.client.connect(
            _START_SECONDS,
            lambda: node.count_publishers(heartbeat) and node.count_subscribers(heartbeat),
        )
        processes.await_active("pilot")
        processes.await_active("navigator")

    def await_location(self) -> None:
        """Wait until the pilot knows where the robot is, which is a moment after it is active."""
        heard = threading.Event()
        topics.LOCATION.subscribe(self._processes.node, lambda _: heard.set())
        if not self.client.wait(heard.is_set, _START_SECONDS):
            raise RunError(f"The pilot has not located the robot within {_START_SECONDS} s.")

    def put(self, assignment: Assignment) -> None:
        with self.robot.lock:
            self.trial.put(assignment)
        # Until the pilot has surely heard of its new pose.
        settled = self.trial.base.time + 2.0
        self.client.wait(lambda: self.trial.base.time > settled, _START_SECONDS)

    def tour(self) -> None:
        """Drive a tour from where the robot stands."""
        self.client.connect(_START_SECONDS, self.client.serves_all)
        self.client.send_tour(Tour.Goal())
        if (result := self.client.result()).error_code:
            raise RunError(result.error_msg)
        self.trial.note_tour(result.visited)

    def follow(self, instruction: Instruction) -> str:
        """Run one episode, and return its id."""
        self.client.send(instruction)
        result = self.client.result()
        # A robot that is blocked or has nowhere to go has failed its task, and the run goes on.
        endings = result.NONE, result.STEP_LIMIT, result.BLOCKED, result.NO_WAYPOINT
        if result.error_code not in endings:
            raise RunError(result.error_msg)
        return str(result.episode_id)


def run_over_topics(
    spec: RobotSpec, settings: Mapping[str, object], stream: Sequence[Assignment], scratch: Path
) -> Trial:
    values = {**settings, "state_dir": settings["state_dir"] or str(scratch / "state")}
    with NodeProcesses(scratch) as processes, progress_bar(len(stream), "episode") as bar:
        driving = RobotStack(processes, spec, values, stream[0])
        if spec.has_map:
            driving.tour()
        for assignment in stream:
            driving.put(assignment)
            driving.trial.run(assignment, driving.follow)
            bar.update()
    return driving.trial
