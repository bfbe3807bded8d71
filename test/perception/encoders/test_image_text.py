"""The SigLIP encoder, with its real weights, on the real panorama of the Coda office."""

import math

import cv2
import numpy as np
import pytest
import torch

from vln_tta_ros.bench.speed.camera_row import fidelity
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.navigator.encoder_loading import load_policy_encoder
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.perception.camera.images import decode_compressed, encode_jpeg
from vln_tta_ros.perception.camera.panorama import turn
from vln_tta_ros.perception.camera.stitching import Panorama
from vln_tta_ros.perception.encoders.caption_bank import read_phrases
from vln_tta_ros.perception.encoders.image_text import ImageTextEncoder
from vln_tta_ros.perception.encoders.siglip.checkpoint import DEFAULT_SIGLIP, SiglipCheckpoint
from vln_tta_ros.perception.encoders.siglip.faces import cut_faces
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions
from vln_tta_ros.storage.hub import model_file

WALL, MEETING_ROOM, WINDOWS, HALLWAY = 0, 3, 6, 9


@pytest.fixture(scope="module")
def panorama(data_root):
    pixels = decode_compressed((data_root / "robot/coda_panorama.jpg").read_bytes())
    return cv2.resize(pixels, (2048, 1024), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def encoder(siglip):
    return ImageTextEncoder(EncoderOptions())


def level_columns_with(word, views, phrases=4):
    """Those where at least this many of the eight chosen phrases have the word."""
    return {column for column in range(12) if views.captions[12 + column].count(word) >= phrases}


@torch.no_grad()
def test_both_towers_equal_those_of_transformers(siglip, panorama):
    from transformers import SiglipModel

    theirs = SiglipModel.from_pretrained(model_file(DEFAULT_SIGLIP, "config.json").parent).eval()
    face, tower = cut_faces(panorama, 0.0, 224, torch.device("cpu"))[:1], siglip.image_tower()
    wanted = theirs(input_ids=siglip._tokenize(["a hallway"], 64), pixel_values=face)
    pooled = tower.head(tower(face)[0], torch.ones(1, 196, dtype=torch.bool))
    torch.testing.assert_close(pooled, wanted.image_embeds, atol=1e-4, rtol=0)
    torch.testing.assert_close(
        siglip.embed_texts(["a hallway"]), wanted.text_embeds, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("columns", [0, 2, 7])
def test_things_get_their_words_in_their_directions(encoder, panorama, columns):
    views = encoder.encode(turn(panorama, columns * math.tau / 12), 0.0)
    windows, hallway, wall = ((each - columns) % 12 for each in (WINDOWS, HALLWAY, WALL))
    assert level_columns_with("window", views) & {windows, wall} == {windows}
    assert level_columns_with("hallway", views) & {windows, hallway} == {hallway}


def test_the_words_are_fixed_to_the_world(encoder, panorama):
    turned = encoder.encode(turn(panorama, 1.0), 1.0)
    assert fidelity(turned, encoder.encode(panorama, 0.0))["cosine"] > 0.97


def test_int8_is_faithful_to_float32(encoder, panorama):
    exact = ImageTextEncoder(EncoderOptions(precision="float32")).encode(panorama, 0.3)
    found = fidelity(encoder.encode(panorama, 0.3), exact)
    assert 0.98 <= found["cosine"] < 0.9999 and found["words_kept"] >= 0.85


@pytest.mark.parametrize("fill", ["by the pilot", "black"])
def test_what_a_narrow_camera_did_not_see_gets_no_words(encoder, panorama, fill):
    seen = np.zeros(panorama.shape[:2], bool)
    seen[392:632, 300:724] = True  # 75 x 42 degrees, towards the hallway
    partial = Panorama(panorama * seen[..., None], seen)
    pixels = partial.pixels if fill == "black" else partial.completed()
    views = encoder.encode(decode_compressed(encode_jpeg(pixels, 90)), 0.0)
    described = {view for view, text in enumerate(views.captions) if text}
    assert described == set(range(36)) - set(partial.unseen_views(0.0))
    assert "hallway" in views.captions[12 + HALLWAY] and len(described) <= 3
    assert set(np.flatnonzero(views.embeddings.any(1))) == described


def test_a_users_phrases_join_the_bank_and_are_embedded_once(
    siglip, panorama, tmp_path, monkeypatch, caplog
):
    (path := tmp_path / "phrases.txt").write_text("a glass meeting room\na forklift\n")
    settings = NavigatorSettings(policy="r2r-captions", encoder_phrases=str(path))
    load_policy_encoder(settings)
    assert "ignores them: forklift" in caplog.text
    monkeypatch.delattr(SiglipCheckpoint, "embed_texts")
    views = load_policy_encoder(settings).encode(panorama, 0.0)
    assert level_columns_with("meeting", views, 1) & {MEETING_ROOM, WINDOWS} == {MEETING_ROOM}
    assert not level_columns_with("forklift", views, 1)


def test_a_file_of_phrases_is_read_as_people_type_it(tmp_path):
    path = tmp_path / "phrases.txt"
    path.write_text("\ufeff# The ward\r\n A Hospital\u00a0bed \r\n\r\na hospital bed\r\na drip")
    assert read_phrases(path) == ["a hospital bed", "a drip"]
    for data, problem in (
        (b"\n", "holds no phrase"),
        (b"a bed\n" + b"x" * 301, "line 2"),
        ("a bed".encode("utf-16"), "not UTF-8"),
        ("\n".join(map(str, range(5001))).encode(), "the limit is 5,000"),
    ):
        path.write_bytes(data)
        with pytest.raises(InputError, match=problem):
            read_phrases(path)
