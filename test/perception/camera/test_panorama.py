import math

import cv2
import numpy as np
import pytest

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.perception.camera import images
from vln_tta_ros.perception.camera.panorama import cut_views

PIXELS = np.arange(2 * 4 * 3, dtype=np.uint8).reshape(2, 4, 3)


@pytest.mark.parametrize(("heading", "view"), [(0, 24 + 3), (math.pi / 2, 24 + 6)])
def test_a_marker_up_and_to_the_right_lands_in_its_view(heading, view):
    panorama = np.zeros((180, 360, 3), np.uint8)
    panorama[57:63, 267:273] = 255
    centres = cut_views(panorama, heading, 33, 33)[:, 16, 16, 0]
    assert np.flatnonzero(centres).tolist() == [view]


def test_padded_bgr_rows_decode():
    data = np.pad(PIXELS[..., ::-1].reshape(2, 12), ((0, 0), (0, 4))).tobytes()
    assert np.array_equal(images.decode_raw(data, "bgr8", 4, 2, 16), PIXELS)
    with pytest.raises(InputError, match="has 31 bytes"):
        images.decode_raw(data[:-1], "bgr8", 4, 2, 16)


def test_png_decodes_as_rgb():
    data = cv2.imencode(".png", PIXELS[..., ::-1])[1].tobytes()
    assert np.array_equal(images.decode_compressed(data), PIXELS)
    with pytest.raises(InputError, match="JPEG or PNG"):
        images.decode_compressed(b"no image")
