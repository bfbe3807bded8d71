"""Goals, names, questions and choices, with the real pilot in a toured house."""

import json
import math
import shutil

import pytest

from sim_bridge.house.goals import house_goals
from sim_bridge.robot.errand_runs import run_errands
from sim_bridge.robot.offline import OfflineRobot, PilotBody
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from vln_tta_ros.configuration import settings
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import Location
from vln_tta_ros.core.transforms import yaw_of
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.errands.directory import Directory
from vln_tta_ros.navigator.errands.reply import Refusal
from vln_tta_ros.navigator.errands.runner import ErrandRunner
from vln_tta_ros.navigator.errands.sorting import RequestSorter
from vln_tta_ros.policies.config import DEMO_POLICY

GOALS = {each.words: each for each in house_goals(ASSIGNMENTS[0].house)}
TWICE = next(words for words, each in GOALS.items() if len(each.spots) > 1)


class HouseRobot:
    def __init__(self, state, **values):
        self.state, self.trial = state, Trial(spec := RobotSpec(has_map=True))
        self.trial.put(ASSIGNMENTS[0])
        self.base, own = self.trial.base, {"state_dir": str(state), **values}
        self.body = PilotBody(
            OfflineRobot(self.base, self.trial.rig, 0.5), spec.pilot_settings() | own
        )
        self.agent = Agent({"adapt": "recall", "device": "cpu", **own})
        self.directory = Directory(state, self.agent.model.encoder, self.agent.model.goal_scorer)

    @property
    def position(self):
        return self.base.pose[:2, 3].tolist()

    @property
    def location(self):
        return Location("building", *self.position, yaw_of(self.base.pose))

    def say(self, text, may_ask=False):
        self.base.goals.clear()
        parts = RequestSorter(DEMO_POLICY, self.state).sort(text, "building")
        if not parts[0].kind.moves:
            return self.directory.answer(parts[0], self.location)
        return ErrandRunner(self.agent).run(parts, lambda part: self.body, may_ask)


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    robot = HouseRobot(tmp_path_factory.mktemp("toured"))
    robot.agent.tour(robot.body)
    return robot.state


@pytest.fixture
def robot(toured, tmp_path):
    return HouseRobot(shutil.copytree(toured, tmp_path / "state"))


def test_a_goal_is_one_nav2_goal_and_the_robot_faces_it(robot):
    reply = robot.say("go to the fridge")
    assert reply.outcome is EndReason.STOPPED and GOALS["fridge"].is_reached(robot.position)
    assert len(robot.base.goals) == 1 and reply.confidence > 0.5
    assert abs(wrap(yaw_of(robot.base.pose) - reply.choices[0].yaw)) < 0.3


def test_two_destinations_are_visited_in_turn_and_back_and_home_lead_back(robot):
    home = robot.position
    assert robot.say("go back").outcome is Refusal.UNKNOWN_PLACE
    assert robot.say("Go to the office, then the bathroom").outcome is EndReason.STOPPED
    assert GOALS["bathroom"].is_reached(robot.position)
    assert any(GOALS["office"].is_reached(each.tolist()) for each in robot.base.track)
    robot.say("go back")
    assert GOALS["office"].is_reached(robot.position)
    robot.say("go home")
    assert math.dist(robot.position, home) < 0.5
    assert "docking server" in robot.say("dock").message and not robot.base.goals


def test_a_correction_changes_the_next_answer(robot):
    robot.say("go to the bedroom")
    pose = robot.location
    robot.say("go to the kitchen")
    assert "not come here" in robot.say("that is not the kitchen").message and not robot.base.goals
    [again, *_] = robot.say("where is the kitchen?").choices
    assert math.dist((again.x, again.y), robot.position) > 2.5
    robot.base.put(robot.base.floor, pose.x, pose.y, 2.0)
    robot.say("That was not the kitchen; this is.")
    robot.say("go to the office")
    assert robot.say("Go to the kichen!").confidence == 1
    assert (
        math.dist(robot.position, (pose.x, pose.y)) < 0.4 and abs(yaw_of(robot.base.pose) - 2) < 0.3
    )
    assert "by 'kitchen'" in robot.say("Where are you?").message


def test_an_unknown_place_moves_nothing_and_its_words_are_reported(robot):
    reply = robot.say("go to the centrifuge")
    assert (reply.outcome, reply.unknown_words) == (Refusal.UNKNOWN_PLACE, ["centrifuge"])
    assert not robot.base.goals


def test_before_a_tour_the_policy_explores(tmp_path):
    robot = HouseRobot(tmp_path)
    assert robot.say("go to the bathtub").outcome.complete and len(robot.base.goals) > 1


def test_equally_good_places_are_offered_and_one_can_be_chosen(robot):
    reply = robot.say(f"go to the {TWICE}", may_ask=True)
    assert reply.outcome is Refusal.UNSURE and not robot.base.goals and reply.confidence == 0
    first, second = reply.choices[:2]
    assert all(GOALS[TWICE].is_reached((each.x, each.y)) for each in (first, second))
    ErrandRunner(robot.agent).go_to_place(second.place, robot.body)
    assert math.dist(robot.position, (second.x, second.y)) < 0.6
    assert robot.say(f"go to the {TWICE}").outcome is EndReason.STOPPED


def test_below_the_users_threshold_nothing_moves(toured, tmp_path):
    robot = HouseRobot(shutil.copytree(toured, tmp_path / "state"), least_confidence=1.0)
    reply = robot.say("go to the bathroom")
    assert reply.outcome is Refusal.UNSURE and "least_confidence" in reply.message
    assert reply.choices and not robot.base.goals


def test_a_blocked_goal_is_no_success(robot):
    robot.base.is_boxed_in = True
    for text in ("go to the bathtub", "go home"):
        reply = robot.say(text)
        assert reply.outcome is not EndReason.STOPPED and reply.confidence == 0


def test_where_searches_a_state_folder(cli, toured):
    [best, *_] = json.loads(cli("where", "the", "red", "sofa", "--state", toured, "--json"))[
        "matches"
    ]
    assert GOALS["sofa"].is_reached((best["x"], best["y"]))
    assert "does not know such a place" in cli("where", "zorp", "--state", toured, fails=True)


def test_the_bench_of_errands_runs():
    figures = run_errands(RobotSpec(), settings.complete({"adapt": "recall"}), 3)
    assert figures["name_sr"] == 100 and figures["room_sr"] + figures["furniture_sr"] > 150
    assert figures["time_ratio"] > 1
