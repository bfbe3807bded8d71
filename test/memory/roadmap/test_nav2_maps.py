"""Maps, masks, graphs and clouds as Nav2 and its users have them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from support import maps
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap.builder import build_roadmap
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.memory.roadmap.map_file import read_map
from vln_tta_ros.memory.roadmap.visit_order import short_order
from vln_tta_ros.memory.stores.roadmaps import read_roadmap, write_roadmap
from vln_tta_ros.perception.lidar.ranges import Surroundings


def saved(folder, shades, **entries):
    path = maps.save_map(folder / "map.yaml", np.ones((1, 1), bool), image="map.png", **entries)
    Image.fromarray(np.array(shades, np.uint8)[::-1]).save(folder / "map.png")
    return read_map(path)


def as_on_the_topic(grid):
    return replace(grid, unexplored=None)


def places(grid):
    return np.array(list(build_roadmap(FreeSpace(grid, 0.22)).places.values()))


@pytest.mark.parametrize("margin", [20, 100])
@pytest.mark.parametrize("source", [lambda grid: grid, as_on_the_topic], ids=["file", "topic"])
def test_map_savers_grey_gets_no_place_even_behind_an_open_door(tmp_path, source, margin):
    building = np.where(maps.flat(), 254, 0)
    building[20:44, -8:] = 254  # the front door
    shades = np.pad(building, margin, constant_values=205)
    origin = [-margin * maps.CELL, -margin * maps.CELL, 0.0]
    found = places(source(saved(tmp_path, shades, free_thresh=0.25, origin=origin)))
    assert ((found > 0) & (found < (11, 9))).all()
    assert len({(x > 5, y > 4.5) for x, y in found}) == 4


def test_an_open_floor_without_walls_keeps_its_places(tmp_path):
    shades = np.full((160, 160), 254)
    shades[70:80, 70:80] = 0
    grid = saved(tmp_path, shades)
    assert np.array_equal(places(as_on_the_topic(grid)), places(grid))


def test_a_floor_that_is_drawn_in_grey_is_floor(tmp_path):
    grey = saved(tmp_path / "grey", np.where(maps.flat(), 205, 0), free_thresh=0.25)
    white = saved(tmp_path / "white", np.where(maps.flat(), 254, 0))
    assert np.array_equal(places(grey), places(white))


def test_colours_are_weighed_by_their_brightness(tmp_path):
    red, green, blue, yellow, violet = (
        (255, 0, 0),
        (0, 255, 0),
        (0, 0, 255),
        (255, 255, 0),
        (128, 0, 255),
    )
    cells = saved(tmp_path, [[red, green, blue, yellow, violet]]).cells
    assert cells.tolist() == [[100, -1, 100, 0, 100]]


def test_a_one_way_edge_stays_one_way(tmp_path):
    corners = {"a": (0.0, 0.0), "b": (4.0, 0.0), "c": (4.0, 4.0), "d": (0.0, 4.0)}
    loop = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]
    write_roadmap(tmp_path / "loop.json", Roadmap(corners, loop, frozenset(loop[:3])), "map")
    features = json.loads((tmp_path / "loop.json").read_text())["features"]
    assert len(features) == 4 + 5
    roadmap, _ = read_roadmap(tmp_path / "loop.json")
    assert roadmap.paths_from("b")["a"].path == ("b", "c", "d", "a")
    assert roadmap.paths_from("a")["d"].path == ("a", "d")
    assert short_order(roadmap, "b", ["a", "d", "c"]) == ["c", "d", "a"]
    assert roadmap.part_sizes() == [4]


def test_ground_below_the_floor_is_a_drop_that_begins_where_the_floor_ends():
    ahead = [(x, 0.0, 0.0) for x in np.arange(0.3, 1.55, 0.1)]
    below = [(x, 0.0, -0.4) for x in np.arange(2.2, 3.0, 0.1)]
    beyond = [(3.5, 0.0, 0.0)]
    left = [(0.0, y, -0.03) for y in np.arange(0.3, 3.05, 0.1)]
    seen = Surroundings.from_cloud(np.array([*ahead, *below, *beyond, *left]))
    assert seen.obstacles[:, 0].min() == pytest.approx(1.5, abs=0.01)
    assert (np.abs(seen.obstacles[:, 1]) < 0.2).all()
