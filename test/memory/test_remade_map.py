"""The pilot and `places align` keep all that is stored of a building on its map."""

import math
import shutil

import numpy as np
import pytest

from support import maps
from support.mapped_robot import MappedRobot
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Candidate, Observation, Pose, ViewFeatures
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.contents import Contents
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.stores import places
from vln_tta_ros.memory.stores.place_map import Place
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.pilot.roadmap_source import RoadmapSource
from vln_tta_ros.pilot.settings import PilotSettings

TURN = PlanarTransform(12.0, -3.0, math.pi / 2)
RACKS = maps.drawn(22, 12, [(0.5, 0.5, 21.5, 11.5)], [(x, 3, x + 1, 9) for x in range(3, 19, 3)])


class NoTopics:
    def keep_out(self):
        return None


def start_pilot(state, path, radius=0.22):
    settings = PilotSettings(map_file=str(path))
    source = RoadmapSource(NoTopics(), settings, radius, Buildings(state)["building"])
    source.refresh()
    return source


def save_turned(path, free):
    """Save the map as it is after `TURN`."""
    origin = [TURN.x - free.shape[0] * maps.CELL, TURN.y, 0.0]
    return maps.save_map(path, np.rot90(free, -1), origin=origin)


def furnish(folder, free):
    """Return a building with something of each kind in it, its map, and its pilot."""
    old = maps.save_map(folder / "old.yaml", free)
    pilot = start_pilot(folder / "state", old)
    building, roadmap = Buildings(folder / "state", "words")["building"], pilot.floor.roadmap
    views = ViewFeatures("words", captions=tuple(map(str, range(36))))
    for place, at in roadmap.places.items():
        ways = (Candidate(each, (*roadmap.places[each], 0.0)) for each in roadmap.neighbours[place])
        building.remember_on_tour([Observation("building", place, Pose((*at, 0)), (*ways,), views)])
    building.add_laser_places("map", {"1.00,1.00": Place(1.0, 1.0)})
    with building.edit() as edit:
        edit.names.give({"loading bay": PlaceMatch("", 2.0, 1.5, 0.5)})
        edit.names.noted = {key: PlaceMatch("", 1.0, 2.0, 0.0) for key in ("home", "back")}
        edit.names.rule_out("sofa", (8.0, 1.0))
    return building, old, pilot


def positions(building):
    """Every stored position, by what it is of."""
    contents = Contents.of(building)
    names, [seen] = contents.names, contents.observations.values()
    found = {key: (pose.x, pose.y) for key, pose in (names.named | names.noted).items()}
    found |= {("graph", key): at for key, at in contents.graph_places().items()}
    found |= {("seen", each.place): each.pose.position[:2] for each in seen}
    found |= {(e.place, way.place): way.position[:2] for e in seen for way in e.candidates}
    return found | {"sofa": names.ruled_out("sofa")[0], "anchor": contents.anchor.point(3, 4)}


def assert_moved(before, building, by):
    after = positions(building)
    for key, at in before.items():
        assert math.dist(after[key], by.point(*at)) < 0.03, key


def test_the_pilot_carries_everything_over_once_and_says_so(tmp_path, caplog):
    building, old, _ = furnish(tmp_path, maps.flat())
    before, stale = positions(building), building.visited()[:1]
    building.mark_stale(stale)
    new = save_turned(tmp_path / "new.yaml", maps.flat())
    for _ in range(2):
        start_pilot(building.state, new)
        assert_moved(before, building, TURN)
    assert caplog.text.count("is carried over") == 1 and building.stale() == set(stale)
    assert building.names().find("loading bay").yaw == pytest.approx(0.5 + math.pi / 2, abs=0.01)
    # What lay along +y (view 12) now lies along -x (view 21).
    assert building.observations()[0].views.captions[21] == "12"
    start_pilot(building.state, old)
    assert_moved(before, building, PlanarTransform())


