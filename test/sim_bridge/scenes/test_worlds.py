"""Textured worlds: their files, their pictures, and `bench find`."""

import json
import math

import cv2
import numpy as np
import pytest

pytest.importorskip("embreex")

import trimesh

from sim_bridge.robot.finding import Answer, score_answers
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from sim_bridge.scenes.furnished.house import furnished_house
from sim_bridge.scenes.world import Request
from sim_bridge.scenes.world_files import load_world
from support.sighted import two_rooms, use_colour_model
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.roadmap.free_space import FreeSpace
from vln_tta_ros.pilot.settings import CAMERAS

_BOX = {"id": "piano/1", "label": "piano", "min": [7.9, 2.9, 0], "max": [8.5, 3.5, 1]}
_REQUESTS = [
    {"text": "find the piano", "kind": "object", "objects": ["piano/1"]},
    {"text": "find the guitar", "kind": "absent"},
    {"text": "good morning"},
]


@pytest.fixture
def folder(tmp_path):
    """The two rooms, as a world's folder."""
    world, scene = two_rooms(), trimesh.Scene()
    for part in world.parts:
        corners = part.triangles.reshape(-1, 3)
        mesh = trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)
        material = trimesh.visual.material.PBRMaterial(baseColorFactor=[*part.texture[0, 0], 255])
        mesh.visual = trimesh.visual.TextureVisuals(material=material)
        scene.add_geometry(mesh)
    folder = tmp_path / "rooms"
    folder.mkdir()
    (folder / "world.glb").write_bytes(scene.export(file_type="glb"))
    grey = np.select([world.map.cells < 0, world.map.cells > 0], [205, 0], 254).astype(np.uint8)
    cv2.imwrite(str(folder / "map.pgm"), grey[::-1])
    thresholds = "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    (folder / "map.yaml").write_text(
        f"image: map.pgm\nresolution: 0.05\norigin: [-0.5, -0.5, 0]\n{thresholds}"
    )
    contents = {"start": [2.5, 2, 0], "objects": {"objects": [_BOX]}, "requests": _REQUESTS}
    for name, value in contents.items():
        (folder / f"{name}.json").write_text(json.dumps(value))
    return folder


def test_bench_find_answers_each_request_in_order(folder, cli, tmp_path, monkeypatch):
    use_colour_model(monkeypatch)
    figures = json.loads(
        cli("bench", "find", "--world", folder, "--out", tmp_path / "out", "--json")
    )
    answers = json.loads((tmp_path / "out/answers.json").read_text())
    assert [each["text"] for each in answers] == [each["text"] for each in _REQUESTS]
    assert [each["outcome"] for each in answers] == ["arrived", "not_found", "failed"]
    assert math.dist(answers[0]["pose"][:2], (8.2, 3.2)) < 1.5
    assert answers[0]["confidence"] > 0.7
    assert answers[1]["metres"] == 0
    assert (figures["found"], figures["false_arrivals"], figures["scored"]) == (1, 0, 2)


def test_a_world_needs_no_ground_truth(folder):
    (folder / "objects.json").unlink()
    assert [each.kind for each in load_world(str(folder)).requests] == ["", "absent", ""]


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("start.json", "[1, 2]", "start.json: is no pose"),
        ("start.json", '{"x": 1}', "start.json: is no pose"),
        ("requests.json", '[{"kind": "absent"}]', "request 1: It has no text"),
        ("requests.json", '[{"text": "a", "objects": ["b"]}]', "has no object 'b'"),
        ("requests.json", '[{"text": "a", "polygons": [[1, 2]]}]', "request 1: .* coordinates"),
        ("requests.json", '[{"text": "a", "polygons": [[[1, null]]]}]', "no finite number"),
        ("objects.json", '[{"id": 1}]', "objects.json: give each object"),
        ("world.glb", "glTF", "world.glb: is no binary glTF"),
    ],
)
def test_a_bad_file_is_named(folder, name, contents, cause):
    (folder / name).write_text(contents)
    with pytest.raises(InputError, match=cause):
        load_world(str(folder))


@pytest.mark.parametrize("camera", CAMERAS)
def test_every_camera_gets_colour_and_depth(camera, monkeypatch):
    use_colour_model(monkeypatch)
    trial = Trial(RobotSpec(camera=camera, camera_height=0.5, depth=True))
    trial.put_in_world(two_rooms(), (6.0, 3.2, 0.0))
    picture = trial.rig.pictures()[0]
    rows, columns = picture.depth.shape
    ahead = rows // 2, columns // (4 if camera == "dual_fisheye" else 2)
    assert picture.pixels.shape[:2] == (rows, columns)
    assert picture.depth[ahead] == pytest.approx(1.9, abs=0.03)
    assert list(picture.pixels[ahead] > 90) == [True, False, True]


@pytest.mark.parametrize("seed", range(100, 104))
def test_every_piece_of_a_furnished_house_can_be_reached(seed):
    world = furnished_house(seed).world()
    space = FreeSpace(world.map, 0.22, world.keep_out)
    floor = space.points(np.argwhere(space.regions == space.region_at(np.array(world.start[:2]))))
    boxes = [np.array(box)[:, :2] for request in world.requests for box in request.boxes]
    assert len(boxes) > 18
    assert max(np.linalg.norm(floor - floor.clip(*box), axis=1).min() for box in boxes) < 1.0


def test_an_arrival_counts_only_near_the_thing_and_facing_it():
    thing = Request("a", "object", [((2, -0.5, 0), (3, 0.5, 1))])
    room = Request("b", "room", (), [[(0, 0), (2, 0), (2, 2), (0, 2)]])
    cases = [
        (thing, "arrived", (1.0, 0.0, 0.7), 1.0),
        (thing, "arrived", (1.0, 0.0, 0.9), 0.0),
        (thing, "arrived", (0.4, 0.0, 0.0), 0.0),
        (thing, "asked", (1.0, 0.0, 0.0), 0.0),
        (room, "arrived", (1.0, 1.0, 3.0), 1.0),
        (Request("c", "absent"), "arrived", (1.0, 1.0, 0.0), 0.6),
    ]
    answers = [
        Answer("", outcome, pose, confidence, 0, "") for _, outcome, pose, confidence in cases
    ]
    figures = score_answers([case[0] for case in cases], answers)
    assert (figures["found"], figures["false_arrivals"], figures["absent_arrivals"]) == (2, 3, 1)
    assert figures["calibration_error"] == pytest.approx(0.1)
