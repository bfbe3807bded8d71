"""One navigator process, with the test as its body."""

import pytest

from support import require_ros

require_ros()

from action_msgs.msg import GoalStatus
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import String

from sim_bridge.house.splits import HouseCamera, generate_split
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from support.ros import RosHarness, wait_for
from vln_tta_ros import msg
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import BodyRequest
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.storage.episodes.messages import read_waypoint

DATASET, HOUSES = generate_split("demo")
TASK = DATASET.tasks[0]


class Puppet:
    def __init__(self, harness):
        self.look, self.waypoint = harness.inbox(topics.LOOK), harness.inbox(topics.WAYPOINT)
        self.end = harness.inbox(topics.EPISODE_END)
        self.observations = topics.OBSERVATION.publisher(harness.node)
        wait_for(self.observations.get_subscription_count)

    def first_observation(self):
        look = self.look()
        self.body = SimBody(GraphWorld(DATASET.graphs, HouseCamera(HOUSES)), TASK)
        return self.observation(BodyRequest(look.episode_id, look.sequence))

    def observation(self, request):
        return MESSAGES.observation(request, self.body.answer(request), 0)

    def set_off(self):
        self.observations.publish(self.first_observation())
        return self.waypoint()

    def drive(self, send):
        waypoints, observation = [], self.first_observation()
        while not (waypoints and waypoints[-1].stop):
            send(observation)
            waypoints.append(last := self.waypoint())
            observation = self.observation(
                BodyRequest(last.episode_id, last.sequence, read_waypoint(last))
            )
        send(observation)
        return waypoints


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("navigator")) as harness:
        harness.navigator = harness.start("navigator", move_timeout=8, move_timout=1)
        yield harness


@pytest.fixture(scope="module")
def puppet(harness):
    return Puppet(harness)


def test_an_action_gives_feedback_and_a_result(harness, puppet):
    feedback = []
    handle = harness.send_instruction(TASK.instruction.text, feedback_callback=feedback.append)
    waypoints = puppet.drive(puppet.observations.publish)
    result, end = harness.result(handle), puppet.end()
    assert puppet.body.episode_log.attempt.path == DATASET.references[TASK.id].path
    assert (result.error_code, result.last_waypoint) == (Code.NONE, waypoints[-1])
    assert (end.episode_id, end.ending) == (result.episode_id, msg.Episode.STOPPED)
    assert end.episode_id.startswith(harness.namespace[1:])
    assert feedback
    assert all(each.feedback.waypoint in waypoints for each in feedback)
    first = waypoints[0]
    place = HOUSES[TASK.building].places[first.viewpoint]
    assert (first.pose.position.x, first.pose.position.y) == pytest.approx(place.position[:2])
    assert sum(first.probabilities) == pytest.approx(1)
    assert (first.header.frame_id, first.auxiliary_used, first.unchecked) == ("map", True, False)


def test_a_topic_instruction_with_jpeg_and_stray_answers(harness, puppet):
    def send(observation):
        # Had the navigator taken any of these but the second, the episode would be cancelled.
        own = {"episode_id": observation.episode_id, "sequence": observation.sequence}
        stray = {"outcome": msg.Observation.CANCELLED}
        for change in ({"episode_id": "foreign"}, {"sequence": observation.sequence + 7}):
            puppet.observations.publish(msg.Observation(**own | stray | change))
        jpeg = encode_jpeg(puppet.body._here.panorama)
        observation.panorama.data = b""
        observation.compressed_panorama = CompressedImage(format="jpeg", data=jpeg)
        puppet.observations.publish(observation)
        puppet.observations.publish(msg.Observation(**own | stray))

    instructions = topics.INSTRUCTION.publisher(harness.node)
    wait_for(instructions.get_subscription_count)
    instructions.publish(String(data=TASK.instruction.text))
    puppet.drive(send)
    assert puppet.end().ending == msg.Episode.STOPPED
    assert puppet.body.episode_log.attempt.path == DATASET.references[TASK.id].path


def test_cancel_ends_the_episode(harness, puppet):
    handle = harness.send_instruction("Go to the kitchen.")
    puppet.set_off()
    harness.cancel(handle)
    assert harness.result(handle).error_code == Code.CANCELLED
    assert handle.status == GoalStatus.STATUS_CANCELED
    assert puppet.end().ending == msg.Episode.CANCELLED


def test_a_new_instruction_replaces_the_old_and_a_silent_body_is_a_fault(harness, puppet):
    old = harness.send_instruction("Go to the kitchen.")
    puppet.set_off()
    new = harness.send_instruction("Go to the bedroom.")
    assert "new instruction" in harness.result(old).error_msg
    puppet.set_off()
    assert "no answer" in harness.result(new).error_msg
    assert [puppet.end().ending for _ in "ab"] == [msg.Episode.CANCELLED, msg.Episode.FAULT]


def test_a_missing_panorama_is_named(harness, puppet):
    handle = harness.send_instruction("Go to the kitchen.")
    observation = puppet.first_observation()
    observation.panorama.data = b""
    puppet.observations.publish(observation)
    assert "neither a panorama nor view features" in harness.result(handle).error_msg
    assert puppet.end().ending == msg.Episode.FAULT


@pytest.mark.parametrize(
    ("text", "reason"),
    [("  ", "empty"), ("go " * 40_000, "limit is 100,000"), ("走到厨房然后停下", "this script")],
    ids=["empty", "long", "chinese"],
)
def test_an_instruction_that_cannot_be_read_is_refused(harness, text, reason):
    result = harness.result(harness.send_instruction(text))
    assert result.error_code == Code.REFUSED
    assert reason in result.error_msg


def test_parameters_are_described_and_a_misspelt_one_is_reported(harness):
    wait_for(lambda: "Did you mean 'move_timeout'" in harness.log("navigator"))
    names = ["device", "eam.learning_rate"]
    device, rate = harness.call(
        DescribeParameters, "navigator/describe_parameters", names=names
    ).descriptors
    assert "cuda" in device.additional_constraints
    assert "Adam" in rate.description


def test_the_lifecycle(harness, puppet):
    def set_policy(folder):
        change = [Parameter("policy", value=folder).to_parameter_msg()]
        return harness.call(SetParameters, "navigator/set_parameters", parameters=change).results[0]

    handle = harness.send_instruction("Go to the kitchen.")
    puppet.set_off()
    assert harness.transition(Transition.TRANSITION_DEACTIVATE)
    assert "deactivated" in harness.result(handle).error_msg
    assert puppet.end().ending == msg.Episode.CANCELLED
    assert harness.result(harness.send_instruction("Go to the door.")).error_code == Code.REFUSED
    assert "clean up first" in set_policy("nowhere").reason
    assert harness.transition(Transition.TRANSITION_CLEANUP)
    assert set_policy("nowhere").successful
    assert not harness.transition(Transition.TRANSITION_CONFIGURE)
    assert "nowhere: not a policy folder" in harness.log("navigator")
    assert set_policy("demo").successful
    assert harness.transition(Transition.TRANSITION_CONFIGURE)
    assert harness.transition(Transition.TRANSITION_ACTIVATE)


def test_a_signal_ends_the_episode_before_the_process(harness, puppet):
    """The last test, as the navigator does not survive it."""
    harness.send_instruction("Go to the kitchen.")
    puppet.set_off()
    harness.navigator.terminate()
    assert puppet.end().ending == msg.Episode.CANCELLED
    assert harness.navigator.wait(30) == 0
    assert harness.log("navigator").count("There is no adapter") == 1
    assert "Traceback" not in harness.log("navigator")
