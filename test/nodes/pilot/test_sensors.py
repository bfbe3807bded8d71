"""A camera or a laser that is silent, or on another clock, raises `SensorError`."""

import pytest

from support import require_ros

require_ros()

from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image, LaserScan

from support.ros import wait_for
from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.pilot.sensors import Sensors
from vln_tta_ros.pilot.settings import PilotSettings


def impatient_sensors(harness):
    settings = PilotSettings(sensor_timeout=600)
    return Sensors(harness.node, settings, lambda ready, seconds: bool(ready()), lambda: None)


def test_silence(harness):
    sensors = impatient_sensors(harness)
    with pytest.raises(SensorError, match=r"Nothing has come on .*camera"):
        sensors.pictures(0)
    with pytest.raises(SensorError, match=r"Nothing has come on .*scan"):
        sensors.ranges(0)
    with pytest.raises(SensorError, match="Nothing has come on"):
        sensors.check_sensors()


@pytest.mark.parametrize(("offset", "words"), [(3600, "ahead of"), (-3600, "behind")])
@pytest.mark.parametrize(("kind", "topic"), [(Image, "camera/image_raw"), (LaserScan, "scan")])
def test_another_clock(harness, kind, topic, offset, words):
    sensors = impatient_sensors(harness)
    publisher = harness.node.create_publisher(kind, topic, 1)
    message = kind(header=MESSAGES.header(round((sensors.now() + offset) * 1e9), "base_link"))
    wait_for(lambda: publisher.publish(message) or any(each.message for each in sensors.streams))
    measure = sensors.pictures if kind is Image else sensors.ranges
    with pytest.raises(SensorError, match=words):
        measure(sensors.now())


def test_the_pose_does_not_wait_for_a_lost_transform_to_be_sent_again(harness):
    impatient_sensors(harness)
    [reader] = wait_for(
        lambda: harness.node.get_subscriptions_info_by_topic(f"{harness.namespace}/tf")
    )
    assert reader.qos_profile.reliability is ReliabilityPolicy.BEST_EFFORT
