"""`location` is published only while the pose is fresh."""

import pytest

from support import require_ros

require_ros()

from rclpy.parameter import Parameter
from rclpy.time import Time

from support.ros import RosHarness, wait_for
from vln_tta_ros.core.transforms import TransformTree, planar
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.pilot.location import LocationPublisher
from vln_tta_ros.pilot.sensor_messages import stamp_of
from vln_tta_ros.pilot.settings import PilotSettings

NOW = 100.0


@pytest.fixture
def harness(tmp_path):
    with RosHarness(tmp_path) as harness:
        harness.node.set_parameters([Parameter("use_sim_time", value=True)])
        set_clock(harness, NOW)
        yield harness


def set_clock(harness, seconds):
    clock = harness.node.get_clock()
    clock.set_ros_time_override(Time(seconds=seconds, clock_type=clock.clock_type))


def localised(odometry_stamp, localisation_stamp):
    tree = TransformTree()
    tree.set("map", "odom", planar(1, 0, 0), NOW, localisation_stamp)
    tree.set("odom", "base_link", planar(2, 0, 0), NOW, odometry_stamp)
    return tree


def let_it_repeat(harness):
    """Waits for a timer that is slower than the publisher's, on the same executor."""
    ticks = []
    every(harness.node, 0.6, lambda: ticks.append(True))
    wait_for(lambda: len(ticks) > 1)


@pytest.mark.parametrize("localisation_stamp", [NOW + 1, NOW - 1.5])
def test_a_robot_at_rest_is_reported_again_and_again_with_the_poses_stamp(
    harness, localisation_stamp
):
    location = harness.inbox(topics.LOCATION)
    tree = localised(NOW - 0.25, localisation_stamp)
    LocationPublisher(harness.node).update(tree, PilotSettings(), "home")
    for _ in range(3):
        message = location()
        assert (message.x, message.building, stamp_of(message)) == (3, "home", NOW - 0.25)


@pytest.mark.parametrize(
    "tree",
    [localised(NOW - 3, NOW), localised(NOW, NOW - 3), localised(NOW + 30, NOW), TransformTree()],
)
def test_a_stale_or_unknown_pose_is_not_reported(harness, tree):
    location = harness.inbox(topics.LOCATION)
    publisher = LocationPublisher(harness.node)
    publisher.update(tree, PilotSettings(), "stale")
    let_it_repeat(harness)
    publisher.update(localised(NOW, NOW), PilotSettings(), "fresh")
    assert location().building == "fresh"


def test_the_reports_end_when_the_pose_goes_stale(harness):
    heard = []
    topics.LOCATION.subscribe(harness.node, heard.append)
    LocationPublisher(harness.node).update(localised(NOW, NOW), PilotSettings(), "home")
    wait_for(lambda: heard)
    set_clock(harness, NOW + 3)
    let_it_repeat(harness)
    heard.clear()
    let_it_repeat(harness)
    assert not heard
