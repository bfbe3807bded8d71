"""From teach-in to a new policy in the navigator, on the simulated robot."""

import itertools
import math
from contextlib import ExitStack

import numpy as np
import pytest

from support import require_flower

require_flower()

from sim_bridge.evaluation.lockstep import Lockstep
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.episodes import follow, quick_settings, same_tensors, snapshot
from support.fleet import policy_in_force, run_fleet
from support.robot import ASSIGNMENTS, Driver
from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import STOP
from vln_tta_ros.memory.stores.places import count_places
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.demonstration_writer import DemonstrationWriter
from vln_tta_ros.pilot.demonstration_recorder import DemonstrationRecorder
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.policies.config import DEMO_POLICY, policy_checksum
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Journal


class SimulatedRobot:
    def __init__(self, state, **settings):
        self.state, self.trial = state, Trial(build := RobotSpec())
        self.values = build.pilot_settings() | {"state_dir": str(state)} | settings
        self.robot = OfflineRobot(self.trial.base, self.trial.rig)

    def teach(self, assignment):
        self.trial.put(assignment)
        recorder = DemonstrationRecorder(self.robot, options.build(PilotSettings, self.values))
        route = recorder.record(Driver(self.trial.base, assignment).has_arrived)
        recorder.end()
        return DemonstrationWriter(self.values).write(assignment.task.instruction.text, route)

    def follow(self, both, assignment):
        self.trial.put(assignment)
        return both.follow(assignment.task.instruction, PilotBody(self.robot, self.values))


@pytest.mark.parametrize("most_waypoints", [6, 1])
def test_a_drive_becomes_a_route_of_candidates_that_ends_with_a_stop(tmp_path, most_waypoints):
    robot, assignment = SimulatedRobot(tmp_path, most_waypoints=most_waypoints), ASSIGNMENTS[0]
    entry = robot.teach(assignment)
    steps, added = entry.read().steps, 0
    assert entry.success() and steps[-1].executed == STOP and len(steps) >= 3
    for step, following in itertools.pairwise(steps):
        there = following.observation.pose.position
        longest = 3.8 if following is steps[-1] else 2.4  # the end may be in the same place
        apart = {c.place: math.dist(c.position, there) for c in step.observation.candidates}
        assert step.executed == following.observation.place == min(apart, key=apart.get)
        assert (
            apart[step.executed] <= 1.05
            and math.dist(step.observation.pose.position, there) < longest
        )
        added += apart[step.executed] < 0.01
    assert added or most_waypoints > 1
    end = np.array(steps[-1].observation.pose.position[:2])
    assert np.linalg.norm(end - robot.trial.base.pose[:2, 3]) < 1


def test_what_cannot_be_taught_is_named(tmp_path):
    robot = SimulatedRobot(tmp_path)
    robot.trial.put(ASSIGNMENTS[0])
    route = DemonstrationRecorder(robot.robot, options.build(PilotSettings, robot.values)).record(
        lambda: True
    )
    with pytest.raises(InputError, match="has not left its place"):
        DemonstrationWriter(robot.values).write("Stay.", route)
    assert not Journal(tmp_path).entries()
    with pytest.raises(InputError, match="feedback"):
        DemonstrationRecorder(robot.robot, PilotSettings(camera="spin"))


@pytest.mark.slow
def test_three_robots_go_from_teach_in_through_eam_and_a_round_to_a_new_policy(tmp_path, cli):
    robots = [SimulatedRobot(tmp_path / f"robot {number}") for number in range(3)]
    with ExitStack() as stack:
        nodes = []
        for number, robot in enumerate(robots):
            for assignment in ASSIGNMENTS[2 * number :][:2]:
                robot.teach(assignment)
            nodes.append(stack.enter_context(Lockstep(quick_settings(robot.state, adapt="auto"))))
            robot.follow(nodes[-1], ASSIGNMENTS[6])
            assert nodes[-1].agent.model.weights.version > 0, "EAM has learnt"
        cli("feedback", "success", "--state", robots[0].state)
        before = [(Journal(each.state).entries(), count_places(each.state)) for each in robots]

        gentle = {"learning_rate": 1e-5, "personal_rate": 1e-5}  # or a robot may refuse the policy
        server = run_fleet([each.state for each in robots], tmp_path / "server", **gentle)
        assert server.history[0]["examples"] == 4, "of seven, each robot holds one back"
        checksums = set()
        for robot, both, (entries, places) in zip(robots, nodes, before, strict=True):
            version = both.agent.model.weights.version
            assert count_places(robot.state) == places
            episode = robot.follow(both, ASSIGNMENTS[7])
            checksums.add(episode.policy_checksum)
            assert episode.policy_checksum == policy_checksum(policy_in_force(robot.state))
            assert episode.steps[0].proposed.weights_version == 0
            assert Journal(robot.state).entries()[:-1] == entries
            model = both.agent.model
            assert model.weights == both.learner.weights and model.weights.version > version
            assert not same_tensors(
                snapshot(model.branches.auxiliary), snapshot(model.branches.frozen)
            )
        assert len(checksums) == 3


@pytest.mark.slow
def test_a_robot_goes_back_and_stays_back(robots, tmp_path, cli, caplog):
    agent, back = Agent(quick_settings(robots[0])), ["federate", "back", "--state", robots[0]]
    checksums = [follow(agent).policy_checksum]
    for rounds in (1, 2):
        run_fleet(robots, tmp_path / "server", rounds)
        checksums.append(follow(agent).policy_checksum)
    assert len(set(checksums)) == 3 and checksums[0] == policy_checksum(DEMO_POLICY)
    cli(*back)
    run_fleet(robots, tmp_path / "server", 2)  # which only hands the last round over again
    assert follow(agent).policy_checksum == checksums[1]
    assert follow(Agent(quick_settings(robots[0]))).policy_checksum == checksums[1]
    assert str(DEMO_POLICY) in cli(*back) and follow(agent).policy_checksum == checksums[0]
    assert "none can be withdrawn" in cli(*back, fails=True)

    run_fleet(robots, tmp_path / "server", 3)
    (policy_in_force(robots[0]) / "model.safetensors").write_bytes(b"half")
    assert follow(agent).policy_checksum == checksums[0]
    assert "The fleet's policy is not used" in caplog.text


def test_the_robot_is_busy_only_during_an_episode(tmp_path):
    agent, seen = Agent(quick_settings(tmp_path)), []
    agent.model.method_chain.after_step = lambda moment: seen.append(activity.is_busy(tmp_path))
    follow(agent)
    assert seen and all(seen) and not activity.is_busy(tmp_path)
