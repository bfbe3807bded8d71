"""Where a look on arrival places its thing."""

from types import SimpleNamespace

import numpy as np
import pytest

from vln_tta_ros.core.key_frame import KeyFrame
from vln_tta_ros.memory.sightings.arrival import look_closely
from vln_tta_ros.perception.encoders.siglip.windows import WINDOWS

_ON_THE_WALL = np.array([2.0, 0.0, 1.4])
_LEFT, _RIGHT = [12, 18, 24, 30, 36], [19, 25, 31, 37]
"""Small windows on either side of the picture's middle."""


def look_beside_a_door(fitting):
    """The left half shows a far room. A second set of crops scores higher, as by chance."""
    pose = np.eye(4)
    pose[2, 3] = _ON_THE_WALL[2]
    ranges = np.array([[5.5, 2.0], [4.0, 2.0]], np.float32)
    frame = KeyFrame("house", pose, (1.0, 1.0), np.zeros((32, 32, 3), np.uint8), ranges=ranges)
    levels = iter([2.0, 3.0])

    def embed(crops):
        scores = np.full((len(crops), len(WINDOWS)), -6.0)
        scores[:, fitting] = next(levels)
        return scores

    return look_closely([frame], _ON_THE_WALL, SimpleNamespace(score=lambda each: each), embed)


def test_a_thing_beside_a_door_is_not_placed_in_the_room_behind():
    assert look_beside_a_door(_LEFT + _RIGHT).point == pytest.approx(_ON_THE_WALL)


def test_a_thing_that_shows_through_the_door_is_placed_there():
    assert look_beside_a_door(_LEFT).point[0] > 3.5


def test_a_look_keeps_both_spots_only_if_they_are_on_one_line_of_sight():
    assert look_beside_a_door([24]).twin.point == pytest.approx(_ON_THE_WALL)
    assert look_beside_a_door([22]).twin is None
