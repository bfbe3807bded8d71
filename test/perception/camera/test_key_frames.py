"""Key frames from pinhole pictures, their blur, and depth images."""

import math
import struct

import cv2
import numpy as np
import pytest

from vln_tta_ros.core import transforms
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.key_frame import ALL_ROUND, KeyFrame
from vln_tta_ros.perception.camera.depth import decode_compressed_depth, decode_raw_depth
from vln_tta_ros.perception.camera.framing import is_blurred, key_frame_of
from vln_tta_ros.perception.camera.sight_lines import cut_towards, rays_through
from vln_tta_ros.perception.camera.stitching import Lens
from vln_tta_ros.pilot.key_frames import KeyFrameChooser

_LENS = Lens(320, 240, np.array([[250.0, 0, 170], [0, 250, 110], [0, 0, 1]]))


def _chequered():
    squares = np.random.default_rng(0).integers(0, 2, (12, 16), np.uint8) * 200
    return np.dstack([np.kron(squares, np.ones((20, 20), np.uint8))] * 3)


def _bright_share(pixels):
    rows, columns = np.nonzero(pixels[..., 0] > 128)
    return (np.array([columns.mean(), rows.mean()]) + 0.5) / pixels.shape[1::-1]


@pytest.mark.parametrize("roll", [0, 90, -90, 180, 20])
def test_a_key_frame_is_upright_and_its_rays_meet_what_it_shows(roll):
    half = math.radians(roll) / 2
    rolled = transforms.rigid((0, 0, 0), (math.sin(half), 0, 0, math.cos(half)))
    optical = transforms.planar(1, 2, 0.5, 0.3) @ rolled @ transforms.OPTICAL
    pixels, depth = np.zeros((240, 320, 3), np.uint8), np.full((240, 320), 2.0, np.float32)
    pixels[58:63, 218:223] = 255
    frame = key_frame_of((pixels, np.ones((1, 1), bool), _LENS, optical), depth, "home", 5.0)
    ray = optical[:3, :3] @ np.linalg.inv(_LENS.matrix) @ [220, 60, 1]
    found = rays_through(frame.pose, frame.field, _bright_share(frame.pixels))
    assert found == pytest.approx(ray / np.linalg.norm(ray), abs=0.01)
    assert frame.pose[2, 2] > 0.9
    assert frame.ranges[14, 14] == pytest.approx(2.0, abs=0.01)
    assert frame.ranges[0, 0] > 2.3


@pytest.mark.parametrize("yaw", [0.0, 1.0, math.pi, -2.5])
def test_a_cut_from_a_panorama_is_centred_on_its_target(yaw):
    panorama = np.zeros((360, 720, 3), np.uint8)
    column = round((0.5 - (yaw - 0.4) / math.tau) * 720)
    panorama[216:224, np.arange(column - 4, column + 4) % 720] = 255  # 20 degrees down
    frame = KeyFrame("", transforms.planar(0, 0, 0.4, 1.0), ALL_ROUND, panorama)
    target = np.array([math.cos(yaw), math.sin(yaw), 1 - math.tan(math.radians(20))])
    assert _bright_share(cut_towards(frame, target, 1.0).pixels) == pytest.approx(0.5, abs=0.02)


def test_a_smeared_picture_is_blurred_and_a_plain_wall_is_not():
    assert not is_blurred(_chequered())
    assert not is_blurred(np.full((240, 320, 3), 200, np.uint8))
    assert is_blurred(cv2.blur(_chequered(), (15, 1)))
    assert is_blurred(cv2.blur(_chequered(), (1, 15)))


def test_key_frames_come_by_distance_and_turn_and_blurred_ones_only_in_the_end():
    sharp = KeyFrame("", np.eye(4), (1.0, 1.0), _chequered())
    blurred = KeyFrame("", np.eye(4), (1.0, 1.0), cv2.blur(_chequered(), (15, 1)))
    chooser = KeyFrameChooser(has_one_pinhole=True)
    drive = [(0, 0, sharp), (0.5, 0, sharp), (0.8, 0, sharp), (0.8, 0.8, sharp)]
    drive += [(1.6, 0.8, blurred), (2.0, 0.8, blurred), (2.4, 0.8, blurred)]
    taken = [
        bool(chooser.choose(transforms.planar(x, 0, yaw), lambda frame=frame: [frame]))
        for x, yaw, frame in drive
    ]
    assert taken == [True, False, True, True, False, False, True]


def test_depth_is_read_in_millimetres_or_metres_and_raw_or_compressed():
    metres = np.array([[1.5, 0.0], [4.0, 0.25]], np.float32)
    expected = np.where(metres > 0, metres, np.nan)
    whole = (1000 * metres).astype(np.uint16)
    inverse = np.where(metres > 0, 10100 / metres.clip(0.01) - 1009, 0).round().astype(np.uint16)

    def png(values):
        return cv2.imencode(".png", values)[1].tobytes()

    for found in (
        decode_raw_depth(whole.astype(">u2").tobytes(), "16UC1", (2, 2), 4, True),
        decode_raw_depth(np.pad(metres, ((0, 0), (0, 1))).tobytes(), "32FC1", (2, 2), 12, False),
        decode_compressed_depth(png(whole), "png"),
        decode_compressed_depth(bytes(12) + png(whole), "16UC1; compressedDepth"),
        decode_compressed_depth(struct.pack("<iff", 0, 10100, -1009) + png(inverse), "32FC1; c"),
    ):
        np.testing.assert_allclose(found, expected, atol=0.002)
    with pytest.raises(InputError, match="no PNG of 16 bits"):
        decode_compressed_depth(bytes(40), "16UC1; compressedDepth rvl")
    with pytest.raises(InputError, match="has 3 bytes"):
        decode_raw_depth(bytes(3), "16UC1", (2, 2), 4, False)
