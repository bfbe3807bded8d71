import json
import math

import cv2
import numpy as np
import pytest

from support import load
from vln_tta_ros.navigator.picture_search import find_in_panorama
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.encoders import image_model
from vln_tta_ros.perception.encoders.image_model import shared_image_model
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
from vln_tta_ros.storage.included_models import show_terms


def test_a_real_panorama_is_described_drawn_and_searched(cli, data_root, siglip, tmp_path, caplog):
    show_terms.cache_clear()
    flags = ["--policy", "r2r-captions", "--find", "A long hallway", "--out", tmp_path / "seen.png"]
    result = json.loads(cli("see", data_root / "robot/coda_panorama.jpg", "--json", *flags))
    assert len(result["views"]) == 36 and math.isfinite(result["seconds"])
    assert "window" in result["views"][18] and "hallway" in result["views"][21]
    assert result["find"]["found"] and abs(result["find"]["heading"] - 270) <= 30
    assert cv2.imread(str(tmp_path / "seen.png")).shape == (960, 1920, 3)
    assert "non-commercial" in caplog.text


def test_things_in_a_real_panorama_are_told_from_things_that_are_not(cli, data_root, siglip):
    path = data_root / "robot/coda_panorama.jpg"
    model, panorama = shared_image_model(EncoderOptions()), decode_compressed(path.read_bytes())
    # Model-labelled.
    labels = dict.fromkeys(["window", "hallway", "glass door", "skyscraper", "pipes"], True)
    labels |= dict.fromkeys(["sofa", "potted plant", "refrigerator", "bicycle", "piano"], False)
    found = {noun: find_in_panorama(model, panorama, noun).probability for noun in labels}
    assert sum((found[noun] >= 0.5) == is_there for noun, is_there in labels.items()) >= 8, found
    assert "'a piano' is not in this picture" in cli("see", path, "--find", "a piano")


@pytest.mark.parametrize(
    ("picture", "problem"),
    [
        (None, "cannot be decoded"),
        (np.ones((40, 60, 3), np.uint8), "is 60 x 40"),
        (np.zeros((40, 80, 3), np.uint8), "all black"),
        (np.full((40, 80, 3), 128, np.uint8), "is blank"),
    ],
)
def test_a_bad_picture_is_named_with_its_cause(cli, tmp_path, picture, problem):
    path = tmp_path / "picture.png"
    path.write_bytes(b"text" if picture is None else cv2.imencode(".png", picture)[1].tobytes())
    error = cli("see", path, fails=True)
    assert str(path) in error and problem in error


def test_the_picture_is_never_overwritten(cli, tmp_path):
    assert "itself" in cli("see", tmp_path / "a.png", "--out", tmp_path / "a.png", fails=True)


def test_extracted_captions_steer_as_the_pictures_do(
    cli, data_root, siglip, toy_root, tmp_path, monkeypatch
):
    # int8 turns the rounding of a turned panorama into other words, and these rooms are all alike.
    exact = SiglipCheckpoint.image_tower
    monkeypatch.setattr(SiglipCheckpoint, "image_tower", lambda self, int8: exact(self))
    monkeypatch.setattr(image_model, "_LOADED", {})
    panorama = cv2.resize(cv2.imread(str(data_root / "robot/coda_panorama.jpg")), (720, 360))
    (pictures := tmp_path / "pictures/hall").mkdir(parents=True)
    for number, place in enumerate("abcde"):
        cv2.imwrite(str(pictures / f"{place}.png"), np.roll(panorama, 120 * number, 1))
    data, out = ["--data", toy_root], tmp_path / "captions"
    cli(
        "data",
        "features",
        *data,
        "--panoramas",
        pictures.parent,
        "--encoder",
        "siglip",
        "--out",
        out,
    )
    assert "window" in load(out / "hall.json")["b"]["20"]["global_cap"]
    flags = ["eval", *data, "--policy", "r2r-captions", "--buildings", "hall", "--limit", 1]
    for name, source in {"features": out, "panoramas": pictures.parent}.items():
        cli(*flags, f"--{name}", source, "--out", tmp_path / name)
    [stored], [live] = (
        load(tmp_path / name / "trajectories.json") for name in ("features", "panoramas")
    )
    assert stored["trajectory"] == live["trajectory"]
