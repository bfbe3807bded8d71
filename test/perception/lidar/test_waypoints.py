import json
import math

import numpy as np
import pytest

from vln_tta_ros.core.transforms import planar, rigid
from vln_tta_ros.perception.lidar.grid import Grid
from vln_tta_ros.perception.lidar.ranges import Scan, Surroundings
from vln_tta_ros.perception.lidar.waypoints import propose_waypoints

ANGLES = np.arange(720) * math.tau / 720
ORIGIN = np.zeros(2)


def square_room(half=3.0):
    return half / np.maximum(abs(np.cos(ANGLES)), abs(np.sin(ANGLES)))


def propose(ranges, radius=0.2, angles=ANGLES):
    return propose_waypoints(Surroundings(ORIGIN, angles, ranges), radius, 6)


def test_a_beam_with_no_return_is_not_free():
    assert (propose(square_room())[:, 0] > 0.5).any()
    assert (propose(np.where(np.cos(ANGLES) > 0, np.nan, square_room()))[:, 0] < 0).all()
    assert len(propose(np.full(720, np.nan))) == len(propose(ANGLES[:0], angles=ANGLES[:0])) == 0


def test_nothing_is_proposed_behind_a_laser_that_sees_only_ahead():
    ahead = np.cos(ANGLES) > 0
    points = propose(square_room()[ahead], angles=ANGLES[ahead])
    assert len(points) >= 2 and (points[:, 0] > 0).all()


@pytest.mark.parametrize(("radius", "fits"), [(0.2, True), (0.45, False)])
def test_a_doorway_is_found_if_the_robot_fits(radius, fits):
    through = (np.cos(ANGLES) > 0) & (abs(3 * np.tan(ANGLES) - 0.5) < 0.4)
    points = propose(np.where(through, 5.5, square_room()), radius)
    assert (np.linalg.norm(points - (3, 0.5), axis=1).min() < 0.15) == fits
    assert (abs(points[:, 1]) <= 3 - radius).all()


def test_an_upside_down_laser_is_not_mirrored():
    scan = Scan("laser", ANGLES, np.where(np.sin(ANGLES) > 0, square_room(), np.nan))
    around = Surroundings.from_scan(scan, rigid((0, 0, 0.2), (1, 0, 0, 0)))
    assert (propose_waypoints(around, 0.2, 6)[:, 1] < 0).all()


def test_a_grids_unknown_cells_are_not_free():
    cells = np.full((200, 200), -1, np.int8)
    cells[90:110, 90:180] = 0  # a corridor along the grid's +x, which is the map's +y
    grid = Grid("map", planar(5, -5, math.pi / 2), 0.05, cells)
    points = propose_waypoints(Surroundings.from_grid(grid, np.eye(4), ORIGIN), 0.2, 6)
    assert len(points) and (abs(points[:, 0]) <= 0.3).all() and (points[:, 1] > 0).all()


def test_the_real_scans_reach_their_targets(cli, data_root):
    scans = data_root / "robot/1LXtFkjw3qL_laser_scans.json"
    graph = data_root / "connectivity/1LXtFkjw3qL_connectivity.json"
    flags = ["bench", "waypoints", "--scans", scans, "--radius", 0.18, "--json", "--connectivity"]
    figures = json.loads(cli(*flags, graph))
    assert figures["scans"] == 131 and figures["recall_1m"] >= 0.65
    assert figures["mean_proposals"] <= 6 and figures["blocked"] == figures["unknown"] == 0
    other = data_root / "robot/yZVvKaJZghh_connectivity.json"
    assert "Check --connectivity" in cli(*flags, other, fails=True)
