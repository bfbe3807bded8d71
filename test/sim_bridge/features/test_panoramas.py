import math

import cv2
import h5py
import numpy as np
import pytest
import torch

from sim_bridge.features.extraction import open_pictures
from support import edit_json, load
from support.policies import save_tiny_policy
from vln_tta_ros.perception.camera.panorama import cut_views
from vln_tta_ros.perception.encoders.vit.encoder import VitEncoder
from vln_tta_ros.perception.encoders.vit.model import Vit
from vln_tta_ros.storage.episodes.journal import Journal

# A camera with x to the right and y down, as Matterport's, whose z looks along the world's +x.
FACING_X = [0, 0, 1, 0, -1, 0, 0, 0, 0, -1, 0, 1.5, 0, 0, 0, 1]


@pytest.fixture
def pictures(tmp_path):
    (tmp_path / "pictures/hall").mkdir(parents=True)
    for seed, place in enumerate("abcde"):
        coarse = np.random.default_rng(seed).integers(0, 255, (6, 12, 3), np.uint8)
        cv2.imwrite(str(tmp_path / f"pictures/hall/{place}.png"), cv2.resize(coarse, (240, 120)))
    return tmp_path / "pictures"


@pytest.mark.parametrize("as_strip", [False, True])
def test_skybox_faces_land_where_the_simulator_shows_them(toy_root, pictures, as_strip):
    edit_json(
        toy_root / "connectivity/hall_connectivity.json", lambda g: g[0].update(pose=FACING_X)
    )
    (pictures / "hall/a.png").unlink()
    (folder := pictures / "hall/matterport_skybox_images").mkdir()
    # Red tells the face, green grows to its right and blue downwards.
    right, down = np.meshgrid(*[np.linspace(0, 255, 64)] * 2)
    faces = [np.dstack([down, right, np.full((64, 64), 40 * n)]).astype(np.uint8) for n in range(6)]
    named = (
        {"_small": np.hstack(faces)} if as_strip else {f"{n}_sami": f for n, f in enumerate(faces)}
    )
    for name, image in named.items():
        cv2.imwrite(str(folder / f"a_skybox{name}.jpg"), image)
    panorama = open_pictures(pictures, toy_root / "connectivity").look("hall", "a", math.pi / 2)
    views = cut_views(panorama, math.pi / 2, 33, 33).astype(int)
    level = views[[12, 15, 18, 21]]
    assert [round(view[16, 16, 0] / 40) for view in level] == [2, 3, 4, 1]
    assert (level[:, 16, -1, 1] - level[:, 16, 0, 1] > 100).all()
    assert (level[:, -1, 16, 2] - level[:, 0, 16, 2] > 100).all()
    # Above face 1 lies the lower edge of face 0, and below it the upper edge of face 5.
    up, down = views[33, 0, 16], views[9, -1, 16]
    assert (round(up[0] / 40), round(down[0] / 40)) == (0, 5)
    assert up[2] > 180 > 75 > down[2]


@pytest.fixture
def tuned_vit(cli, tmp_path):
    torch.manual_seed(0)
    tensors = Vit(8, 1).state_dict(prefix="bert.vision_backbone.")
    others = {"bert.vision_backbone.head.bias": torch.zeros(9), "bert.other": torch.zeros(1)}
    torch.save(tensors | others, tmp_path / "model_step_22000.pt")
    assert "end-to-end ViT" in cli(
        "import", tmp_path / "model_step_22000.pt", "--out", tmp_path / "vit"
    )
    return tmp_path / "vit"


def test_extracted_features_steer_as_the_panoramas_do(
    cli, toy_root, pictures, tuned_vit, tmp_path, monkeypatch
):
    encoder, out = "vit-b16-hamt-e2e", tmp_path / "views.hdf5"
    extract = ["data", "features", "--panoramas", pictures, "--data", toy_root, "--out", out]
    extract += ["--encoder-weights", tuned_vit]
    assert "is the 'vit-b16-hamt-e2e' encoder" in cli(*extract, fails=True)
    encode, calls = VitEncoder.encode, []

    def interrupted_once(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return encode(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(VitEncoder, "encode", interrupted_once)
        cli(*extract, "--encoder", encoder, fails=True)
        assert "another encoder" in cli(*extract, "--encoder", "colour-histogram", fails=True)
        cli(*extract, "--encoder", encoder)
    assert len(calls) == 5 + 1
    with h5py.File(out) as stored:
        assert (stored.attrs["encoder"], len(stored), stored["hall_c"].shape) == (
            encoder,
            5,
            (36, 8),
        )

    save_tiny_policy("hamt-r2r", tmp_path / "policy", encoder, feature_width=8)
    flags = [
        "eval",
        "--data",
        toy_root,
        "--policy",
        tmp_path / "policy",
        "--order",
        "file",
        "--limit",
        1,
    ]
    for name, source in {"features": out, "panoramas": pictures}.items():
        settings = ["--set", f"encoder_weights={tuned_vit}", "--set", f"state_dir={tmp_path}"]
        cli(*flags, f"--{name}", source, *settings, "--out", tmp_path / name)
    assert load(tmp_path / "features/trajectories.json") == load(
        tmp_path / "panoramas/trajectories.json"
    )
    first, second = (
        each.read().steps[0].observation.views.vectors for each in Journal(tmp_path).entries()
    )
    np.testing.assert_allclose(first, second, atol=5e-3)


def test_a_missing_or_misshapen_picture_is_named(cli, toy_root, pictures, tmp_path):
    flags = ["data", "features", "--panoramas", pictures, "--data", toy_root]
    flags += ["--encoder", "colour-histogram", "--out", tmp_path / "views.hdf5"]
    cv2.imwrite(str(pictures / "hall/b.png"), np.zeros((30, 40, 3), np.uint8))
    assert "b.png: The panorama is 40 x 30" in cli(*flags, fails=True)
    (pictures / "hall/b.png").unlink()
    assert "no picture of viewpoint 'b'" in cli(*flags, fails=True)
