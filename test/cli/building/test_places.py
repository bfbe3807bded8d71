"""One robot's tour for another, and the reports of its errands."""

import json
import zipfile

import pytest

from support import maps
from support.mapped_robot import MappedRobot
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.matches import PlaceMatch


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    robot = MappedRobot(tmp_path_factory.mktemp("toured"), building="Büro <1>")
    robot.tour()
    robot.agent.follow(Instruction("Go <b>through</b> the door, and stop."), robot.body)
    with robot.building.edit() as edit:
        edit.names.give({"Desk": PlaceMatch("", 2.0, 3.0, 1.0)})
    return robot


@pytest.fixture
def archive(cli, toured, tmp_path):
    cli("places", "export", "--state", toured.state, "--out", tmp_path / "office.zip")
    return tmp_path / "office.zip"


def listed(cli, state):
    return json.loads(cli("places", "list", "--state", state, "--json"))


def test_an_imported_tour_needs_no_second_one_and_is_studied(cli, toured, archive, tmp_path):
    # A robot of another size would have built another roadmap.
    other = MappedRobot(tmp_path / "other", building="Büro <1>", robot_radius=0.18)
    other.body.pilot.refresh_roadmap()
    count = len(toured.places())
    assert f"Imported {count} new" in cli("places", "import", archive, "--state", other.state)
    assert "Imported 0 new" in cli("places", "import", archive, "--state", other.state)
    assert listed(cli, other.state) == listed(cli, toured.state)
    assert cli("places", "list", "--state", other.state).count("Büro <1>") == count + 1
    other.restart()
    assert (
        other.tour()[1].visited <= 3
        and other.agent.model.buildings.graph.memory.toured["Büro <1>"] == count
    )


def test_a_memory_of_another_roadmap_is_kept_apart(cli, archive, tmp_path):
    other = MappedRobot(tmp_path / "other", building="Büro <1>", use_roadmap=False)
    other.tour()
    before = listed(cli, other.state)
    assert "another roadmap" in cli("places", "import", archive, "--state", other.state, fails=True)
    assert listed(cli, other.state) == before
    cli("places", "import", archive, "--state", other.state, "--building", "annex")
    out = ["places", "export", "--state", other.state, "--out", tmp_path / "x.zip"]
    assert "Add --building" in cli(*out, fails=True)
    assert "Did you mean 'annex'" in cli(*out, "--building", "anex", fails=True)


@pytest.mark.parametrize("member", ["places.json", "places.sqlite", "roadmap.geojson", None])
def test_a_damaged_archive_is_refused_and_changes_nothing(cli, archive, tmp_path, member):
    bad = tmp_path / "bad.zip"
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(bad, "w") as target:
        for name in source.namelist():
            target.writestr(name, b"rubbish" * 99 if name == member else source.read(name))
    if member is None:
        bad.write_bytes(bad.read_bytes()[:-40])
    assert "bad.zip" in cli("places", "import", bad, "--state", tmp_path / "state", fails=True)
    assert not (tmp_path / "state").exists()


def test_names_are_given_renamed_and_removed_and_a_mistake_changes_none(cli, tmp_path):
    def run(*words, fails=False):
        return cli("places", *words, "--state", tmp_path, fails=fails)

    run("name", "Front", "door", "--at", 1, -2, 0.5)
    run("name", "desk", "--at", 3, 4)
    run("rename", "the front DOOR", "entrance")
    before = listed(cli, tmp_path)
    assert [(e["name"], e["x"], e["yaw"]) for e in before] == [("desk", 3, 0), ("entrance", 1, 0.5)]
    assert "Another place" in run("rename", "desk", "Entrance", fails=True)
    assert "Did you mean 'desk'" in run("remove", "dsk", fails=True)
    assert "is no name" in run("name", "!!", "--at", 0, 0, fails=True)
    assert "limit is 80" in run("name", "a" * 81, "--at", 0, 0, fails=True)
    assert "radians" in run("name", "hall", "--at", 0, 0, 90, fails=True)
    assert "no place 'p9'" in run("name", "hall", "--place", "p9", fails=True)
    assert listed(cli, tmp_path) == before
    run("remove", "Desk")
    assert listed(cli, tmp_path) == before[1:]


@pytest.mark.parametrize(
    "text",
    [
        "- {name: kitchen, x: 1, y: 2, yaw: 1.5708}",
        "\ufeffplaces:\r\n  - name: kitchen\r\n    pose: [1, 2, 1.5708]\r\n",
        "kitchen: [1.0, 2.0, 1.5708]",
        "kitchen: {position: {x: 1, y: 2}, orientation: {z: 0.70711, w: 0.70711}}",
    ],
)
def test_names_import_from_the_usual_forms_of_yaml(cli, tmp_path, text):
    (tmp_path / "poses.yaml").write_bytes(text.encode())
    cli("places", "import", tmp_path / "poses.yaml", "--state", tmp_path)
    [row] = listed(cli, tmp_path)
    assert (row["name"], row["x"], row["y"], round(row["yaw"], 3)) == ("kitchen", 1, 2, 1.571)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{name: b, x: 1}", "lacks 'y'"),
        ("{x: 1, y: 2}", "needs a name"),
        ("{name: A, x: 0, y: 0}", "twice"),
    ],
)
def test_a_bad_pose_is_named_and_none_is_imported(cli, tmp_path, entry, cause):
    (tmp_path / "poses.yaml").write_text(f"- {{name: a, x: 1, y: 2}}\n- {entry}\n")
    error = cli("places", "import", tmp_path / "poses.yaml", "--state", tmp_path, fails=True)
    assert "pose 2" in error and cause in error and listed(cli, tmp_path) == []


def test_an_export_overwrites_nothing(cli, toured, archive):
    again = cli("places", "export", "--state", toured.state, "--out", archive, fails=True)
    assert "exists already" in again


def test_the_report_draws_the_route_on_the_map(cli, toured, tmp_path):
    pages = []
    for more in ([], ["--map", maps.save_map(tmp_path / "map.yaml", maps.flat())]):
        cli("episodes", "report", "--state", toured.state, "--out", tmp_path / "r.html", *more)
        pages.append((tmp_path / "r.html").read_text())
        assert "Go &lt;b&gt;through" in pages[-1] and pages[-1].count("data:image/png") == 1
    assert pages[0] != pages[1]
