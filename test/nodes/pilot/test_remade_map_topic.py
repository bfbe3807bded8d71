"""An idle pilot follows the maps on its topic."""

from dataclasses import replace

import pytest

from support import require_ros

require_ros()

from nav_msgs.msg import OccupancyGrid

from sim_bridge.nodes.costmap import grid_message
from sim_bridge.robot.rig import RobotSpec
from support import maps
from support.ros import RosHarness, wait_for
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES


@pytest.mark.slow
def test_a_new_map_carries_the_names_over_and_another_floor_is_refused(tmp_path):
    def publish(free, x=0.0):
        grid = replace(read_map(maps.save_map(tmp_path / "m.yaml", free)), origin=planar(x, 0, 0))
        publisher.publish(grid_message(grid, MESSAGES.header(0, "map")))

    building = Buildings(tmp_path / "state")["building"]
    with building.edit() as edit:
        edit.names.give({"loading bay": PlaceMatch("", 2.0, 2.0, 0.0)})
    with RosHarness(tmp_path) as harness:
        publisher = topics.Topic("map", OccupancyGrid, 1, latched=True).publisher(harness.node)
        publish(maps.flat())
        harness.start("pilot", **RobotSpec(has_map=True).pilot_settings())
        wait_for(lambda: "The roadmap has" in harness.log("pilot"))
        publish(maps.flat(), 3.0)
        wait_for(lambda: "is carried over" in harness.log("pilot"))
        assert building.names().find("loading bay").x == pytest.approx(5.0, abs=0.02)
        publish(maps.corridor())
        wait_for(lambda: "does not match the map" in harness.log("pilot"))
