"""Tours of the real pilot on a map."""

import math
from copy import copy

import numpy as np
import pytest
from PIL import Image

from support import maps
from support.episodes import house, house_body
from support.mapped_robot import MappedRobot
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.roadmap import Roadmap
from vln_tta_ros.memory.roadmap import free_space
from vln_tta_ros.memory.roadmap.free_space import length_of
from vln_tta_ros.memory.stores.roadmaps import write_roadmap
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.navigator.tour_progress import Renewal
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Journal

SHUT_ROOM = (5, 6, 5.15, 6.9), (8, 4.5, 8.9, 4.65)


def stopping_after(count):
    def report(progress):
        if progress.visited >= count:
            raise Cancelled("Stopped.")

    return report


def test_it_visits_every_place_by_a_short_way_and_tells_the_time_left(tmp_path):
    robot, reports = MappedRobot(tmp_path), []

    def report(progress):
        assert activity.is_busy(robot.state)
        reports.append((copy(progress), robot.base.time))

    result, progress = robot.tour(report=report)
    places = robot.body.roadmap().places
    assert result.code is Code.NONE and robot.places() == places.keys()
    assert (progress.visited, progress.left, progress.skipped) == (len(places), 0, {})
    assert length_of(np.array(robot.base.track)) < 2.2 * len(places) and not robot.base.collisions
    halfway, then = reports[len(reports) // 2]
    assert halfway.seconds_left == pytest.approx(robot.base.time - then, rel=0.4)
    assert [entry.read().kind for entry in Journal(robot.state).entries()] == ["tour"]
    assert robot.tour()[1].visited == 0


def test_a_stopped_tour_carries_on_after_a_restart(tmp_path):
    robot = MappedRobot(tmp_path)
    result, first = robot.tour(report=stopping_after(9))
    assert result.code is Code.CANCELLED and len(robot.places()) == first.visited == 9
    robot.restart()
    assert robot.tour()[1].visited + 9 == len(robot.body.roadmap().places) == len(robot.places())


@pytest.mark.parametrize("blocked", [SHUT_ROOM, [(5.3, 4.8, 10.7, 8.7)]], ids=["doors", "boxes"])
def test_a_blocked_room_is_skipped_and_visited_once_it_is_open(tmp_path, blocked):
    robot = MappedRobot(tmp_path, maps.flat(*blocked))
    result, progress = robot.tour()
    places = robot.body.roadmap().places
    in_room = {name for name, (x, y) in places.items() if x > 5.3 and y > 4.8}
    assert result.code is Code.NONE and in_room <= progress.skipped.keys()
    assert len(progress.skipped) <= len(in_room) + 2
    assert robot.places() == places.keys() - progress.skipped.keys()
    robot.refurnish(maps.flat())
    assert robot.tour()[1].visited == len(progress.skipped)


def test_a_robot_that_cannot_move_gives_up_and_says_so(tmp_path):
    robot = MappedRobot(tmp_path)
    robot.base.is_boxed_in = True
    result, _ = robot.tour()
    assert result.code is Code.BLOCKED and "blocked" in result.message


def test_the_renewal_of_an_area_survives_a_restart(tmp_path):
    robot = MappedRobot(tmp_path)
    robot.tour()
    near = [at for at in robot.body.roadmap().places.values() if math.dist(at, (8, 7)) <= 3]
    assert robot.tour(Renewal((8, 7), 3), stopping_after(2))[1].visited == 2 < len(near)
    assert robot.places() == robot.body.roadmap().places.keys()
    robot.restart()
    assert robot.tour()[1].visited == len(near) - 2


def test_an_edited_map_keeps_the_memory_and_another_map_is_refused(tmp_path):
    robot = MappedRobot(tmp_path, maps.flat(*SHUT_ROOM))
    maps.save_map(robot.map, maps.flat((5, 4.5, 11, 9)))
    robot.restart()
    first = robot.tour()[1].visited
    robot.refurnish(maps.flat())
    maps.save_map(robot.map, maps.flat())
    robot.restart()
    assert 0 < robot.tour()[1].visited == len(robot.body.roadmap().places) - first
    paths = robot.state / "places.sqlite", robot.building.file(Store.ROADMAP)
    stored = {path: path.read_bytes() for path in paths}
    for free, cause in (
        (maps.warehouse(), "does not match the map"),
        (maps.corridor(), "not match"),
    ):
        maps.save_map(robot.map, free)
        robot.restart()
        result, _ = robot.tour()
        assert result.code is Code.FAULT and cause in result.message
    assert all(path.read_bytes() == data for path, data in stored.items())


def test_a_keep_out_zone_is_never_entered(tmp_path):
    mask = maps.save_map(
        tmp_path / "mask.yaml", maps.drawn(11, 9, [(0, 0, 11, 9)], [(5, 4.5, 11, 9)])
    )
    robot = MappedRobot(tmp_path, keepout_file=str(mask))
    assert robot.tour()[1].visited > 15
    assert not [(x, y) for x, y in robot.base.track if x > 5 and y > 4.5]


def test_a_users_own_graph_is_toured_as_it_is(tmp_path):
    places = {"desk": (2.0, 2.0), "door": (4.0, 2.0), "table": (6.0, 2.0)}
    write_roadmap(
        tmp_path / "own.json", Roadmap(places, [("desk", "door"), ("door", "table")]), "map"
    )
    robot = MappedRobot(tmp_path, roadmap_file=str(tmp_path / "own.json"))
    robot.tour()
    assert robot.places() == places.keys() and not robot.building.file(Store.ROADMAP).exists()


@pytest.mark.slow
def test_without_a_map_it_explores_sparse_places_that_a_later_roadmap_keeps(tmp_path):
    robot = MappedRobot(tmp_path, use_roadmap=False)
    assert robot.tour()[0].code is Code.NONE
    found = robot.places()
    robot.tour(Renewal())
    assert len(robot.places()) <= len(found) + 3
    found = robot.places()
    other = MappedRobot(tmp_path / "other")
    assert 0.7 < len(found) / other.tour()[1].visited < 1.5
    robot.restart(use_roadmap=True)
    assert robot.tour()[1].visited < 0.3 * len(found)
    assert len(found & robot.body.roadmap().places.keys()) > 0.9 * len(found)


def test_an_errand_from_between_places_stores_no_new_place(tmp_path):
    robot = MappedRobot(tmp_path)
    robot.tour()
    robot.base.put(robot.base.floor, 4.7, 0.6, 0.0)
    episode = robot.agent.follow(Instruction("Go through the door, and stop."), robot.body)
    assert episode.ending.complete and robot.places() == robot.body.roadmap().places.keys()
    assert episode.steps[0].observation.place not in robot.places()


def test_the_graph_is_toured_too(tmp_path):
    agent, (dataset, _) = Agent({"state_dir": str(tmp_path), "device": "cpu"}), house()
    assert agent.tour(house_body())[1].visited == len(next(iter(dataset.graphs.values())).positions)


def test_a_tour_keeps_to_the_direction_of_one_way_edges(tmp_path):
    places = {"desk": (2.0, 2.0), "shelf": (4.0, 2.0), "plant": (3.0, 3.5)}
    ways = [("desk", "shelf"), ("shelf", "plant"), ("plant", "desk")]
    write_roadmap(tmp_path / "own.json", Roadmap(places, ways, frozenset(ways)), "map")
    robot = MappedRobot(tmp_path, roadmap_file=str(tmp_path / "own.json"))
    robot.tour()
    assert robot.places() == places.keys()
    # The plant is the nearer place, but the only way to it leads past the shelf.
    assert math.dist(robot.base.track[-1], places["plant"]) < 0.5


def test_a_stored_roadmap_that_covers_unexplored_grey_is_built_again(tmp_path, monkeypatch):
    robot = MappedRobot(tmp_path)
    shades = np.pad(np.where(maps.flat(), 254, 0), ((0, 0), (0, 100)), constant_values=205)
    maps.save_map(robot.map, maps.flat(), image="grey.png", free_thresh=0.25)
    Image.fromarray(shades[::-1].astype(np.uint8)).save(tmp_path / "grey.png")

    def farthest_place():
        robot.restart()
        robot.tour(report=stopping_after(1))
        return max(x for x, _ in robot.body.roadmap().places.values())

    with monkeypatch.context() as before:
        before.setattr(free_space, "without_unexplored", lambda grid: grid)
        assert farthest_place() > 11
    assert farthest_place() < 11
