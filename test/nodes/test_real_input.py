"""The main job across processes: a real panorama, a scan and an instruction become a Nav2 goal."""

import math

from support import require_ros

require_ros()

from support.coda import CodaOffice
from support.coda_robot import CodaRobot
from support.ros import wait_for
from vln_tta_ros import msg
from vln_tta_ros.core.codes import Code
from vln_tta_ros.memory.stores.places import PlaceMemory
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.storage.episodes.journal import Journal


def test_a_real_panorama_becomes_a_goal_in_free_space(harness, data_root, siglip):
    office = CodaOffice(data_root / "robot")
    robot, acknowledgement = CodaRobot(harness.node, office), harness.inbox(topics.ACKNOWLEDGEMENT)
    captions = harness.inbox(topics.CAPTIONS)
    shared = {"policy": "r2r-captions", "adapt": "eam+recall", "eam.entropy_threshold": 2}
    harness.start("pilot", camera_topic=robot.CAMERA, sensor_timeout=30, navigator_timeout=30)
    harness.start("navigator", look_timeout=80, **shared)
    harness.start("adapter", **shared)
    wait_for(
        lambda: "Loaded on" in harness.log("navigator") and "Learning" in harness.log("adapter")
    )
    assert "non-commercial" in harness.log("navigator")

    result = harness.result(harness.send_instruction(office.instruction, max_steps=1))
    assert result.error_code == Code.STEP_LIMIT, result.error_msg
    [goal] = robot.goals
    assert math.dist(goal, office.start) >= 0.75 and office.is_drivable(goal)
    answer = acknowledgement()
    assert answer.episode_id == result.episode_id and answer.verdict != msg.Acknowledgement.REJECTED

    [step] = Journal(harness.folder / "state").entries()[0].read().steps
    seen = step.observation
    assert step.proposed.auxiliary_used and "hallway" in " ".join(seen.views.captions)
    assert tuple(captions().captions) == seen.views.captions
    memory = PlaceMemory(harness.folder / "state", seen.views.encoder)
    assert memory.observation(seen.building, seen.place).views.captions == seen.views.captions


def test_a_navigator_without_its_encoder_is_not_ready(harness, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(harness.folder / "empty"))
    assert harness.start("navigator", policy="r2r-captions").wait(90) == 1
    log = harness.log("navigator")
    assert "cannot be downloaded" in log and "set encoder to none" in log and "Traceback" not in log
    harness.start("navigator", policy="r2r-captions", encoder="none")
    wait_for(lambda: "Loaded on" in harness.log("navigator"))


def test_the_demo_policy_warns_that_it_knows_only_generated_houses(harness):
    harness.start("navigator")
    wait_for(lambda: "Loaded on" in harness.log("navigator"))
    assert "knows only generated houses" in harness.log("navigator")


def test_a_navigator_that_is_given_no_policy_follows_no_route(harness):
    harness.start("navigator", policy="", encoder="none")
    harness.await_navigator()
    result = harness.result(harness.send_instruction("Leave the room, turn left and stop."))
    assert result.error_code == Code.REFUSED
    assert "demo" not in harness.log("navigator")
