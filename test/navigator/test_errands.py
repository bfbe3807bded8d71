"""Goals, names, questions and choices, with the real pilot in a toured house."""

import json
import math
from dataclasses import replace

import pytest

from sim_bridge.robot.errand_runs import run_errands
from sim_bridge.robot.rig import RobotSpec
from support.house_robot import GOALS, TWICE, HouseRobot
from vln_tta_ros.configuration import settings
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.language.plan import Intent, Plan, Step
from vln_tta_ros.navigator.errand import Errand


@pytest.fixture
def robot(toured_robot):
    return toured_robot()


@pytest.mark.parametrize("adapt", ["recall", "none"])
def test_a_goal_is_one_nav2_goal_and_the_robot_faces_it(toured_robot, adapt):
    robot = toured_robot(adapt=adapt)
    result = robot.say("go to the fridge")
    assert result.code is Code.NONE and GOALS["fridge"].is_reached(robot.position)
    assert len(robot.base.goals) == 1 and result.confidence > 0.5
    assert abs(wrap(robot.yaw - result.choices[0].yaw)) < 0.3


def test_a_robot_that_stands_at_its_goal_turns_to_face_it(robot):
    yaw = robot.say("go to the fridge").choices[0].yaw
    robot.base.put(robot.base.floor, *robot.position, yaw + 2.5)
    result = robot.say("go to the fridge")
    assert result.code is Code.NONE and not robot.base.goals
    assert abs(wrap(robot.yaw - result.choices[0].yaw)) < 0.3


def test_two_destinations_are_visited_in_turn_and_back_and_home_lead_back(robot):
    home = robot.position
    assert robot.say("go back").code is Code.UNKNOWN_PLACE
    robot.say("go to the fridge")
    start = robot.position
    assert robot.say("Go to the office, then the bathroom").code is Code.NONE
    assert GOALS["bathroom"].is_reached(robot.position)
    assert any(GOALS["office"].is_reached(each.tolist()) for each in robot.base.track)
    robot.say("go back")
    assert math.dist(robot.position, start) < 0.5
    robot.say("go home")
    assert math.dist(robot.position, home) < 0.5
    assert "docking server" in robot.say("dock").message and not robot.base.goals


def test_a_correction_changes_the_next_answer_until_it_is_undone(robot, cli):
    robot.say("go to the kitchen")
    first = robot.say("where is the kitchen?").choices[0]
    assert "not come here" in robot.say("that is not the kitchen").message and not robot.base.goals
    again = robot.say("where is the kitchen?").choices[0]
    assert math.dist((again.x, again.y), robot.position) > 2.5
    assert "is not 'kitchen'" in cli("places", "corrections", "--state", robot.state)
    assert "Did you mean" in cli("places", "undo", "kichen", "--state", robot.state, fails=True)
    cli("places", "undo", "The Kitchen", "--state", robot.state)
    assert robot.say("where is the kitchen?").choices[0] == first
    assert "Nothing is ruled out" in cli("places", "corrections", "--state", robot.state)


def test_a_spoken_name_is_driven_to_and_moved_only_when_asked(robot):
    robot.say("go to the bedroom")
    robot.base.put(robot.base.floor, *robot.position, 2.0)
    named = robot.position
    assert "now called 'kitchen'" in robot.say("This is the kitchen.").message
    robot.say("go to the office")
    assert robot.say("this is the kitchen").code is Code.NEEDS_CONFIRMATION
    assert robot.say("Go to the Kitchen!").confidence == 1
    assert math.dist(robot.position, named) < 0.4 and abs(robot.yaw - 2) < 0.3
    assert robot.say("Where are you?").message.startswith("The robot is by 'kitchen'")
    robot.say("go to the office")
    assert "m from 'kitchen'" in robot.say("Where are you?").message
    assert robot.say("That was not the kitchen; this is.").code is Code.NONE
    pose = robot.building.names().find("kitchen")
    assert [pose.x, pose.y] == robot.position


def test_a_question_that_it_cannot_answer_says_so_by_its_code(robot):
    assert robot.say("what time is it?").code is Code.NO_ANSWER
    assert robot.say("where is the centrifuge?").code is Code.UNKNOWN_PLACE


def test_an_unknown_place_moves_nothing_and_its_words_are_reported(robot):
    result = robot.say("go to the centrifuge")
    assert (result.code, result.unknown_words) == (Code.UNKNOWN_PLACE, ["centrifuge"])
    assert not robot.base.goals


def test_before_a_tour_the_policy_explores(tmp_path):
    robot = HouseRobot(tmp_path)
    assert robot.say("go to the bathtub").episode.ending.complete and len(robot.base.goals) > 1


def test_equally_good_places_are_offered_and_the_chosen_one_keeps_its_heading(robot):
    result = robot.say(f"go to the {TWICE}", may_ask=True)
    assert result.code is Code.UNSURE and not robot.base.goals and result.confidence == 0
    assert all(GOALS[TWICE].is_reached((each.x, each.y)) for each in result.choices[:2])
    plan = Plan("", Intent.RUN, (Step("place", "", ""),))
    for choice in result.choices[:2]:
        robot.agent.run(plan, robot.body, Errand(place=choice.place))
        assert math.dist(robot.position, (choice.x, choice.y)) < 0.6
        assert abs(wrap(robot.yaw - choice.yaw)) < 0.3
    assert max(abs(each.yaw) for each in result.choices[:2]) > 0.6
    assert robot.say(f"go to the {TWICE}").code is Code.NONE


def test_below_the_users_threshold_nothing_moves(toured_robot):
    robot = toured_robot(least_confidence=1.0)
    result = robot.say("go to the bathroom")
    assert result.code is Code.UNSURE and "least_confidence" in result.message
    assert result.choices and not robot.base.goals


def test_a_blocked_goal_is_no_success(robot):
    robot.name("home", "office")
    robot.base.is_boxed_in = True
    for text in ("go to the bathtub", "go home"):
        result = robot.say(text)
        assert result.code is Code.BLOCKED and result.confidence == 0
        assert "The last goal failed" in result.message


def test_where_searches_a_state_folder(cli, toured):
    printed = cli("where", "the", "red", "sofa", "--state", toured, "--json")
    best = json.loads(printed)["matches"][0]
    assert GOALS["sofa"].is_reached((best["x"], best["y"]))
    assert "does not know such a place" in cli("where", "zorp", "--state", toured, fails=True)


@pytest.mark.slow
def test_the_bench_of_errands_runs():
    figures = run_errands(RobotSpec(), settings.complete({"adapt": "recall"}), 3)
    assert figures["name_sr"] == 100 and figures["room_sr"] + figures["furniture_sr"] > 150
    assert 1 < figures["time_ratio"] < 2


def test_a_room_behind_a_forgotten_way_is_driven_to_or_called_blocked(robot):
    room = robot.say("where is the office?").choices[0]
    seen = robot.building.observations()
    inside = {e.place for e in seen if math.dist(e.pose.position[:2], (room.x, room.y)) < 3.5}
    for each in seen:
        kept = [c for c in each.candidates if (c.place in inside) == (each.place in inside)]
        robot.building.remember_on_tour([replace(each, candidates=tuple(kept))])
    robot.base.is_boxed_in = True
    assert robot.say("go to the office").code is Code.BLOCKED
    robot.base.is_boxed_in = False
    assert robot.say("go to the office").code is Code.NONE
    assert GOALS["office"].is_reached(robot.position)
