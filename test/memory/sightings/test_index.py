"""The index of a building that is too large for memory."""

import numpy as np
import pytest

from vln_tta_ros.core.transforms import planar
from vln_tta_ros.memory.sightings import index as index_module
from vln_tta_ros.memory.sightings.index import SightingIndex
from vln_tta_ros.memory.sightings.phrases import Phrase
from vln_tta_ros.memory.sightings.shots import Shot, packed

SHOTS, WINDOWS, WIDTH = 500, 32, 16


def best_shots(scratch):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(SHOTS, WINDOWS, WIDTH)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    index = SightingIndex(scratch=scratch)
    for number, own in enumerate(vectors, 1):
        windows = packed(np.arange(WINDOWS), np.ones(WINDOWS), np.zeros(WINDOWS), own)
        index.add(Shot(planar(number, 0, 0, 1), (1, 1), windows, id=number))
    index.remove(range(100, 400))
    found = index.score(Phrase(vectors[-1, 0], vectors[0]))
    return found.shots[np.argsort(-found.scores)].tolist()


@pytest.mark.parametrize("folder", [".", "missing"])
def test_blocks_on_disk_give_the_same_search_and_leave_no_file(monkeypatch, tmp_path, folder):
    in_memory = best_shots(None)
    assert in_memory[0] == SHOTS
    assert not set(in_memory) & set(range(100, 400))
    monkeypatch.setattr(index_module, "_BLOCKS_IN_MEMORY", 1)
    assert best_shots(tmp_path / folder) == in_memory
    assert list(tmp_path.iterdir()) == []
