"""Damage to a building's files loses no more than it must, and a reader changes nothing."""

import json
import os
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT
from support.mapped_robot import MappedRobot
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation, Pose, ViewFeatures
from vln_tta_ros.language.parser import parse_request
from vln_tta_ros.memory import snapshots
from vln_tta_ros.memory.archive import read_archive
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.repair import repair
from vln_tta_ros.memory.stores.place_map import Place
from vln_tta_ros.memory.stores.transaction import Store, spare_of

PAGE = 4096
PLACES = 24
RELEASED = ROOT / "test/stored/tour-1"
DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "hole": lambda data: data[:10] + bytes(40) + data[50:],
    "rubbish": lambda data: np.random.default_rng(0).bytes(len(data)),
    "other": lambda data: b'{"format_version": 1}',
}


def vectors_of(number):
    return np.random.default_rng(number).random((36, 64), np.float32)


def fill(state, count=PLACES):
    building = Buildings(state, "numbers")["building"]
    views = [ViewFeatures("numbers", vectors_of(number)) for number in range(count)]
    building.remember_on_tour(
        [Observation("building", str(n), Pose((n, 0, 0)), (), own) for n, own in enumerate(views)]
    )
    return building


def sound_places(state):
    found = Buildings(state)["building"].observations_by_encoder().get("numbers", [])
    assert all((each.views.vectors == vectors_of(int(each.place))).all() for each in found)
    return len(found)


def tree(state):
    return {path: path.is_file() and path.read_bytes() for path in state.rglob("*")}


def spoil(path, how):
    data = path.read_bytes()
    path.unlink()  # so that its stamp changes, however coarse the clock
    path.write_bytes(how(data))


def zero_page(number):
    return lambda data: data[: number * PAGE] + bytes(PAGE) + data[(number + 1) * PAGE :]


def listed(cli, state):
    return json.loads(cli("places", "list", "--state", state, "--json"))


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    robot = MappedRobot(tmp_path_factory.mktemp("toured"))
    with robot.building.edit() as edit:
        edit.names.give({"Desk": PlaceMatch("", 2.0, 3.0, 1.0)})
        edit.names.rule_out("sofa", (1.0, 1.0))
    robot.tour()
    robot.building.add_laser_places("map", {"1.00,1.00": Place(1.0, 1.0)})
    with robot.building.locked():
        robot.building.replace_file(Store.ANCHOR, b'{"format_version":1,"x":0,"y":0,"yaw":0,"":""}')
    return robot.state


@pytest.fixture
def state(toured, tmp_path):
    return shutil.copytree(toured, tmp_path / "state")


