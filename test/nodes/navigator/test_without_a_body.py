import math
import time

import pytest

from support import require_ros

require_ros()

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from sim_bridge.house.splits import HouseCamera, generate_split
from support.ros import outcome, wait_for
from vln_tta_ros.core.codes import Code
from vln_tta_ros.msg import Location
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.srv import NamePlace


def test_the_missing_body_is_named(harness):
    harness.start("navigator", look_timeout=0.2)
    result = harness.result(harness.send_instruction("Go to the kitchen."))
    assert result.error_code == Code.REFUSED
    assert f"{harness.namespace}/observation" in result.error_msg
    assert "ring_headings" in result.error_msg


def test_a_panorama_alone_gives_an_unchecked_relative_waypoint(harness):
    harness.start("navigator", ring_headings=12, look_timeout=2)
    waypoint = harness.inbox(topics.WAYPOINT)
    assert (
        "panorama is missing"
        in harness.result(harness.send_instruction("Go to the kitchen.")).error_msg
    )
    dataset, houses = generate_split("demo")
    task = dataset.tasks[0]
    pixels = HouseCamera(houses).look(task.building, task.start, 0.0)
    raw = Image(height=288, width=576, step=576 * 3, encoding="rgb8", data=pixels.tobytes())
    jpeg = CompressedImage(format="jpeg", data=encode_jpeg(pixels))
    for name, quality, image in (
        ("panorama/compressed", qos_profile_sensor_data, jpeg),
        ("panorama", 1, raw),
    ):
        camera = harness.node.create_publisher(type(image), name, quality)
        wait_for(camera.get_subscription_count)
        timer = harness.node.create_timer(0.1, lambda c=camera, i=image: c.publish(i))
        assert (
            harness.result(harness.send_instruction(task.instruction.text)).error_code == Code.NONE
        )
        timer.cancel()
        sent = waypoint()
        assert (sent.unchecked, sent.header.frame_id, len(sent.actions)) == (True, "base_link", 13)
        yaw = math.radians(int(sent.viewpoint.removeprefix("yaw_")))
        position = sent.pose.position
        assert (position.x, position.y) == pytest.approx((2 * math.cos(yaw), 2 * math.sin(yaw)))


def test_a_navigator_that_cannot_start_exits_with_the_reason(harness):
    assert harness.start("navigator", device="gpu").wait(90) == 1
    assert "'device' is 'gpu'" in harness.log("navigator")
    assert "Traceback" not in harness.log("navigator")


def test_a_name_waits_for_the_first_location(harness):
    harness.start("navigator")
    harness.await_navigator()
    locations = topics.LOCATION.publisher(harness.node)
    wait_for(locations.get_subscription_count)
    unlocated = harness.call(NamePlace, topics.NAME_PLACE, name="door")
    assert "does not know where it is" in unlocated.message

    client = harness.node.create_client(NamePlace, topics.NAME_PLACE)
    wait_for(client.service_is_ready)
    answer = client.call_async(NamePlace.Request(name="door"))
    time.sleep(0.5)  # so that the name comes first
    locations.publish(Location(building="hall", x=1.0, y=2.0))
    assert outcome(answer).message == "(1.0, 2.0) is now called 'door'."
