"""Labelling the rooms of a map."""

from types import SimpleNamespace

import numpy as np
import pytest

from vln_tta_ros.core.transforms import planar
from vln_tta_ros.memory.sightings.index import SightingIndex
from vln_tta_ros.memory.sightings.rivals import ROOMS
from vln_tta_ros.memory.sightings.rooms import recognise_rooms
from vln_tta_ros.memory.sightings.shots import Shot, window_type
from vln_tta_ros.perception.encoders.siglip.windows import WHOLE


def rooms_of(*votes):
    """Each vote is a shot's x, the room that it looks like, and how much."""
    index = SightingIndex()
    for number, (x, room, share) in enumerate(votes, 1):
        windows = np.zeros(1, window_type(len(ROOMS)))
        windows["window"], windows["step"] = WHOLE, 0.01
        windows["levels"][0, ROOMS.index(room)] = round(100 * share)
        index.add(Shot(planar(x, 0, 0, 1), (1, 1), windows, id=number))
    found = recognise_rooms(index, SimpleNamespace(room_shares=lambda vectors: vectors))
    return {room.name: room.x for room in found}


def test_unsure_shots_that_agree_name_a_room_once():
    kitchen = [(x, "kitchen", 0.3) for x in (0, 0.5, 1, 1, 1.5, 2)]
    rooms = rooms_of(*kitchen, (6, "bedroom", 0.5), (6, "bedroom", 0.5))
    assert rooms == pytest.approx({"kitchen": 1, "bedroom": 6})


@pytest.mark.parametrize(
    "votes",
    [
        [],
        [(0, "kitchen", 0.01)] * 100,
        [(0, "kitchen", 0.5)],
        [(0, "hallway", 0.9)] * 3,
        [(0, room, 0.8) for room in ("kitchen", "office", "gym")],
    ],
)
def test_bare_walls_one_glimpse_and_a_disagreement_name_none(votes):
    assert rooms_of(*votes) == {}
