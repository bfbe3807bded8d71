"""Plans of several steps, their records, and the result codes."""

import math
import stat

import pytest

from support.house_robot import GOALS
from vln_tta_ros.adapter.learner import Learner
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.learning import Verdict
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.fixture
def robot(toured_robot):
    return toured_robot()


def records(robot):
    """The episodes after the tour's."""
    return [entry.read() for entry in Journal(robot.state).entries()[1:]]


def test_each_step_runs_in_turn_and_leaves_a_record(robot):
    start = robot.position
    result = robot.say("go to the fridge, wait 25 seconds, take a picture and come back")
    assert result.code is Code.NONE and math.dist(robot.position, start) < 0.5
    assert any(GOALS["fridge"].is_reached(each.tolist()) for each in robot.base.track)
    kinds = [(each.kind, each.part, each.building) for each in records(robot)]
    assert kinds == [(k, n, "building") for n, k in enumerate(["goal", "wait", "picture", "place"])]
    [path] = (robot.state / "pictures").iterdir()
    height, width, _ = decode_compressed(path.read_bytes()).shape
    assert str(path) in result.message and width == 2 * height
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


def test_a_wait_takes_its_seconds_on_the_robots_clock_whatever_the_pilots_limit(toured_robot):
    robot = toured_robot(most_seconds=30)
    began = robot.base.time
    assert robot.say("wait two minutes").code is Code.NONE
    assert 120 <= robot.base.time - began < 135 and not robot.base.goals


def test_coming_back_from_where_it_already_was_goes_nowhere_else(robot):
    robot.name("lab", "office")
    robot.say("go to the lab")
    start = robot.position
    assert robot.say("go to the lab and come back").code is Code.NONE
    assert math.dist(robot.position, start) < 0.5


@pytest.mark.parametrize(
    ("text", "degrees"), [("turn around", 180), ("turn left", 90), ("turn right 45 degrees", -45)]
)
def test_a_turn_stays_on_the_spot(robot, text, degrees):
    start = robot.location
    assert robot.say(text).code is Code.NONE
    assert abs(wrap(robot.yaw - start.yaw - math.radians(degrees))) < 0.15
    assert math.dist(robot.position, (start.x, start.y)) < 0.05


def test_a_patrol_repeats_until_it_is_stopped(robot):
    robot.name("lab", "office")
    robot.name("lobby", "fridge")
    begun = []

    def stop_at_the_sixth(index):
        if len(begun) == 5:
            raise Cancelled("Stopped.")
        begun.append(plan.steps[index].subject)

    plan = parse_request("patrol the lab and the lobby", ["lab", "lobby"])
    with pytest.raises(Cancelled):
        robot.agent.run(plan, robot.body, on_step=stop_at_the_sixth)
    assert begun == ["lab", "lobby", "lab", "lobby", "lab"]
    assert [each.code for each in records(robot)] == [Code.NONE] * 5


def test_a_patrol_of_one_spot_does_not_run_for_ever(robot):
    robot.name("lab", "office")
    robot.name("lobby", "office")
    assert "all at this spot" in robot.say("patrol the lab and the lobby").message


def test_a_plan_ends_at_its_first_failure(robot):
    result = robot.say("go to the centrifuge, then the fridge")
    assert result.code is Code.UNKNOWN_PLACE and not robot.base.goals
    assert [each.code for each in records(robot)] == [Code.UNKNOWN_PLACE]


@pytest.mark.parametrize("text", ["go to the lab", "go to the lab and take a picture"])
def test_a_verdict_lands_on_the_last_drive_and_not_on_the_errand_before(robot, cli, text):
    robot.name("lab", "office")
    robot.say("go to the fridge")
    robot.say(text)
    cli("feedback", "failure", "--state", robot.state)
    [labelled] = [entry.read() for entry in Journal(robot.state).entries() if entry.labelled]
    assert labelled.kind == "place" and "lab" in labelled.instruction.text


def test_the_adapter_passes_over_records_without_views(robot):
    robot.name("lab", "office")
    robot.say("go to the lab")
    Journal(robot.state).label("", success=True)
    learner = Learner({"state_dir": str(robot.state), "adapt": "eam+feedback+guard"})
    assert [each.verdict for each in learner.catch_up()] == [Verdict.SKIPPED] * 2
    assert learner.weights.version == 0 and not learner.model.method_chain.failures
    learner.close()


def test_names_home_back_and_the_dock_need_no_camera(robot):
    start = robot.position
    dock = robot.name("dock", "office")
    robot.hardware.silent = {"camera"}
    for text, end in [("dock", dock), ("go home", start), ("go back", dock)]:
        assert robot.say(text).code is Code.NONE
        assert math.dist(robot.position, end) < 0.5
    result = robot.say("go to the fridge")
    assert result.code is Code.SENSOR_FAULT and "camera" in result.message
    assert records(robot)[-1].code is Code.SENSOR_FAULT


def test_a_limit_has_a_code_of_its_own(toured_robot):
    result = toured_robot(most_metres=0.5).say("go to the office")
    assert result.code is Code.LIMIT_REACHED and "most_metres" in result.message


@pytest.mark.parametrize("text", ["go to the office", "go to the lab", "turn around"])
def test_a_refusal_of_approval_has_a_code_of_its_own(robot, text):
    robot.name("lab", "office")
    robot.body.pilot._approves = lambda waypoint: False
    result = robot.say(text)
    assert (result.code, result.confidence, robot.base.goals) == (Code.NOT_APPROVED, 0, [])
