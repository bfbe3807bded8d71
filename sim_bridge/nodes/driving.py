"""The whole robot stack across processes, against the simulated robot in this one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sim_bridge.nodes.company import Company
from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.progress import progress_bar
from sim_bridge.robot.rig import Build
from sim_bridge.robot.trial import Assignment, Trial
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes import topics
from vln_tta_ros.nodes.caller import Caller

_START_SECONDS = 120
SPEED = 5.0
# The clock runs fast, and five processes may share two cores.
_PATIENT_PILOT = {"sensor_timeout": 30, "navigator_timeout": 10, "heartbeat_timeout": 5}
_PATIENT_NAVIGATOR = {"look_timeout": 600, "move_timeout": 600}


class Driving:
    def __init__(
        self,
        company: Company,
        build: Build,
        settings: Mapping[str, object],
        first: Assignment,
        timeouts: Mapping[str, object] = _PATIENT_PILOT,
    ) -> None:
        """The robot waits at the first assignment's start."""
        self._company, self.trial = company, Trial(build)
        self.trial.put(first)
        self.robot = RobotOnTopics(company.node, self.trial, build, SPEED)
        company.start(["navigator", "adapter"], {**settings, **_PATIENT_NAVIGATOR})
        pilot = {
            "state_dir": settings["state_dir"],
            "building": first.house.name,
            "use_sim_time": True,
        }
        company.start(["pilot", "watchdog"], {**build.pilot_settings(), **pilot, **timeouts})
        self.caller, node = Caller(company.node, company.check), company.node
        heartbeat = topics.PILOT_HEARTBEAT.resolved(node)
        self.caller.connect(
            _START_SECONDS,
            lambda: node.count_publishers(heartbeat) and node.count_subscribers(heartbeat),
        )

    def put(self, assignment: Assignment) -> None:
        with self.robot.lock:
            self.trial.put(assignment)
        # Until the pilot has surely heard of its new pose.
        settled = self.trial.base.time + 2.0
        self.caller.wait(lambda: self.trial.base.time > settled, _START_SECONDS)

    def follow(self, instruction: Instruction) -> str:
        """Returns the episode's id."""
        self.caller.send(instruction)
        result = self.caller.result()
        if result.error_code not in (result.NONE, result.STEP_LIMIT):
            raise RunError(result.error_msg)
        return str(result.episode_id)


def run_over_topics(
    build: Build, settings: Mapping[str, object], stream: Sequence[Assignment], scratch: Path
) -> Trial:
    values = {**settings, "state_dir": settings["state_dir"] or str(scratch / "state")}
    with Company(scratch) as company, progress_bar(len(stream), "episode") as bar:
        driving = Driving(company, build, values, stream[0])
        for assignment in stream:
            driving.put(assignment)
            driving.trial.run(assignment, driving.follow)
            bar.update()
    return driving.trial
