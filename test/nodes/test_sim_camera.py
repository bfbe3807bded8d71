"""The simulated robot's images stay out of the way of its other messages."""

from contextlib import ExitStack

from support import require_ros

require_ros()

from sensor_msgs.msg import Image

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from support.ros import wait_for
from vln_tta_ros.nodes.common import topics

PARTICIPANT_BYTES = 12  # at the start of an endpoint's id


def test_images_come_from_another_participant_than_tf_until_the_stack_closes(harness):
    trial, spec, images = Trial(RobotSpec()), RobotSpec(), []
    trial.put(ASSIGNMENTS[0])
    [camera] = spec.camera_topics
    topics.Topic(camera, Image, 1).subscribe(harness.node, images.append)

    def participants(topic):
        return {each[:PARTICIPANT_BYTES] for each in topics.publishers(harness.node, topic)}

    with ExitStack() as stack:
        RobotOnTopics(stack, harness.node, trial, spec, speed=2)
        wait_for(lambda: images and participants(camera) and participants("tf"))
        assert participants(camera).isdisjoint(participants("tf"))
    later = trial.base.time + 2
    wait_for(lambda: trial.base.time > later and not participants(camera))