def test_new_ground_gets_no_id_of_a_moved_place(tmp_path):
    whole = maps.drawn(30, 9, [(0.3, 0.3, 29.7, 8.7)], [(22, 3, 24, 9)])
    whole[:, 90:310] = maps.flat()
    whole[20:160, 90:100] = whole[20:160, 300:310] = True
    part = whole.copy()
    part[:, :90] = False
    building, _, pilot = furnish(tmp_path, part)
    before = positions(building)
    new = maps.save_map(tmp_path / "new.yaml", whole, origin=[5.0, 0.0, 0.0])
    roadmap = start_pilot(building.state, new).floor.roadmap
    added = roadmap.places.keys() - pilot.floor.roadmap.places.keys()
    assert added and all(float(name.split(",")[0]) < 5 for name in added)
    assert_moved({k: v for k, v in before.items() if k[0] == "seen"}, building, PlanarTransform(5))


def test_small_shifts_do_not_add_up_unnoticed(tmp_path):
    building, _, _ = furnish(tmp_path, maps.flat())
    for step in range(1, 7):
        free = maps.flat((1, 6, 3, 8)) if step % 2 else maps.flat()
        start_pilot(
            building.state, maps.save_map(tmp_path / "m.yaml", free, origin=[0.08 * step, 0, 0])
        )
        assert building.names().find("loading bay").x == pytest.approx(2 + 0.08 * step, abs=0.11)


def test_the_yaw_of_an_origin_moves_nothing_as_in_nav2(tmp_path):
    building, _, _ = furnish(tmp_path, maps.flat())
    start_pilot(building.state, maps.save_map(tmp_path / "m.yaml", maps.flat(), origin=[0, 0, 1.0]))
    assert building.anchor() == PlanarTransform()


def test_racks_are_refused_until_they_are_aligned_with_a_hint(cli, tmp_path):
    building, old, running = furnish(tmp_path, RACKS)
    before, state = positions(building), ["--state", building.state]
    new = maps.save_map(tmp_path / "new.yaml", RACKS, origin=[3.0, 0.0, 0.0])
    with pytest.raises(InputError, match=r"several ways.*places align"):
        start_pilot(building.state, new)
    with pytest.raises(InputError, match="several ways"):
        building.check_on_its_map()
    assert "--hint" in cli("places", "align", old, new, *state, fails=True)
    assert "radians" in cli("places", "align", old, new, "--hint", 3, 0, 90, *state, fails=True)
    assert "x 3.00, y 0.00" in cli(
        "places", "align", new, "--spot", 1, 1, 4.4, 1, "--dry-run", *state
    )
    assert positions(building) == before
    assert "carried over" in cli("places", "align", old, new, "--hint", 2.6, 0.3, -0.1, *state)
    assert "already" in cli("places", "align", old, new, "--hint", 2.6, 0.3, -0.1, *state)
    building.check_on_its_map()
    start_pilot(building.state, new)
    assert_moved(before, building, PlanarTransform(3))
    with pytest.raises(InputError, match="several ways"):  # it still has the old map
        running.refresh()


def test_another_building_is_refused_unless_the_hint_is_exact_or_nothing_is_stored(cli, tmp_path):
    building, old, _ = furnish(tmp_path, maps.flat())
    before, state = positions(building), ["--state", building.state]
    other = maps.save_map(tmp_path / "other.yaml", RACKS)
    with pytest.raises(InputError, match="does not match the map"):
        start_pilot(building.state, other)
    assert "is not the map of" in cli("places", "align", other, other, *state, fails=True)
    assert "--exact" in cli("places", "align", old, other, "--hint", 1, 0, 0, *state, fails=True)
    assert positions(building) == before
    cli("places", "align", old, other, "--hint", 1, 0, 0, "--exact", *state)
    assert_moved(before, building, PlanarTransform(1))
    start_pilot(building.state, other)
    for folder in ("roadmaps", "maps", "names"):  # as before maps were kept
        shutil.rmtree(building.state / folder)
    (building.state / "places.sqlite").unlink()
    assert start_pilot(building.state, old).floor.roadmap.places


