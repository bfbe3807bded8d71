import math

import cv2
import numpy as np
import pytest

from support import require_ros

require_ros()

from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import CameraInfo, CompressedImage, LaserScan, PointCloud2, PointField

from support.ros import RosHarness, wait_for
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.nodes.common.conversion import read_image
from vln_tta_ros.nodes.common.latest_message import LatestMessage
from vln_tta_ros.nodes.common.topics import Topic
from vln_tta_ros.nodes.pilot.grid_topic import GridTopic
from vln_tta_ros.pilot.sensor_messages import read_cloud, read_lens, read_scan


def test_a_scan_is_read_as_rep_117_says():
    ranges = [1.0, math.inf, -math.inf, math.nan, 0.0, 0.05, 4.5]
    scan = read_scan(LaserScan(ranges=ranges, range_min=0.125, range_max=3.5))
    np.testing.assert_equal(scan.ranges, [1.0, math.inf, 0.125, *[math.nan] * 4])
    assert scan.range_max == 3.5


def test_a_lens_follows_the_roi_and_the_rectification():
    info = CameraInfo(
        width=640, height=480, d=[-0.3, 0.1, 0.0, 0.0], distortion_model="equidistant"
    )
    info.k = np.array([320.0, 0, 320, 0, 320, 240, 0, 0, 1])
    info.p = np.array([250.0, 0, 310, 0, 0, 250, 230, 0, 0, 0, 1, 0])
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 160, 140, 400, 240
    raw, rectified = read_lens(info, False), read_lens(info, True)
    assert (raw.width, raw.height, raw.model, raw.distortion[0]) == (400, 240, "equidistant", -0.3)
    assert raw.matrix[:2].tolist() == [[320, 0, 160], [0, 320, 100]]
    assert rectified.matrix[:2].tolist() == [[250, 0, 150], [0, 250, 90]]
    assert (rectified.distortion, rectified.model) == ((), "plumb_bob")


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_compressed_bayer_mosaic_gets_its_colours(pattern, bits):
    colour = {"r": 200, "g": 120, "b": 30}
    mosaic = np.tile(np.reshape([colour[each] for each in pattern], (2, 2)), (8, 8))
    mosaic = (mosaic << (bits - 8)).astype(f"uint{bits}")
    image = CompressedImage(format=f"bayer_{pattern}{bits}; png compressed bayer_{pattern}{bits}")
    image.data.frombytes(cv2.imencode(".png", mosaic)[1].tobytes())
    assert (read_image(image) == (200, 120, 30)).all()


@pytest.mark.parametrize("order", ["<", ">"])
def test_a_cloud_is_read_past_its_padding_and_its_holes(order):
    rows = np.zeros((2, 10), f"{order}f4")  # two points of four floats, and two of padding
    rows[0, :8], rows[1, :8] = [1, 2, 3, 9, math.nan, 0, 0, 9], [4, 5, 6, 9, 7, 8, 9, 9]
    fields = [
        PointField(name=name, offset=4 * number, datatype=PointField.FLOAT32, count=1)
        for number, name in enumerate(("x", "y", "z", "rgb"))
    ]
    cloud = PointCloud2(height=2, width=2, point_step=16, row_step=40, fields=fields)
    cloud.is_bigendian = order == ">"
    cloud.data.frombytes(rows.tobytes())
    assert read_cloud(cloud).points.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert read_cloud(PointCloud2(fields=fields)).points.shape == (0, 3)
    cloud.height = 3
    with pytest.raises(InputError, match="Check its publisher"):
        read_cloud(cloud)


def test_a_costmap_follows_its_updates_until_it_is_replaced(tmp_path):
    with RosHarness(tmp_path) as harness:
        node, whole = harness.node, OccupancyGrid(data=[0] * 6)
        whole.info.width, whole.info.height, whole.info.resolution = 3, 2, 1.0
        whole.header.stamp.sec = 10
        grids = Topic("costmap", OccupancyGrid, latched=True).publisher(node)
        updates = Topic("costmap_updates", OccupancyGridUpdate).publisher(node)
        grids.publish(whole)
        topic = GridTopic(node, LatestMessage(node, "costmap", [OccupancyGrid], lambda: None))
        wait_for(lambda: topic.grid() and updates.get_subscription_count())
        for x, y, stamp in (
            (0, 0, 9),
            (2, 0, 11),
            (1, 0, 11),
            (0, 1, 0),
        ):  # old, too wide, two good
            update = OccupancyGridUpdate(x=x, y=y, width=2, height=1, data=[99, 100])
            update.header.stamp.sec = stamp
            updates.publish(update)
        wait_for(lambda: topic.grid().cells[1].any())
        assert topic.grid().cells.tolist() == [[0, 99, 100], [99, 100, 0]]
        assert topic.grid().is_costmap
        whole.header.stamp.sec = 2**31 - 1  # from before the clock jumped back
        grids.publish(whole)
        wait_for(lambda: not topic.grid().cells.any())
        update.header.stamp.sec = 11
        updates.publish(update)
        wait_for(lambda: topic.grid().cells.any())
