"""A request that cannot start at once is refused, and never runs later."""

import pytest

from support import require_ros

require_ros()

from std_msgs.msg import String

from support.ros import RosHarness, wait_for
from vln_tta_ros.action import Tour
from vln_tta_ros.core.codes import Code
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.common import topics

pytestmark = pytest.mark.xdist_group("refusals")
SLOW_METHOD = '''
import time
from pathlib import Path

from vln_tta_ros.adaptation.method import Method

while not Path(__file__).with_name("loaded").exists():
    time.sleep(0.1)


class Slow(Method):
    """Its import holds up the navigator's loading."""
'''


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    (folder / "slow_method.py").write_text(SLOW_METHOD)
    with RosHarness(folder) as harness:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(folder), prepend=":")
            harness.start("navigator", adapt="slow_method:Slow", look_timeout=600)
        replies = []
        topics.REPLY.subscribe(harness.node, replies.append)
        instructions = topics.INSTRUCTION.publisher(harness.node)
        wait_for(instructions.get_subscription_count)
        instructions.publish(String(data="turn left"))
        harness.early = wait_for(lambda: replies)[0]
        harness.had_actions_early = harness.action.server_is_ready()
        (folder / "loaded").touch()
        yield harness


def ask(harness, text):
    return harness.result(harness.send_instruction(text))


def test_a_request_during_loading_is_refused(harness):
    assert harness.early.error_code == Code.REFUSED and "still loading" in harness.early.message


def test_a_client_that_waits_for_an_action_also_waits_for_the_loading(harness):
    assert not harness.had_actions_early
    wait_for(harness.action.server_is_ready)
    assert "Loaded on" in harness.log("navigator")


def test_without_a_body_a_request_and_a_tour_are_refused(harness):
    tour = harness.result(harness.send(harness.client(Tour, topics.TOUR), Tour.Goal()))
    for result in (tour, ask(harness, "turn left")):
        assert result.error_code == Code.REFUSED and "no body" in result.error_msg


def test_a_typed_stop_that_reaches_no_robot_fails(harness):
    result = ask(harness, "stop")
    assert result.error_code == Code.FAULT and "emergency stop" in result.error_msg


def test_a_body_that_is_no_pilot_is_stopped_without_a_claim_and_its_successor_gets_no_look(harness):
    looks = []
    topics.LOOK.subscribe(harness.node, looks.append)
    topics.WAYPOINT.subscribe(harness.node, lambda waypoint: None)
    wait_for(topics.OBSERVATION.publisher(harness.node).get_subscription_count)
    sent = harness.send_instruction("turn left")
    wait_for(lambda: looks)
    topics.LOOK.subscribe(harness.node, looks.append)
    topics.OBSERVATION.publisher(harness.node)
    assert "restarted" in harness.result(sent).error_msg and len(looks) == 1
    result = ask(harness, "stop")
    assert result.error_code == Code.NONE and "nothing has checked" in result.error_msg


def test_a_request_for_a_pilot_that_is_only_left_in_the_graph_is_dropped(harness):
    status = topics.STATUS.publisher(harness.node)
    status.publish(PilotStatus())
    wait_for(status.get_subscription_count)
    wait_for(lambda: "The pilot does not answer" in ask(harness, "turn left").error_msg)
