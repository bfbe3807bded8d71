"""Requests on the dock, docking, and a low battery, with the real pilot and without ROS."""

import math

import pytest

from vln_tta_ros.core.codes import Code
from vln_tta_ros.navigator.tour_progress import Renewal
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture
def robot(toured_robot):
    robot = toured_robot()
    robot.charger = robot.trial.rig.charger
    robot.charger.install()
    robot.lab = robot.name("lab", "office")
    return robot


@pytest.fixture
def docked(robot):
    """It has no camera, laser or localisation there."""
    robot.charger.put_robot_on_dock()
    robot.charger.saves_power = True
    return robot


def drain_on_the_way(robot, seconds):
    step = robot.base.step
    empty_at = robot.base.time + seconds

    def step_and_drain(tick):
        step(tick)
        if robot.base.time > empty_at:
            robot.charger.charge = 0.1
            robot.base.step = step

    robot.base.step = step_and_drain


@pytest.mark.parametrize("text", ["go to the lab", "go to the fridge", "turn left"])
def test_a_request_that_moves_undocks_first_though_the_sensors_are_off(docked, text):
    result = docked.say(text)
    assert result.code is Code.NONE, result.message
    assert docked.charger.undockings == 1 and not docked.base.collisions
    steps = Journal(docked.state).entries()[-1].read().steps
    assert not any(step.proposed.decision.undock for step in steps)


@pytest.mark.parametrize(
    ("text", "code"),
    [("wait 5 seconds", Code.NONE), ("dock", Code.NONE), ("take a picture", Code.SENSOR_FAULT)],
)
def test_other_requests_leave_the_robot_on_its_dock(docked, text, code):
    assert docked.say(text).code is code
    assert docked.charger.is_docked() and not docked.charger.undockings


def test_a_picture_is_taken_on_the_dock_if_the_camera_is_on(docked):
    docked.charger.saves_power = False
    assert docked.say("take a picture").code is Code.NONE and docked.charger.is_docked()


def test_a_robot_that_is_not_docked_never_undocks(robot):
    assert robot.say("go to the lab").code is Code.NONE and not robot.charger.undockings


def test_undocking_needs_approval(docked):
    docked.body.pilot._approves = lambda waypoint: False
    assert docked.say("go to the lab").code is Code.NOT_APPROVED
    assert docked.charger.is_docked() and not docked.charger.undockings


def test_undocking_waits_for_the_end_of_a_pause(docked):
    resumed_at = docked.base.time + 50

    def is_paused():
        assert docked.base.time >= resumed_at or not docked.charger.undockings
        return docked.base.time < resumed_at

    docked.body.pilot._is_paused = is_paused
    assert docked.say("turn left").code is Code.NONE and docked.charger.undockings == 1


def test_a_robot_that_is_stuck_on_its_dock_says_so(docked):
    docked.base.is_stuck = True
    result = docked.say("go to the lab")
    assert result.code is Code.BLOCKED and "could not leave its dock" in result.message
    assert not docked.base.goals


def test_docking_from_afar_needs_no_camera(robot):
    robot.say("go to the lab")
    robot.charger.saves_power = True
    robot.hardware.silent = {"camera"}
    assert robot.say("dock").code is Code.NONE and robot.charger.is_docked()


def test_a_robot_that_sees_its_dock_only_from_nearby_is_led_to_the_place_named_so(robot):
    robot.name("dock", "office")
    start = robot.position
    robot.say("go to the lab")
    robot.charger.install()
    robot.base.put(robot.base.floor, *start, 0.0)
    robot.charger.needs_lead = lambda: True
    robot.charger.staging_pose = lambda: None
    assert robot.say("dock").code is Code.NONE and robot.charger.is_docked()


@pytest.mark.slow
def test_a_low_battery_docks_a_tour_which_carries_on_only_if_asked(robot):
    drain_on_the_way(robot, 30)
    result, cut_short = robot.agent.tour(robot.body, Renewal())
    assert result.code is Code.LOW_BATTERY and "battery is low" in result.message
    assert robot.charger.is_docked() and cut_short.left
    result, _ = robot.agent.tour(robot.body)
    assert result.code is Code.LOW_BATTERY and not robot.charger.undockings
    robot.charger.charge = 0.9
    result, rest = robot.agent.tour(robot.body)
    assert result.code is Code.NONE and rest.visited and not rest.left


def test_a_low_battery_docks_a_patrol_and_no_other_errand(robot):
    robot.name("pantry", "fridge")
    drain_on_the_way(robot, 60)
    result = robot.say("patrol the lab and the pantry")
    assert result.code is Code.LOW_BATTERY and "patrol" in result.message
    assert robot.charger.is_docked()
    assert robot.say("go to the lab").code is Code.NONE
    assert math.dist(robot.position, robot.lab) < 0.5


def test_without_a_dock_a_low_battery_still_ends_a_tour_and_claims_no_docking(robot):
    robot.charger.remove()
    robot.charger.charge = 0.1
    result, _ = robot.agent.tour(robot.body, Renewal())
    assert result.code is Code.UNKNOWN_PLACE and "battery is low" in result.message
