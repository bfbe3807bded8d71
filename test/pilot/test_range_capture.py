"""Waypoints from real range sensors, on robots of real shapes."""

import json
import math

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from support.walled_robot import ROOM, WalledRobot, box
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import OPTICAL, planar
from vln_tta_ros.perception.lidar.grid import Grid, is_inflated
from vln_tta_ros.perception.lidar.ranges import Cloud

LONG = "[[0.5, 0.25], [0.5, -0.25], [-0.5, -0.25], [-0.5, 0.25]]"


def least_clearance(robot, points):
    return min(robot.clearances(point).min() for point in points)


def test_an_endless_beam_is_free_up_to_the_lasers_range(tmp_path):
    robot = WalledRobot(box(-1.0, -0.5, -0.6, 0.5), range_max=3.5)
    points = robot.waypoints(tmp_path)
    assert len(points) >= 4 and np.linalg.norm(points, axis=1).max() < 3.5 - 0.22
    assert least_clearance(robot, points) > 0.22


def test_a_laser_without_one_valid_beam_ends_the_episode(tmp_path):
    robot = WalledRobot()
    robot.spoil = lambda ranges: ranges * math.nan
    with pytest.raises(Cancelled, match="no waypoint") as raised:
        robot.observe(tmp_path)
    assert (raised.value.code, robot.turns) == (Code.NO_WAYPOINT, 0)


@pytest.mark.parametrize("lost", [math.nan, math.inf])
@pytest.mark.parametrize(("beams", "share"), [(720, 0.5), (360, 0.2), (72, 0), (36, 0)])
def test_sparse_scans_and_lost_beams_lead_through_no_wall(tmp_path, beams, share, lost):
    robot, rng = WalledRobot(box(-5, -0.8, 5, 0.8), beams), np.random.default_rng(0)
    robot.spoil = lambda ranges: np.where(rng.random(beams) < share, lost, ranges)
    points = robot.waypoints(tmp_path)
    assert points[:, 0].min() < -1 and points[:, 0].max() > 1
    assert least_clearance(robot, points) > 0.22


@pytest.mark.parametrize(("degrees", "turns"), [(270, 0), (180, 2), (87, 5)])
def test_a_narrow_scanner_turns_to_look_behind(tmp_path, degrees, turns):
    robot = WalledRobot(box(-5, -3, 0.8, 3), 361, degrees, ahead=0.15)
    seen = robot.observe(tmp_path)
    points = np.array([each.position[:2] for each in seen.candidates])
    assert robot.turns == turns and points[:, 0].min() < -0.4
    assert least_clearance(robot, points) > 0.22 and seen.pose.heading == pytest.approx(math.pi / 2)


def test_a_wider_scanner_turns_only_in_a_dead_end(tmp_path):
    robot = WalledRobot(box(-6, -0.5, 0.5, 0.5), 481, 240)
    assert robot.waypoints(tmp_path)[:, 0].max() < -0.5 and robot.turns


@pytest.mark.parametrize(
    ("walls", "ahead"),
    [
        (box(-6, -0.85, 6, 0.36), 0),
        (box(-4, -3, 0.36, 0.36), 0.25),
        (ROOM + box(-0.1, 0.36, 0.1, 0.56), 0),
    ],
    ids=["wall", "corner", "post"],
)
def test_a_wide_robot_leaves_what_it_is_parked_beside(tmp_path, walls, ahead):
    robot = WalledRobot(walls, ahead=ahead)
    ways = [robot.clearances(point) for point in robot.waypoints(tmp_path, robot_radius=0.45)]
    assert ways and all(way.min() > 0.34 and way[-1] >= 0.45 for way in ways)


def test_the_robots_own_posts_are_no_obstacles(tmp_path):
    corners = [(x, y) for x in (-0.14, 0.14) for y in (-0.14, 0.14)]
    posts = [side for x, y in corners for side in box(x - 0.01, y - 0.01, x + 0.01, y + 0.01)]
    assert len(WalledRobot(ROOM + posts).waypoints(tmp_path)) >= 4


