"""The verb `roadmap`, and the files that it reads and writes."""

import json

import numpy as np
import pytest
from PIL import Image

from support import load, maps
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.memory.stores.roadmaps import read_roadmap


@pytest.fixture
def flat(tmp_path):
    return maps.save_map(tmp_path / "my maps" / "flat.yaml", maps.flat())


@pytest.fixture
def roadmap(cli):
    return lambda *words: json.loads(cli("roadmap", *words, "--radius", 0.2, "--json"))


def test_it_prints_draws_and_writes_one_roadmap(roadmap, cli, flat, tmp_path):
    printed = roadmap(flat, "--out", tmp_path / "flat.geojson")
    assert maps.check_roadmap(maps.flat(), 0.2, printed["places"], printed["edges"]) >= 0.95
    stored = read_roadmap(tmp_path / "flat.geojson", "map")[0]
    assert json.loads(json.dumps({"places": stored.places, "edges": stored.ways})) == printed
    # As Nav2's loader needs them: whole numbers as ids, and an edge for each direction.
    features = [each["properties"] for each in load(tmp_path / "flat.geojson")["features"]]
    assert [each["id"] for each in features] == list(range(len(features)))
    edges = {(each["startid"], each["endid"]) for each in features if "startid" in each}
    assert edges == {each[::-1] for each in edges} and len(edges) == 2 * len(printed["edges"])
    assert "places and" in cli("roadmap", flat, "--out", tmp_path / "flat.png")
    pixels = np.asarray(Image.open(tmp_path / "flat.png").convert("RGB"))
    assert (pixels == (0x33, 0x80, 0xE6)).all(2).any()


def test_the_same_map_in_other_forms_gives_the_same_roadmap(roadmap, flat):
    plain, text, shades = (
        roadmap(flat),
        flat.read_text(),
        np.array(Image.open(flat.with_suffix(".pgm"))),
    )
    forms = {
        "": Image.fromarray(shades).convert("RGBA"),
        "negate: true\n": Image.fromarray(255 - shades),
        "mode: scale\n": Image.fromarray(shades.astype(np.uint16) * 257),
        "mode: raw\n": Image.fromarray(np.where(shades, 0, 100).astype(np.uint8)),
    }
    for entry, picture in forms.items():
        picture.save(flat.with_suffix(".png"))
        edited = text.replace(".pgm", ".png").replace("negate: 0\n", "") + entry
        flat.write_bytes(b"\xef\xbb\xbf" + edited.replace("\n", "\r\n").encode())
        assert roadmap(flat) == plain, entry


def test_a_keep_out_mask_of_another_size_is_respected(roadmap, flat, tmp_path):
    allowed = np.ones((20, 20), bool)
    allowed[:, :15] = False
    mask = maps.save_map(tmp_path / "mask.yaml", allowed, resolution=0.2, origin=[0.0, 5.0, 0.0])
    found = roadmap(flat, "--keepout", mask)
    assert maps.check_roadmap(maps.flat((0, 5, 3, 9)), 0.2, found["places"], found["edges"]) >= 0.95
    assert not [(x, y) for x, y in found["places"].values() if x < 3 and y > 5]


def test_the_nodes_of_a_users_own_graph_stay(roadmap, flat, tmp_path):
    node = {"properties": {"id": 7, "frame": "map"}}
    node["geometry"] = {"type": "Point", "coordinates": [1.0, 1.0]}
    (tmp_path / "own.geojson").write_text(json.dumps({"features": [node]}))
    assert roadmap(flat, "--keep", tmp_path / "own.geojson")["places"]["7"] == [1.0, 1.0]
    with pytest.raises(InputError, match="feature 0: it is in the frame 'map'"):
        read_roadmap(tmp_path / "own.geojson", "world")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"image": "gone.pgm"}, "gone.pgm: the image of bad.yaml cannot be read"),
        ({"image": "bad.yaml"}, "cannot be read"),
        ({"resolution": 0}, "'resolution' is 0"),
        ({"resolution": "0,05"}, "must be a number"),
        ({"origin": [1, 2]}, "must be three numbers"),
        ({"mode": "binary"}, "'mode'"),
        ({"resolution": 0.001}, "no room for a robot of radius 0.22"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(cli, tmp_path, entries, cause):
    path = maps.save_map(tmp_path / "bad.yaml", maps.flat(), **entries)
    assert cause in cli("roadmap", path, fails=True)


def test_other_bad_input_is_refused(cli, flat, tmp_path):
    assert "is a map's image" in cli("roadmap", flat.with_suffix(".pgm"), fails=True)
    assert "more than 0" in cli("roadmap", flat, "--radius", 0, fails=True)
    assert "no known ending" in cli("roadmap", flat, "--out", tmp_path / "x.doc", fails=True)
    cli(
        "roadmap",
        maps.save_map(tmp_path / "hall.yaml", maps.warehouse()),
        "--out",
        tmp_path / "h.json",
    )
    assert "does not match the map" in cli(
        "roadmap", flat, "--keep", tmp_path / "h.json", fails=True
    )
    flat.with_suffix(".pgm").write_bytes(b"P5\n20000 6000\n255\n")
    assert "the limit is 100,000,000" in cli("roadmap", flat, fails=True)


def test_too_much_floor_is_refused_before_any_work_unless_it_is_masked(cli, tmp_path, monkeypatch):
    free = np.ones((640, 640), bool)
    hall = maps.save_map(tmp_path / "hall.yaml", free, resolution=0.5)
    free[20:], free[:, 20:] = False, False
    mask = maps.save_map(tmp_path / "mask.yaml", free, resolution=0.5)
    assert " places and " in cli("roadmap", hall, "--keepout", mask)
    monkeypatch.setattr("vln_tta_ros.memory.roadmap.free_space.FreeSpace", None)
    error = cli("roadmap", hall, fails=True)
    assert f"{hall}: There are 102,400 square metres of floor, and the limit is 70,000" in error
