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
from vln_tta_ros.core.decision import BodyRequest
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.navigator.instruction_server import Result
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.storage.episodes.messages import read_waypoint

DATASET, HOUSES = generate_split("demo")
TASK = DATASET.tasks[0]


class Puppet:
    def __init__(self, stage):
        self.look, self.waypoint = stage.inbox(topics.LOOK), stage.inbox(topics.WAYPOINT)
        self.end = stage.inbox(topics.EPISODE_END)
        self.observations = topics.OBSERVATION.publisher(stage.node)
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
def stage(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("navigator")) as stage:
        stage.navigator = stage.start("navigator", move_timeout=8, move_timout=1)
        yield stage


@pytest.fixture(scope="module")
def puppet(stage):
    return Puppet(stage)


def test_an_action_gives_feedback_and_a_result(stage, puppet):
    feedback = []
    handle = stage.order(TASK.instruction.text, feedback_callback=feedback.append)
    waypoints = puppet.drive(puppet.observations.publish)
    result, end = stage.result(handle), puppet.end()
    assert puppet.body.journey.attempt.path == DATASET.references[TASK.id].path
    assert (result.error_code, result.last_waypoint) == (Result.NONE, waypoints[-1])
    assert (end.episode_id, end.ending) == (result.episode_id, msg.Episode.STOPPED)
    assert end.episode_id.startswith(stage.namespace[1:])
    assert feedback
    assert all(each.feedback.waypoint in waypoints for each in feedback)
    first = waypoints[0]
    place = HOUSES[TASK.building].places[first.viewpoint]
    assert (first.pose.position.x, first.pose.position.y) == pytest.approx(place.position[:2])
    assert sum(first.probabilities) == pytest.approx(1)
    assert (first.header.frame_id, first.auxiliary_used, first.unchecked) == ("map", True, False)


def test_a_topic_instruction_with_jpeg_and_stray_answers(stage, puppet):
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

    instructions = topics.INSTRUCTION.publisher(stage.node)
    wait_for(instructions.get_subscription_count)
    instructions.publish(String(data=TASK.instruction.text))
    puppet.drive(send)
    assert puppet.end().ending == msg.Episode.STOPPED
    assert puppet.body.journey.attempt.path == DATASET.references[TASK.id].path


def test_cancel_ends_the_episode(stage, puppet):
    handle = stage.order("Go to the kitchen.")
    puppet.set_off()
    stage.ask(handle.cancel_goal_async)
    answer = stage.ask(handle.get_result_async)
    assert (answer.status, answer.result.error_code) == (
        GoalStatus.STATUS_CANCELED,
        Result.CANCELLED,
    )
    assert puppet.end().ending == msg.Episode.CANCELLED


def test_a_new_instruction_replaces_the_old_and_a_silent_body_is_a_fault(stage, puppet):
    old = stage.order("Go to the kitchen.")
    puppet.set_off()
    new = stage.order("Go to the bedroom.")
    assert "new instruction" in stage.result(old).error_msg
    puppet.set_off()
    assert "no answer" in stage.result(new).error_msg
    assert [puppet.end().ending for _ in "ab"] == [msg.Episode.CANCELLED, msg.Episode.FAULT]


def test_a_look_is_repeated_for_a_body_that_comes_late(stage, puppet):
    handle, look = stage.order("Go to the kitchen."), puppet.look()
    assert stage.inbox(topics.LOOK)() == look == puppet.look()
    stage.ask(handle.cancel_goal_async)
    assert puppet.end().ending == msg.Episode.CANCELLED


def test_a_missing_panorama_is_named(stage, puppet):
    handle = stage.order("Go to the kitchen.")
    observation = puppet.first_observation()
    observation.panorama.data = b""
    puppet.observations.publish(observation)
    assert "neither a panorama nor view features" in stage.result(handle).error_msg
    assert puppet.end().ending == msg.Episode.FAULT


@pytest.mark.parametrize(
    ("text", "reason"),
    [("  ", "empty"), ("go " * 40_000, "limit is 100,000"), ("走到厨房然后停下", "this script")],
    ids=["empty", "long", "chinese"],
)
def test_an_instruction_that_cannot_be_read_is_refused(stage, text, reason):
    result = stage.result(stage.order(text))
    assert result.error_code == Result.REFUSED
    assert reason in result.error_msg


def test_parameters_are_described_and_a_misspelt_one_is_reported(stage):
    wait_for(lambda: "Did you mean 'move_timeout'" in stage.log("navigator"))
    names = ["device", "eam.learning_rate"]
    device, rate = stage.call(
        DescribeParameters, "navigator/describe_parameters", names=names
    ).descriptors
    assert "cuda" in device.additional_constraints
    assert "Adam" in rate.description


def test_the_lifecycle(stage, puppet):
    def set_policy(folder):
        change = [Parameter("policy", value=folder).to_parameter_msg()]
        return stage.call(SetParameters, "navigator/set_parameters", parameters=change).results[0]

    handle = stage.order("Go to the kitchen.")
    puppet.set_off()
    assert stage.transition(Transition.TRANSITION_DEACTIVATE)
    assert "deactivated" in stage.result(handle).error_msg
    assert puppet.end().ending == msg.Episode.CANCELLED
    assert stage.result(stage.order("Go on.")).error_code == Result.REFUSED
    assert "clean up first" in set_policy("nowhere").reason
    assert stage.transition(Transition.TRANSITION_CLEANUP)
    assert set_policy("nowhere").successful
    assert not stage.transition(Transition.TRANSITION_CONFIGURE)
    assert "nowhere: not a policy folder" in stage.log("navigator")
    assert set_policy("").successful
    assert stage.transition(Transition.TRANSITION_CONFIGURE)
    assert stage.transition(Transition.TRANSITION_ACTIVATE)


def test_a_signal_ends_the_episode_before_the_process(stage, puppet):
    """The last test, as the navigator does not survive it."""
    stage.order("Go to the kitchen.")
    puppet.set_off()
    stage.navigator.terminate()
    assert puppet.end().ending == msg.Episode.CANCELLED
    assert stage.navigator.wait(30) == 0
    assert stage.log("navigator").count("There is no adapter") == 1
    assert "Traceback" not in stage.log("navigator")
