import math

import pytest

from support import require_ros

require_ros()

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from sim_bridge.house.splits import HouseCamera, generate_split
from support.ros import RosHarness, wait_for
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.navigator.instruction_server import Result
from vln_tta_ros.perception.camera.images import encode_jpeg


@pytest.fixture
def stage(tmp_path):
    with RosHarness(tmp_path) as stage:
        yield stage


def test_the_missing_body_is_named(stage):
    stage.start("navigator", look_timeout=0.2)
    result = stage.result(stage.order("Go to the kitchen."))
    assert result.error_code == Result.FAULT
    assert f"{stage.namespace}/observation" in result.error_msg
    assert "ring_headings" in result.error_msg


def test_a_panorama_alone_gives_an_unchecked_relative_waypoint(stage):
    stage.start("navigator", ring_headings=12, look_timeout=2)
    waypoint = stage.inbox(topics.WAYPOINT)
    assert "panorama is missing" in stage.result(stage.order("Go to the kitchen.")).error_msg
    dataset, houses = generate_split("demo")
    task = dataset.tasks[0]
    pixels = HouseCamera(houses).look(task.building, task.start, 0.0)
    raw = Image(height=288, width=576, step=576 * 3, encoding="rgb8", data=pixels.tobytes())
    jpeg = CompressedImage(format="jpeg", data=encode_jpeg(pixels))
    for name, quality, image in (
        ("panorama/compressed", qos_profile_sensor_data, jpeg),
        ("panorama", 1, raw),
    ):
        camera = stage.node.create_publisher(type(image), name, quality)
        wait_for(camera.get_subscription_count)
        timer = stage.node.create_timer(0.1, lambda c=camera, i=image: c.publish(i))
        assert stage.result(stage.order(task.instruction.text)).error_code == Result.NONE
        timer.cancel()
        sent = waypoint()
        assert (sent.unchecked, sent.header.frame_id, len(sent.actions)) == (True, "base_link", 13)
        yaw = math.radians(int(sent.viewpoint.removeprefix("yaw_")))
        position = sent.pose.position
        assert (position.x, position.y) == pytest.approx((2 * math.cos(yaw), 2 * math.sin(yaw)))


def test_a_navigator_that_cannot_start_exits_with_the_reason(stage):
    assert stage.start("navigator", device="gpu").wait(90) == 1
    assert "'device' is 'gpu'" in stage.log("navigator")
    assert "Traceback" not in stage.log("navigator")
