"""A tour over real topics: the verb, the map topic, stops, restarts, and the study afterwards."""

import json
import subprocess

import pytest

from support import require_ros

require_ros()

from std_srvs.srv import Trigger

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support import maps
from support.robot_on_topics import TEXT, command, is_cancelled
from support.ros import RosHarness, wait_for
from vln_tta_ros.action import Tour
from vln_tta_ros.core.codes import Code
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.stores.places import count_places
from vln_tta_ros.nodes.adapter import _NOT_IN_JOURNAL
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.pilot.robot import Progress

NAVIGATOR = {"adapt": "study+auto", "look_timeout": 600, "move_timeout": 600, "use_sim_time": True}


class TouringRobot:
    def __init__(self, harness):
        spec = RobotSpec(has_map=True)
        self.harness, self.state, trial = harness, harness.folder / "state", Trial(spec)
        hall = maps.drawn(14, 3, [(1, 1, 13, 2.2)])
        trial.put_on_map(read_map(maps.save_map(harness.folder / "map.yaml", hall)))
        self.base, self.sim = trial.base, RobotOnTopics(harness, harness.node, trial, spec, 5)
        patient = {"sensor_timeout": 30, "goal_timeout": 1000, "navigator_timeout": 20}
        harness.start("pilot", **spec.pilot_settings(), **patient, use_sim_time=True)
        self.navigator = harness.start("navigator", **NAVIGATOR)
        self.client = harness.client(Tour, topics.TOUR)
        wait_for(lambda: "The roadmap has" in harness.log("pilot"))

    def set_off(self, **fields):
        """Returns the tour's handle, and Nav2's goal once that is under way."""
        self.base.is_stuck, last = True, self.base.nav_goal
        handle = self.harness.send(self.client, Tour.Goal(**fields))
        wait_for(lambda: self.base.nav_goal is not last)
        assert self.base.nav_goal.progress is Progress.RUNNING
        return handle, self.base.nav_goal

    def run(self, *words):
        words = command(self.harness, *words, "--wait", "90")
        return subprocess.run(words, capture_output=True, text=True, timeout=240)


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("tour")) as harness:
        yield TouringRobot(harness)


def test_stop_a_cancel_and_an_instruction_each_end_a_tour(robot):
    harness = robot.harness
    for end in (
        lambda handle: harness.call(Trigger, topics.STOP),
        lambda handle: harness.cancel(handle),
        lambda handle: harness.send_instruction(TEXT),
    ):
        handle, goal = robot.set_off()
        end(handle)
        assert is_cancelled(goal) and harness.result(handle).error_code == Code.CANCELLED
    wait_for(lambda: robot.base.nav_goal is not goal)
    assert harness.call(Trigger, topics.STOP).success and is_cancelled(robot.base.nav_goal)
    bad = harness.send(robot.client, Tour.Goal(renew=True, radius=-1.0))
    assert harness.result(bad).error_code == Code.REFUSED


def test_the_verb_finishes_what_a_killed_navigator_left_and_the_adapter_studies_it(robot, cli):
    _, goal = robot.set_off()
    robot.navigator.kill()
    assert is_cancelled(goal)
    robot.harness.start("navigator", **NAVIGATOR)
    quick = {"study.routes_per_place": 20, "study.steps": 1, "study_share": 0.9}
    robot.harness.start("adapter", adapt="study+auto", **quick)
    wait_for(lambda: robot.harness.log("navigator").count("Loaded on") == 2)
    robot.base.is_stuck, before = False, sum(count_places(robot.state).values())
    toured = robot.run("tour")
    count = count_places(robot.state)["building"]
    assert toured.returncode == 0, toured.stderr
    assert f"has stored {count - before} places" in toured.stdout and " s left" in toured.stdout
    assert f"The roadmap has {count} places" in robot.harness.log("pilot")
    status = lambda: json.loads(cli("status", "--state", robot.state, "--json"))  # noqa: E731
    wait_for(lambda: (now := status())["study_rounds"] == now["study_rounds_due"] > 1)
    assert _NOT_IN_JOURNAL not in robot.harness.log("adapter")
    assert "remembered already" in robot.run("tour").stdout
    x, y = robot.base.pose[:2, 3]
    assert "has stored 1 places" in robot.run("tour", "--around", str(x), str(y), "0.8").stdout
