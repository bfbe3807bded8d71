"""Which places of a route become Nav2's goals."""

from support import maps
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.pilot.roadmap_source import MappedFloor
from vln_tta_ros.pilot.shortcuts import goal_indices

RING = dict(
    zip("abcdefgh", [(1, 1), (4, 1), (7, 1), (7, 4), (7, 7), (4, 7), (1, 7), (1, 4)], strict=True)
)


def goals(tmp_path, route, straight=False):
    free = maps.drawn(8, 8, [(0, 0, 8, 8)], [(2, 2, 6, 6)])
    space = FreeSpace(read_map(maps.save_map(tmp_path / "ring.yaml", free)), 0.2)
    floor = MappedFloor(space, Roadmap(RING, list(zip("abcdefgh", "bcdefgha", strict=True))))
    return "".join(route[each - 1] for each in goal_indices("a" + route, {}, [], floor, straight))


def test_the_shortest_way_is_one_goal(tmp_path):
    assert goals(tmp_path, "bcd") == "d"


def test_a_detour_keeps_the_places_that_make_it_one(tmp_path):
    first, *_, last = kept = goals(tmp_path, "bcdefg")
    assert first in "cde" and last == "g" and len(kept) == 2


def test_with_limits_that_nav2_may_not_know_only_straight_lines_are_joined(tmp_path):
    assert goals(tmp_path, "bcd", straight=True) == "cd"