def test_a_carry_that_fails_moves_nothing_and_the_robot_stays(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    building, _, _ = furnish(tmp_path, maps.flat())
    before = positions(building)
    monkeypatch.setattr(places, "commit_edit", fail)
    with pytest.raises(OSError, match="No space"):
        start_pilot(building.state, save_turned(tmp_path / "new.yaml", maps.flat()))
    assert positions(building) == before


@pytest.mark.parametrize("shift", [1.0, 4.0])
def test_a_building_without_a_kept_map_is_refused_on_a_shifted_one(cli, tmp_path, shift):
    building, old, _ = furnish(tmp_path, maps.warehouse())
    before = positions(building)
    building.file(Store.FLOOR_MAP).unlink()
    new = maps.save_map(tmp_path / "new.yaml", maps.warehouse(), origin=[shift, 0.0, 0.0])
    with pytest.raises(InputError, match="does not match the map"):
        start_pilot(building.state, new)
    cli("places", "align", old, new, "--hint", shift, 0, 0, "--state", building.state)
    assert_moved(before, building, PlanarTransform(shift))


def test_a_building_without_a_kept_map_takes_its_own_edited_one(tmp_path):
    building, _, _ = furnish(tmp_path, maps.flat())
    building.file(Store.FLOOR_MAP).unlink()
    start_pilot(building.state, maps.save_map(tmp_path / "m.yaml", maps.flat((1, 6, 3, 8))), 0.3)
    assert building.floor_map() is not None and building.anchor() == PlanarTransform()


@pytest.mark.parametrize("free", [maps.flat(), RACKS])
def test_a_backup_and_a_snapshot_of_the_old_map_land_on_the_new_one(cli, tmp_path, free):
    building, old, _ = furnish(tmp_path, free)
    before, state = positions(building), ["--state", building.state]
    cli("places", "export", "--out", tmp_path / "old.zip", *state)
    new = save_turned(tmp_path / "new.yaml", free)
    cli("places", "align", old, new, "--hint", TURN.x, TURN.y, TURN.yaw, *state)
    for put_back in (["import", tmp_path / "old.zip"], ["restore", 1]):
        cli("places", "remove", "loading bay", *state)
        cli("places", *put_back, *state)
        assert_moved(before, building, TURN)
        assert len(building.names().ruled_out("sofa")) == 1
    cli("places", "export", "--out", tmp_path / "new.zip", *state)
    cli("places", "import", tmp_path / "new.zip", "--state", tmp_path / "other")
    assert Buildings(tmp_path / "other")["building"].anchor() == building.anchor()


def test_names_from_a_robot_with_another_map_land_on_this_one(cli, tmp_path):
    theirs, _, _ = furnish(tmp_path, maps.flat())
    cli("places", "export", "--out", tmp_path / "theirs.zip", "--state", theirs.state)
    ours = Buildings(tmp_path / "ours")["building"]
    start_pilot(ours.state, save_turned(tmp_path / "new.yaml", maps.flat()))
    cli("places", "name", "desk", "--at", 9, 1, "--state", ours.state)
    cli("places", "import", tmp_path / "theirs.zip", "--state", ours.state)
    start_pilot(ours.state, tmp_path / "new.yaml")
    before = {key: at for key, at in positions(theirs).items() if key not in ("back", "anchor")}
    assert_moved(before, ours, TURN)
    assert ours.names().find("desk").x == 9


@pytest.mark.slow
def test_the_robot_drives_to_a_name_on_a_shifted_map(tmp_path):
    robot = MappedRobot(tmp_path)
    robot.tour()
    with robot.building.edit() as edit:
        edit.names.give({"loading bay": PlaceMatch("", 9.0, 7.0, 0.0)})
    maps.save_map(robot.map, maps.flat(), origin=[1.0, 0.5, 0.0])
    robot.base.map_offset = PlanarTransform(1.0, 0.5).matrix
    robot.base.put(robot.base.floor, 2.0, 2.0, 0.0)
    robot.restart()
    result = robot.agent.run(parse_request("go to the loading bay", ["loading bay"]), robot.body)
    assert not result.code and math.dist(robot.base.pose[:2, 3], (9, 7)) < 0.3
    assert robot.tour()[1].visited <= 1
