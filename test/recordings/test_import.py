"""`places import BAG`."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support import recordings
from support.sighted import sighted_robot, stands_at, two_rooms, use_colour_model
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.transforms import planar
from vln_tta_ros.navigator.sight import Sight

PIANO = 8.2, 3.2


@pytest.fixture(autouse=True)
def _colour_model(monkeypatch):
    use_colour_model(monkeypatch)


def drive(camera="forward", offset=None, **encodings):
    """Returns the records of a drive from one room to the piano in the other."""
    trial = Trial(RobotSpec(camera=camera, camera_height=0.3, depth=True, has_map=True))
    if offset is not None:
        trial.base.map_offset = offset
    trial.put_in_world(two_rooms())
    base = trial.base
    records = list(recordings.static_records(trial.rig))
    for x, y in ((5.3, 2.0), (7.3, 2.8)):
        goal = base.drive(base.map_offset @ planar(x, y, 0.4))
        while base.running(goal.server):
            base.step(0.3)
            records += recordings.sensor_records(base, trial.rig, **encodings)
    return records


def write(folder, records, storage="mcap"):
    with recordings.bag_writer(folder, storage) as add:
        for record in records:
            add(*record)
    return folder


@pytest.fixture
def load(cli, tmp_path):
    def run(bag, *flags, fails=False):
        state = "--state", tmp_path / "state", "--building", "rooms"
        return cli("places", "import", bag, *state, *flags, fails=fails)

    return run


@pytest.fixture
def piano(cli, tmp_path):
    def best():
        return json.loads(cli("where", "piano", "--state", tmp_path / "state", "--json"))[
            "matches"
        ][0]

    return best


@pytest.mark.parametrize(
    ("storage", "colour", "depth"),
    [("mcap", "rgb8", "16UC1"), ("db3", "jpeg", "32FC1"), ("mcap", "bgr8", "png")],
)
def test_depth_places_things_without_any_map(tmp_path, load, piano, storage, colour, depth):
    records = [each for each in drive(colour=colour, depth=depth) if each[1] != "/map"]
    assert "with the depth of /oakd/stereo" in load(write(tmp_path / "bag", records, storage))
    assert math.dist(piano()["thing"][:2], PIANO) < 0.55
    assert piano()["last_seen"].startswith("2023-11-1")


@pytest.mark.parametrize("camera", ["forward", "equirectangular"])
def test_the_robot_finds_what_the_bag_has_shown(tmp_path, load, camera):
    load(write(tmp_path / "bag", drive(camera)))
    robot = sighted_robot(tmp_path / "state", camera)
    assert robot.say("find the piano").code is Code.NONE
    assert stands_at(robot.pose, *PIANO)


def test_a_bag_on_a_shifted_map_is_put_in_the_buildings_frame(tmp_path, load, piano):
    unlike = two_rooms()
    unlike.map.cells[10:45, 10:50] = 100  # the two rooms alone would look alike when turned
    sighted_robot(tmp_path / "state", "forward", unlike).say("turn left")
    load(write(tmp_path / "first", [r for r in drive() if r[0] < 2 and r[1] != "/map"]))
    offset = planar(3.0, -2.0, 0.0)
    records = [each for each in drive(offset=offset) if each[1] != "/map"]
    shifted = replace(unlike.map, origin=offset @ unlike.map.origin)
    load(write(tmp_path / "bag", [(0, "/map", recordings.grid_message(shifted)), *records]))
    assert math.dist(piano()["thing"][:2], PIANO) < 0.6


def test_an_interrupted_import_resumes(tmp_path, load, piano, monkeypatch, capsys):
    bag = write(tmp_path / "bag", drive())
    remember, calls = Sight.remember, []

    def fail_at_the_fourth(self, frame, **named):
        calls.append(frame.stamp)
        if len(calls) == 4:
            raise OSError(28, "No space left on device")
        remember(self, frame, **named)

    monkeypatch.setattr(Sight, "remember", fail_at_the_fourth)
    assert "No space" in load(bag, fails=True)
    assert "after those of an earlier import" in load(bag)
    assert min(calls[4:]) > calls[2]
    assert math.dist(piano()["thing"][:2], PIANO) < 0.6


@pytest.mark.parametrize("part", ["metadata.yaml", "bag.mcap", "no metadata"])
def test_any_part_of_a_bag_names_it(tmp_path, load, part):
    bag = write(tmp_path / "bag", drive()[:40])
    if part == "no metadata":
        (bag / "metadata.yaml").unlink()
    assert "key frames of 'rooms'" in load(bag if part == "no metadata" else bag / part)


def test_without_a_map_frame_it_says_what_to_record(tmp_path, load):
    def is_localisation(record):
        return record[1] == "/tf" and record[2].transforms[0].header.frame_id == "map"

    message = load(
        write(tmp_path / "bag", [r for r in drive() if not is_localisation(r)]), fails=True
    )
    assert "has no frame 'map'" in message
    assert "Record a drive while the localisation" in message
    assert not list((tmp_path / "state").rglob("*.sqlite"))


@pytest.mark.parametrize(
    ("topic", "cause"),
    [
        ("/map", "neither a map nor depth"),
        ("/oakd/rgb/camera_info", "no calibrated CameraInfo"),
        ("/oakd/rgb/image_raw", "holds no camera images"),
        ("/tf_static", "no transform from 'camera0_optical'"),
    ],
)
def test_a_missing_topic_is_named(tmp_path, load, topic, cause):
    bag = write(tmp_path / "bag", [each for each in drive()[:60] if each[1] != topic])
    assert cause in load(bag, fails=True)


def test_of_two_cameras_one_must_be_chosen(tmp_path, load):
    rear = recordings.image(recordings.header(1, "rear"), np.zeros((9, 16, 3), np.uint8), "rgb8")
    bag = write(tmp_path / "bag", [*drive()[:40], (9, "/rear/image", rear)])
    assert "/oakd/rgb/image_raw, /rear/image" in load(bag, fails=True)
    assert "Imported" in load(bag, "--camera-topic", "oakd/rgb/image_raw")


@pytest.mark.parametrize("storage", ["mcap", "db3"])
def test_a_cut_bag_is_refused_by_name(tmp_path, load, storage):
    bag = write(tmp_path / "bag", drive()[:40], storage)
    [path] = bag.glob(f"*.{storage}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert f"{bag}: cannot be read as a bag" in load(bag, fails=True)
