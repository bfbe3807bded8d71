"""The store of sightings: its damage, its export, a remade map, and the vectors of old places."""

import json
import math
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from support import ROOT
from support.sighted import COLOURS, sighted_robot, stands_at, use_colour_model
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.core.geometry import VIEW_COUNT, bearing, nearest_view
from vln_tta_ros.core.observation import Observation, Pose, ViewFeatures
from vln_tta_ros.memory.alignment.carrying import carry_over
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.planar import PlanarTransform
from vln_tta_ros.memory.sightings.evidence import read_record
from vln_tta_ros.memory.sightings.files import sightings_file
from vln_tta_ros.memory.sightings.lessons import tell_lessons
from vln_tta_ros.memory.sightings.store import SightingStore

PIANO = 8.2, 3.2
_PAGE = 4096


@pytest.fixture(autouse=True)
def _colour_model(monkeypatch):
    use_colour_model(monkeypatch)


@pytest.fixture(scope="module")
def _tours(tmp_path_factory):
    return tmp_path_factory.mktemp("tours") / "state"


@pytest.fixture
def state(_tours, tmp_path):
    if not _tours.exists():
        sighted_robot(_tours).tour()
    return shutil.copytree(_tours, tmp_path / "state")


@pytest.fixture
def piano(cli):
    def best(state):
        return json.loads(cli("where", "piano", "--state", state, "--json"))["matches"][0]

    return best


def test_an_export_has_the_sightings_and_no_picture(state, cli, piano, tmp_path):
    archive, other = tmp_path / "rooms.zip", tmp_path / "other"
    assert "not the pictures themselves" in cli(
        "places", "export", "--state", state, "--out", archive
    )
    with zipfile.ZipFile(archive) as packed:
        assert not any(b"JFIF" in packed.read(name) for name in packed.namelist())
    assert "Imported the sightings" in cli("places", "import", archive, "--state", other)
    assert "Imported the sightings" not in cli("places", "import", archive, "--state", other)
    assert piano(other)["thing"] == pytest.approx(piano(state)["thing"])


def test_sightings_follow_a_remade_map_and_its_export(state, cli, piano, tmp_path):
    building, by = Buildings(state)["rooms"], PlanarTransform(4.0, -3.0, 0.7)
    grid = building.floor_map()
    before = piano(state)["thing"]
    carry_over(building, by, replace(grid, origin=by.matrix @ grid.origin), building.map_revision())
    assert piano(state)["thing"][:2] == pytest.approx(by.point(*before[:2]), abs=0.05)
    cli("places", "export", "--state", state, "--out", tmp_path / "rooms.zip")
    cli("places", "import", tmp_path / "rooms.zip", "--state", tmp_path / "other")
    assert piano(tmp_path / "other")["thing"] == pytest.approx(piano(state)["thing"])


@pytest.mark.parametrize("page", [2, 3, 4, 5, 20, 40, 60])
def test_a_damaged_page_loses_little(state, page):
    path = sightings_file(state, "rooms")
    data = bytearray(path.read_bytes())
    data[page * _PAGE : (page + 1) * _PAGE] = bytes(_PAGE)
    path.write_bytes(data)
    robot = sighted_robot(state)
    result = robot.say("find the piano")
    if result.code is not Code.NONE:  # the page that leads to all the others
        assert list(path.parent.glob("*.damaged-*"))
        robot.agent.run(result.offer, robot.body)
    assert stands_at(robot.pose, *PIANO)


def test_a_command_that_reads_leaves_a_damaged_file_alone(state, cli):
    path = sightings_file(state, "rooms")
    path.write_bytes(b"not a database" * 100)
    assert "is damaged" in cli("where", "piano", "--state", state, fails=True)
    assert path.read_bytes() == b"not a database" * 100


def test_the_oldest_pictures_go_when_the_cap_is_reached(tmp_path):
    sighted_robot(tmp_path, pictures_mb=0.02).tour()
    store = SightingStore(sightings_file(tmp_path, "rooms"))
    sizes = [len(store.picture(each)) for each in store.ids("colours")]
    assert 10_000 < sum(sizes) <= 20_000
    assert (sizes[0], sizes[-1] > 0) == (0, True)


def test_places_that_were_stored_with_36_vectors_are_still_searched(tmp_path):
    places = []
    for x, y in ((6.0, 2.0), (6.8, 1.2), (6.2, 3.2)):
        vectors = np.zeros((VIEW_COUNT, 64), np.float16)
        vectors[:, -1] = 1
        view = nearest_view(*bearing((x, y, 1.5), (*PIANO, 1.0))[:2])
        vectors[view, list(COLOURS).index("piano")] = 0.13
        views = ViewFeatures(CAPTIONS, None, ("a room",) * VIEW_COUNT, vectors)
        places.append(Observation("rooms", f"{x},{y}", Pose((x, y, 0.0)), (), views))
    sighted_robot(tmp_path).body.pilot.refresh_roadmap()
    Buildings(tmp_path, CAPTIONS)["rooms"].remember_on_tour(places)
    robot = sighted_robot(tmp_path)
    assert robot.say("find the piano").code is Code.NONE
    assert stands_at(robot.pose, *PIANO)


def test_the_stored_sample_opens_whole(tmp_path, piano):
    state = shutil.copytree(ROOT / "test/stored/sightings-1", tmp_path / "state")
    assert math.dist(piano(state)["thing"][:2], PIANO) < 0.6
    [errand] = SightingStore(sightings_file(state, "rooms")).notes("errand")
    record = read_record(state, errand.name)
    assert record.picture.startswith(b"\xff\xd8")
    assert record.matches[0].sighting.picture.startswith(b"\xff\xd8")
    assert "'piano' is at" in tell_lessons(Buildings(state)["rooms"])[0]
