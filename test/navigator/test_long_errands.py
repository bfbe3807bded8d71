"""Errands whose limits follow from their length, and errands past stale marks in the costmap."""

import math

import numpy as np
import pytest

from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import BodyRequest, Outcome
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.dialogue import parse_with_names
from vln_tta_ros.navigator.patience import answer_seconds
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.perception.lidar.grid import LETHAL, Grid

FAR_END = (170.0, 1.0)


def go_down_a_corridor(state, has_map, **settings):
    """Return the result, the last request, and the seconds that the drive took."""
    cells = np.full((20, 1720), LETHAL, np.int8)
    cells[2:-2, 2:-2] = 0
    spec = RobotSpec(has_map=has_map, pose_noise=0)
    trial = Trial(spec)
    trial.put_on_map(Grid("map", planar(0, 0, 0), 0.1, cells))
    trial.base.put(trial.base.floor, 2.0, 1.0, 0.0)
    values = {"state_dir": str(state), **settings}
    body = PilotBody(OfflineRobot(trial.base, trial.rig, 0.5), spec.pilot_settings() | values)
    agent = Agent({"adapt": "none", "device": "cpu", **values})
    with agent.model.buildings["building"].edit() as edit:
        edit.names.give({"lab": PlaceMatch("", *FAR_END, 0.0)})
    result = agent.run(parse_with_names("go to the lab", state, "building"), body)
    return result, body._request, trial.base.time


@pytest.mark.parametrize("has_map", [True, False])
def test_an_errand_may_be_as_long_as_its_plan(tmp_path, has_map):
    result, request, seconds = go_down_a_corridor(tmp_path, has_map)
    assert result.code is Code.NONE, result.message
    assert request.metres > 160
    assert 300 < seconds < answer_seconds(NavigatorSettings(), request)
    assert answer_seconds(NavigatorSettings(move_timeout=300.0), request) == 300


@pytest.mark.parametrize("limit", ["most_metres", "most_seconds"])
def test_a_limit_that_the_user_has_set_stays(tmp_path, limit):
    result, _, _ = go_down_a_corridor(tmp_path, has_map=False, **{limit: 100})
    assert result.code is Code.LIMIT_REACHED and limit in result.message


@pytest.mark.parametrize("text", ["go to the lab", "go to the office"])
def test_a_stale_mark_refuses_no_place(toured_robot, text):
    robot = toured_robot()
    lab = robot.name("lab", "office")
    robot.trial.rig.stale_marks.append(np.array(lab))
    assert robot.trial.rig.costmap().forbids(np.array([lab]))[0]
    assert robot.say(text).code is Code.NONE
    assert math.dist(robot.position, lab) < 0.5
    assert not robot.trial.rig.costmap().forbids(np.array([lab]))[0]


def test_a_stale_mark_drops_no_place_from_what_is_offered(toured_robot):
    robot = toured_robot()
    look = BodyRequest("episode", 0, pose_only=True)
    offered = robot.body.pilot.answer(look).observation.candidates
    robot.trial.rig.stale_marks += [np.array(each.position[:2]) for each in offered]
    answer = robot.body.pilot.answer(look)
    assert answer.outcome is Outcome.ARRIVED and robot.trial.rig.costmap() and offered
    assert robot.trial.rig.stale_marks
    assert [c.place for c in answer.observation.candidates] == [c.place for c in offered]


def test_no_path_and_an_inactive_nav2_each_have_their_own_answer(toured_robot):
    robot = toured_robot()
    robot.name("lab", "office")
    robot.base.is_boxed_in = True
    result = robot.say("go to the lab")
    assert result.code is Code.BLOCKED and "Nav2 finds no path" in result.message
    assert "Clear it" not in result.message
    robot.base.is_active = False
    result = robot.say("go to the lab")
    assert result.code is Code.GOAL_REJECTED and "blocked" not in result.message
