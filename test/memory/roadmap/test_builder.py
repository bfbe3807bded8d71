"""Roadmaps of drawn maps and of real floors."""

import math

import numpy as np
import pytest

from support import maps
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap.builder import build_roadmap
from vln_tta_ros.memory.roadmap.entry import enter_roadmap
from vln_tta_ros.memory.roadmap.free_space import FreeSpace, length_of
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.roadmap.visit_order import short_order


def space_of(tmp_path, free, radius=0.22, **entries):
    return FreeSpace(read_map(maps.save_map(tmp_path / "map.yaml", free, **entries)), radius)


@pytest.mark.parametrize("radius", [0.15, 0.4])
@pytest.mark.parametrize("draw", [maps.corridor, maps.flat, maps.warehouse])
def test_the_ways_are_drivable_and_the_places_sparse_and_everywhere(tmp_path, draw, radius):
    roadmap = build_roadmap(space_of(tmp_path, draw(), radius))
    assert maps.check_roadmap(draw(), radius, roadmap.places, roadmap.ways) >= 0.95
    assert len(roadmap.places) < draw().sum() * maps.CELL**2 / 1.8
    assert roadmap == build_roadmap(space_of(tmp_path, draw(), radius))


def test_every_real_floor_and_the_coda_office_are_covered(data_root):
    paths = [*sorted(data_root.glob("floors/*/floor*.yaml")), data_root / "robot/coda.yaml"]
    assert len(paths) == 187
    for path in paths:
        grid = read_map(path)
        roadmap = build_roadmap(FreeSpace(grid, 0.15))
        shape = roadmap.places, roadmap.ways, grid.origin[:2, 3]
        assert maps.check_roadmap(grid.free_cells(), 0.15, *shape) >= 0.95, path


def test_a_robot_that_is_too_wide_for_the_doors_gets_no_way_through_them(tmp_path):
    roadmap = build_roadmap(space_of(tmp_path, maps.flat(), radius=0.5))
    assert len(roadmap.part_sizes()) == 4


def test_an_edit_keeps_the_places_that_still_have_room(tmp_path):
    before = build_roadmap(space_of(tmp_path, maps.flat()))
    lost, (x, y) = next(iter(before.places.items()))
    edited = maps.flat((x - 0.3, y - 0.3, x + 0.3, y + 0.3))
    after = build_roadmap(space_of(tmp_path, edited), before.places)
    assert before.places.keys() - after.places.keys() == {lost}
    assert all(after.places[name] == at for name, at in before.places.items() if name != lost)
    assert maps.check_roadmap(edited, 0.22, after.places, after.ways) >= 0.95


def test_the_origins_yaw_is_ignored_and_a_finer_map_gives_places_on_the_same_floor(tmp_path):
    plain = space_of(tmp_path, maps.flat())
    turned = build_roadmap(space_of(tmp_path, maps.flat(), origin=[3.0, -2.0, math.pi / 2]))
    assert plain.has_room(np.array([(x - 3, y + 2) for x, y in turned.places.values()])).all()
    finer = build_roadmap(
        space_of(tmp_path, maps.flat().repeat(5, 0).repeat(5, 1), resolution=0.01)
    )
    assert maps.check_roadmap(maps.flat(), 0.2, finer.places, finer.ways) >= 0.95


def test_a_path_goes_round_a_wall_by_the_nearest_door(tmp_path):
    space, start, goal = space_of(tmp_path, maps.flat()), np.array([4.5, 4.0]), np.array([5.7, 4.0])
    assert length_of(np.array([start, *space.path(start, goal)])) == pytest.approx(4.3, abs=0.3)
    assert space.path(start, np.array([7.7, 2.0])) is None


def test_a_robot_between_places_is_offered_those_that_it_can_drive_straight_to(tmp_path):
    roadmap = build_roadmap(space := space_of(tmp_path, maps.flat()))
    name, at = next(iter(roadmap.places.items()))
    assert enter_roadmap(roadmap, space, np.array(at) + 0.1) == (name, roadmap.neighbours[name])
    assert enter_roadmap(roadmap, space, np.array(at), missed=name).place not in roadmap.places
    place, near = enter_roadmap(roadmap, space, corner := np.array([4.7, 0.6]))
    assert place not in roadmap.places and near
    assert space.can_drive(corner, np.array([roadmap.places[each] for each in near])).all()
    assert not enter_roadmap(roadmap, space, np.array([50.0, 50.0])).neighbours


def test_a_tour_of_a_corridor_does_the_short_end_first():
    places = {str(x): (float(x), 0.0) for x in range(10)}
    roadmap = Roadmap(places, [(str(x), str(x + 1)) for x in range(9)])
    order = short_order(roadmap, "2", [name for name in places if name != "2"])
    assert set(order[:2]) == {"0", "1"} and order[2:] == list("3456789")
