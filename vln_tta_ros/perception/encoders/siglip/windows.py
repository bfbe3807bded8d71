"""The square parts of a picture ("windows") that each get an embedding of their own."""

from functools import lru_cache
from itertools import product

import numpy as np

_SIDE = 14
_SIZES_AND_STARTS = ((14, [0]), (7, [0, 3.5, 7]), (4, [0, 2, 4, 6, 8, 10]))

WINDOWS = np.array(
    [
        ((left + size / 2) / _SIDE, (top + size / 2) / _SIDE, size / _SIDE)
        for size, starts in _SIZES_AND_STARTS
        for top, left in product(starts, starts)
    ]
)
"""Each one's centre, from the left and from the top, and its side; as shares of the picture.

Stored sightings name a window by its row here, so the order must stay.
"""
WHOLE = 0
_GAPS = np.abs(WINDOWS[:, None] - WINDOWS)
NEIGHBOURS = (_GAPS[..., :2].max(2) < 0.6 * WINDOWS[:, 2]) & (_GAPS[..., 2] == 0)
"""For each window, those of its size that overlap it by half; itself too."""


@lru_cache(2)
def window_patches(side: int) -> np.ndarray:
    """Return a mask of [windows, side * side]: the patches whose centres lie in each window."""
    centres = (np.arange(side) + 0.5) / side + 1e-6
    across, down = (np.abs(centres - WINDOWS[:, [axis]]) < WINDOWS[:, [2]] / 2 for axis in (0, 1))
    return np.reshape(down[:, :, None] & across[:, None], (len(WINDOWS), -1))