def test_any_one_bad_page_costs_only_the_places_on_it_and_they_are_named(tmp_path, caplog):
    fill(tmp_path / "whole")
    data = (tmp_path / "whole/places.sqlite").read_bytes()
    saved = []
    for number in range(len(data) // PAGE):
        state = tmp_path / str(number)
        state.mkdir()
        (state / "places.sqlite").write_bytes(zero_page(number)(data))
        caplog.clear()
        saved.append(sound_places(state))
        lost = PLACES - saved[-1]
        assert not lost or f"and {lost} cannot" in caplog.text
        assert "damaged" in repair(Buildings(state))[0]
        assert sound_places(state) == saved[-1] and repair(Buildings(state)) == []
    assert min(saved) >= PLACES - 3 and np.median(saved) == PLACES - 1


@pytest.mark.parametrize("how", [*DAMAGE.values(), zero_page(0), zero_page(14)])
def test_readers_warn_of_damaged_places_and_change_nothing(cli, tmp_path, caplog, how):
    state = fill(tmp_path / "state").state
    cli("places", "name", "desk", "--at", 1, 2, "--state", state)
    spoil(state / "places.sqlite", how)
    before = tree(state)
    rows = listed(cli, state)
    assert "places.sqlite: damaged" in caplog.text and len(rows) == sound_places(state) + 1
    for command in (["status"], ["places", "corrections"], ["places", "snapshots"]):
        cli(*command, "--state", state)
    cli("places", "export", "--state", state, "--out", tmp_path / "out.zip")
    assert tree(state) == before
    cli("places", "import", tmp_path / "out.zip", "--state", tmp_path / "other")
    assert listed(cli, tmp_path / "other") == rows


def test_a_file_that_is_cut_keeps_its_first_places(tmp_path):
    spoil(fill(tmp_path).state / "places.sqlite", DAMAGE["cut"])
    assert 8 <= sound_places(tmp_path) < PLACES


def test_reading_makes_no_file(cli, tmp_path):
    building = Buildings(tmp_path, "numbers")["building"]
    assert not building.visited() and not building.stale() and not listed(cli, tmp_path)
    assert tree(tmp_path) == {}


@pytest.mark.parametrize("how", [DAMAGE["empty"], DAMAGE["cut"], zero_page(14)])
def test_a_repair_takes_what_is_lost_from_a_snapshot_and_keeps_each_damaged_file(cli, state, how):
    before = listed(cli, state)
    for name in ("places.sqlite.damaged", "places.sqlite.damaged-2"):
        spoil(state / "places.sqlite", how)
        damaged = (state / "places.sqlite").read_bytes()
        assert "from snapshots" in cli("places", "repair", "--state", state)
        assert sorted(map(str, listed(cli, state))) == sorted(map(str, before))
        assert (state / name).read_bytes() == damaged
    assert "Nothing is damaged" in cli("places", "repair", "--state", state)


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("store", Store)
def test_a_damaged_file_is_read_from_its_spare_and_mended(cli, state, tmp_path, caplog, store, how):
    def exported(name):
        cli("places", "export", "--state", state, "--out", tmp_path / name)
        return read_archive(tmp_path / name)[1].documents()

    path, whole = Buildings(state)["building"].file(store), exported("whole.zip")
    spoil(path, DAMAGE[how])
    before = tree(state)
    assert exported("damaged.zip") == whole and tree(state) == before
    assert f"{path}: damaged" in caplog.text
    assert "nothing is lost" in cli("places", "repair", "--state", state)
    assert path.with_name(f"{path.name}.damaged").read_bytes() == before[path]
    assert exported("mended.zip") == whole and repair(Buildings(state)) == []


@pytest.mark.slow
def test_the_robot_drives_on_with_everything_damaged(state):
    building = Buildings(state)["building"]
    ids = set(building.roadmap()[0].places)
    spoil(state / "places.sqlite", zero_page(0))
    for store in (Store.ROADMAP, Store.FLOOR_MAP, Store.LASER_PLACES):
        for path in (building.file(store), spare_of(building.file(store))):
            spoil(path, DAMAGE["cut"])
    for store in (Store.NAMES, Store.ANCHOR):
        spoil(building.file(store), DAMAGE["empty"])
    robot = MappedRobot(state.parent)
    assert not robot.agent.run(parse_request("go to the desk", ["Desk"]), robot.body).code
    assert robot.places() == ids <= set(robot.body.roadmap().places)
    assert repair(Buildings(state)) == []


def test_damaged_names_without_a_spare_keep_their_whole_entries_and_take_a_backup(cli, tmp_path):
    state = shutil.copytree(RELEASED / "state", tmp_path / "state")
    building = Buildings(state)["building"]
    whole, path = building.names(), building.file(Store.NAMES)
    spoil(path, lambda data: bytes(20) + data[20:-2])
    assert building.names() == whole
    spoil(path, lambda data: data[: data.index(b'"home"') + 30])
    assert building.names().named == whole.named and "home" not in building.names().noted
    spoil(path, DAMAGE["empty"])
    cli("places", "import", RELEASED / "export.zip", "--state", state)
    assert (building.names().named, building.names().corrections) == (
        whole.named,
        whole.corrections,
    )


def test_a_newer_format_is_no_damage(cli, state):
    (state / "names/building.json").write_text('{"format_version": 99}')
    before = (state / "names/building.json").read_bytes()
    assert "Upgrade" in cli("places", "repair", "--state", state, fails=True)
    assert (state / "names/building.json").read_bytes() == before


def test_names_are_exported_without_a_tour(cli, tmp_path):
    assert "no place or name" in cli(
        "places", "export", "--state", tmp_path, "--out", "x", fails=True
    )
    cli("places", "name", "desk", "--at", 1, 2, "--state", tmp_path / "one")
    cli("places", "export", "--state", tmp_path / "one", "--out", tmp_path / "out.zip")
    cli("places", "import", tmp_path / "out.zip", "--state", tmp_path / "two")
    assert listed(cli, tmp_path / "two") == listed(cli, tmp_path / "one") != []


def test_a_snapshot_restores_a_building_of_which_nothing_is_left(cli, state):
    before = listed(cli, state)
    assert "after tour" in cli("places", "snapshots", "--state", state)
    (state / "places.sqlite").unlink()
    for store in Store:
        shutil.rmtree(state / store.value[0])
    assert "no such snapshot" in cli("places", "restore", 7, "--state", state, fails=True)
    cli("places", "restore", "--state", state)
    assert listed(cli, state) == before
    assert Buildings(state)["building"].floor_map() is not None


def test_a_restore_can_be_undone(cli, state):
    cli("places", "name", "lab", "--at", 1, 2, "--state", state)
    for is_there in (False, True):
        cli("places", "restore", "--state", state)
        assert bool(Buildings(state)["building"].names().find("lab")) == is_there


def test_a_few_daily_snapshots_are_kept_and_others_do_not_displace_them(tmp_path):
    building = fill(tmp_path, 1)
    for _ in range(5):
        for _ in range(2):
            snapshots.take_snapshot(building)
        os.utime(snapshots.list_snapshots(building)[0].path, (0, 0))
    for _ in range(5):
        snapshots.take_snapshot(building, "after tour")
    assert [each.number for each in snapshots.list_snapshots(building)] == [10, 9, 8, 5, 4, 3]


_ON_A_SMALL_DISK = """
import contextlib, io, pathlib, shutil, sys
from vln_tta_ros.cli.main import main
disk, archive = map(pathlib.Path, sys.argv[1:])
def run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        status = main(["places", *words, "--state", str(disk / "state")])
    return status, out.getvalue()
run("name", "lab", "--at", "1", "2")
before, room = run("list"), 0
while True:
    (disk / "ballast").unlink(missing_ok=True)
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
    if run("import", str(archive))[0] == 0:
        break
    assert run("list") == before, room
    room += 12288
print(room, run("list")[1].splitlines()[-1])
"""


@pytest.mark.slow
def test_an_import_on_a_full_disk_leaves_the_building_as_it_was(cli, state, tmp_path):
    cli("places", "export", "--state", state, "--out", tmp_path / "out.zip")
    (tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"']
    mounted.append(tmp_path / "disk")
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("A small disk needs 'unshare -rm'.")
    script = [sys.executable, "-c", _ON_A_SMALL_DISK, tmp_path / "disk", tmp_path / "out.zip"]
    done = subprocess.run([*mounted, *script], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    room, counts = done.stdout.strip().split(" ", 1)
    assert int(room) > 0 and counts == f"{len(listed(cli, state)) - 1} places, 2 names"
    assert "disk" in done.stderr and "remove" not in done.stderr and "damaged" not in done.stderr


def open_paths(state):
    return [path for path in (state, *state.rglob("*")) if path.stat().st_mode & 0o077]


def test_nothing_that_a_robot_stores_is_open_to_other_users(toured):
    assert open_paths(toured) == []


def test_a_released_folder_is_closed_by_its_first_writer_and_not_by_a_reader(cli, tmp_path):
    state = shutil.copytree(RELEASED / "state", tmp_path / "state")
    subprocess.run(["chmod", "-R", "go+rX", state], check=True)
    listed(cli, state)
    assert stat.S_IMODE(state.stat().st_mode) & 0o055 == 0o055
    cli("places", "name", "lab", "--at", 1, 2, "--state", state)
    assert open_paths(state) == []


def test_a_folder_with_other_things_in_it_keeps_its_mode_and_theirs(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/link").symlink_to(tmp_path / "notes.txt")
    (tmp_path / "notes.txt").chmod(0o644)
    tmp_path.chmod(0o755)
    cli("places", "name", "lab", "--at", 1, 2, "--state", tmp_path)
    assert {path.name for path in open_paths(tmp_path)} == {tmp_path.name, "notes.txt", "link"}