def test_a_long_robot_drives_where_its_circle_does_not_fit(tmp_path):
    robot = WalledRobot(box(-1, -0.4, 3, 0.4))
    points = robot.waypoints(tmp_path, footprint=LONG)
    assert 0.75 <= points[:, 0].max() <= 2.5 and least_clearance(robot, points) > 0.25
    with pytest.raises(Cancelled):
        robot.waypoints(tmp_path / "round", robot_radius=0.56)
    robot = WalledRobot(box(-2, -2, 2, 2))
    assert abs(robot.waypoints(tmp_path / "room", footprint=LONG)).max() <= 2 - 0.55


@pytest.mark.parametrize(
    "text",
    ["0.3", "[[0, 1], [1, 0]]", "[[1, 1], [2, 1], [2, 2]]", "[[0.3, 0.2], [0.3]]", "square", "{}"],
)
def test_a_bad_footprint_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="'footprint' cannot be read"):
        WalledRobot().observe(tmp_path, footprint=text)


def room_cloud(height):
    """The floor, and a board over the half of the room that lies ahead."""
    x, y = (each.ravel() for each in np.meshgrid(*[np.arange(-3, 3, 0.02)] * 2))
    points = np.c_[x, y, np.where(x > 0.6, height, 0)]
    return Cloud("optical", points @ OPTICAL[:3, :3])


@pytest.mark.parametrize("beside_a_laser", [True, False])
@pytest.mark.parametrize(("height", "is_obstacle"), [(0.72, True), (0.02, False)])
def test_a_table_top_in_a_cloud_is_an_obstacle(tmp_path, beside_a_laser, height, is_obstacle):
    robot, cloud = WalledRobot(), room_cloud(height)
    robot.cloud, robot.points = lambda after: cloud, None if beside_a_laser else cloud
    points = robot.waypoints(tmp_path, cloud_topic="points" if beside_a_laser else "")
    assert (points[:, 0].max() < 0.6 - 0.22) == is_obstacle


def test_the_robot_fits_under_what_is_higher_than_itself(tmp_path):
    robot = WalledRobot()
    robot.cloud = lambda after: room_cloud(0.72)
    assert robot.waypoints(tmp_path, cloud_topic="points", robot_height=0.5)[:, 0].max() > 1


def corridor(is_costmap):
    """0.7 m wide, and inflated for a radius of 0.22."""
    walls = np.ones((40, 200), bool)
    walls[13:27] = False
    metres = 0.05 * distance_transform_edt(~walls)
    cells = np.select([walls, metres <= 0.22], [100, 99], 80).astype(np.int8)
    return Grid("map", planar(-5, -1, 0), 0.05, cells, is_costmap)


def test_a_costmap_is_not_inflated_twice(tmp_path):
    robot = WalledRobot()
    robot.grid = corridor(is_costmap=True)
    points = robot.waypoints(tmp_path)
    assert len(points) >= 2 and not robot.grid.forbids(points).any()
    cells = robot.grid.cells
    assert is_inflated(cells) and not is_inflated(np.where(cells == 99, 70, cells))
    robot.grid = corridor(is_costmap=False)  # as probabilities, 80 is a wall
    with pytest.raises(Cancelled):
        robot.observe(tmp_path)


@pytest.mark.parametrize(("y", "fits"), [(0, True), (0.8, False), (30, False)])
def test_a_surveyed_graph_must_lie_on_free_space(tmp_path, y, fits):
    records = [
        {
            "image_id": f"p{x}",
            "included": True,
            "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, 0, 0, 0, 0, 1],
            "unobstructed": [other != x for other in range(3)],
        }
        for x in range(3)
    ]
    (graph := tmp_path / "graph.json").write_text(json.dumps(records))
    robot = WalledRobot()
    robot.map = corridor(is_costmap=True)
    if fits:
        assert len(robot.waypoints(tmp_path, graph=str(graph))) == 2
    else:
        with pytest.raises(InputError, match="3 of 3 viewpoints are not on the map's free space"):
            robot.observe(tmp_path, graph=str(graph))
