"""A place that is near by air, but behind a wall or a keep-out zone, leads to nothing."""

import math
from itertools import pairwise

import numpy as np
import pytest

from support import maps
from support.mapped_robot import MappedRobot
from support.sighted import sighted_robot, stands_at, two_rooms, use_colour_model
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap.builder import SPACING, build_roadmap
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.sightings.floor import floor_of
from vln_tta_ros.memory.stores.roadmaps import write_roadmap
from vln_tta_ros.navigator.dialogue import parse_with_names
from vln_tta_ros.navigator.ways import DriveLengths


def own_roadmap(folder, points):
    """Return the file of a roadmap that is one line through the points."""
    places = {str(index): point for index, point in enumerate(points)}
    write_roadmap(folder / "own.json", Roadmap(places, list(pairwise(places))), "map")
    return str(folder / "own.json")


def drive_to_a_named_pose(robot, x, y):
    with robot.building.edit() as edit:
        edit.names.give({"desk": PlaceMatch("", x, y, 0.0)})
    plan = parse_with_names("go to the desk", robot.state, robot.building.name)
    assert robot.agent.run(plan, robot.body).code is Code.NONE
    assert math.dist(robot.base.pose[:2, 3], (x, y)) < 0.4
    return np.array(robot.base.track)


def test_a_drives_length_is_about_that_of_the_shortest_path(tmp_path):
    space = FreeSpace(read_map(maps.save_map(tmp_path / "map.yaml", maps.flat())), 0.22)
    roadmap, floor = build_roadmap(space), floor_of(space)
    points = np.random.default_rng(0).uniform((0, 0), (11, 9), (200, 2))
    points = points[space.has_room(points)]
    for robot, thing in zip(points[::2], points[1::2], strict=False):
        shortest = length_of(np.array([robot, *space.path(robot, thing)]))
        metres = DriveLengths(tuple(robot), roadmap, floor).to(thing, thing)
        assert 0.85 * shortest <= metres <= 1.3 * shortest + SPACING, (robot, thing)


@pytest.mark.parametrize(("seen_from", "metres"), [((3.0, 4.0), 2.1), ((7.0, 4.0), 7.0)])
def test_a_thing_on_a_wall_is_reached_from_the_side_that_showed_it(tmp_path, seen_from, metres):
    space = FreeSpace(read_map(maps.save_map(tmp_path / "map.yaml", maps.flat())), 0.22)
    places = {"west": (3.0, 2.0), "east": (6.0, 2.0), "behind": (5.6, 4.0)}
    roadmap = Roadmap(places, [("west", "east"), ("east", "behind")])
    lengths = DriveLengths((3.0, 4.0), roadmap, floor_of(space))
    assert lengths.to(np.array([5.1, 4.0]), np.array(seen_from)) == pytest.approx(metres, abs=0.6)


def test_the_nearest_thing_may_stand_with_its_back_to_the_next_room(tmp_path, monkeypatch):
    use_colour_model(monkeypatch)
    near, far = (4.1, 3.6), (0.4, 0.4)
    bins = [("trash can", *near), ("trash can", *far)]
    graph = own_roadmap(tmp_path, [(2.5, 2.0), (6.0, 2.0), (5.0, 3.5)])
    robot = sighted_robot(tmp_path / "state", world=two_rooms(bins, bins), roadmap_file=graph)
    assert robot.say("find the nearest bin").code is Code.NONE
    assert stands_at(robot.pose, *near)


def test_a_named_pose_by_a_wall_is_not_reached_over_the_next_room(tmp_path):
    line = [(3.0, 6.0), (1.45, 5.5), (1.45, 3.5), (2.0, 2.0), (6.0, 2.0), (5.6, 3.9)]
    robot = MappedRobot(tmp_path, roadmap_file=own_roadmap(tmp_path, line))
    track = drive_to_a_named_pose(robot, 4.6, 5.0)
    assert track[:, 0].max() < 5


def test_a_named_pose_is_not_reached_across_a_keep_out_zone(tmp_path):
    mask = maps.drawn(11, 9, [(0, 0, 11, 9)], [(2.9, 1.5, 3.1, 4.5)])
    graph = own_roadmap(tmp_path, [(2.0, 2.0), (2.0, 0.8), (4.0, 0.8), (4.6, 1.4)])
    keepout = str(maps.save_map(tmp_path / "mask.yaml", mask))
    robot = MappedRobot(tmp_path, roadmap_file=graph, keepout_file=keepout)
    track = drive_to_a_named_pose(robot, 3.5, 3.9)
    assert not [(x, y) for x, y in track if 2.7 < x < 3.3 and y > 1.5]
