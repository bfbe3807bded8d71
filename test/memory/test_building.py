"""An edit of a building holds whole or not at all, and names are exact."""

import errno
import shutil
from pathlib import Path

import pytest

from support import ROOT
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.archive import read_archive
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.merging import merge
from vln_tta_ros.memory.names import NameInUse, Names
from vln_tta_ros.memory.stores import places
from vln_tta_ros.storage import files

EXPORT = ROOT / "test/stored/tour-1/export.zip"


def contents(state):
    building = Buildings(state)["building"]
    seen = sum(map(len, building.observations_by_encoder().values()))
    return seen, list(building.names().named), building.roadmap() is not None


def import_places(path, buildings, may_replace=False):
    name, packed = read_archive(path)
    return merge(buildings[name], packed, path, may_replace)


def raising(error):
    def fail(*arguments):
        raise error

    return fail


def at(x):
    return PlaceMatch("", x, 0.0, 0.0)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
@pytest.mark.parametrize(("module", "name"), [(files, "write_atomically"), (places, "encode_row")])
def test_an_import_that_fails_before_its_commit_leaves_nothing(
    tmp_path, monkeypatch, error, module, name
):
    with monkeypatch.context() as patch, pytest.raises(type(error)):
        patch.setattr(module, name, raising(error))
        import_places(EXPORT, Buildings(tmp_path))
    assert contents(tmp_path) == (0, [], False)
    assert not list((tmp_path / "edits").iterdir())


def test_an_import_that_dies_after_its_commit_is_finished_by_the_next_reader(tmp_path, monkeypatch):
    import_places(EXPORT, Buildings(tmp_path / "whole"))
    commit = places.commit_edit

    def commit_and_die(*arguments):
        commit(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(places, "commit_edit", commit_and_die)
    with pytest.raises(KeyboardInterrupt):
        import_places(EXPORT, Buildings(tmp_path / "cut"))
    assert not Path(tmp_path, "cut/names/building.json").exists()
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole") != (0, [], False)


def test_a_round_trip_keeps_the_home_and_the_corrections(cli, tmp_path):
    state = shutil.copytree(ROOT / "test/stored/tour-1/state", tmp_path / "state")
    building = Buildings(state)["building"]
    cli("places", "export", "--state", state, "--out", tmp_path / "out.zip")
    other = Buildings(tmp_path / "other")
    import_places(tmp_path / "out.zip", other)
    before, after = building.names(), other["building"].names()
    assert (after.named, after.corrections) == (before.named, before.corrections)
    assert after.noted == {"home": before.noted["home"]}


def test_an_import_moves_a_name_in_use_only_when_told(tmp_path):
    buildings = Buildings(tmp_path)
    with buildings["building"].edit() as edit:
        edit.names.give({"the desk": at(99.0)})
    assert import_places(EXPORT, buildings).kept_names == ["the desk"]
    assert buildings["building"].names().find("desk").x == 99
    import_places(EXPORT, buildings, may_replace=True)
    assert list(buildings["building"].names().named) == ["Desk"]


def test_an_edit_that_raises_changes_no_name(tmp_path):
    building = Buildings(tmp_path)["office"]
    with building.edit() as edit:
        edit.names.give({"lab": at(1.0)})
    with pytest.raises(NameInUse, match="already in use"), building.edit() as edit:
        edit.names.give({"lobby": at(2.0), "The Lab": at(3.0)})
    assert {name: pose.x for name, pose in building.names().named.items()} == {"lab": 1}


def test_names_that_differ_only_in_signs_are_different_places():
    names = Names()
    typed = ["level 1", "level -1", "C# lab", "C++ lab", "007", "7", "Bus stop", "Charger", "stop"]
    names.give({name: at(float(x)) for x, name in enumerate(typed)})
    assert [names.find(name).x for name in typed] == list(range(len(typed)))


def test_the_command_replaces_a_name_only_with_its_flag(cli, tmp_path):
    poses = tmp_path / "poses.csv"
    poses.write_text("name,x,y,yaw\nlobby,1,1,0\nStore,5,5,0\n")
    state = ["--state", tmp_path]
    cli("places", "name", "store", "--at", 3, 4, *state)
    assert "--replace" in cli("places", "name", "the Store", "--at", 9, 9, *state, fails=True)
    assert "--replace" in cli("places", "import", poses, *state, fails=True)
    assert list(Buildings(tmp_path)["building"].names().named) == ["store"]
    cli("places", "import", poses, "--replace", *state)
    cli("places", "import", poses, *state)  # the same poses again are no conflict
    assert Buildings(tmp_path)["building"].names().find("store").x == 5
