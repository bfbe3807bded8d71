"""The arrays that hold a building's windows, in memory or in a scratch file."""

import math
import mmap
import os
import tempfile
from pathlib import Path

import numpy as np

from vln_tta_ros.memory.sightings.phrases import SCALE, Floats

WINDOWS_IN_A_BLOCK = 4096
_IN_CACHE = 256  # windows that are widened to floats at a time


class Block:
    """Room for some windows, with their points and the ids of their shots."""

    def __init__(self, kind: np.dtype[np.void], folder: Path | None = None) -> None:
        """With a `folder`, the windows lie in a nameless file there, which the system pages."""
        size = WINDOWS_IN_A_BLOCK * kind.itemsize
        self._mapped = _scratch(folder, size) if folder else None
        self.windows = np.frombuffer(self._mapped or bytearray(size), kind)
        self.points = np.zeros((WINDOWS_IN_A_BLOCK, 3))
        self.shots = np.zeros(WINDOWS_IN_A_BLOCK, np.int64)
        self.is_alive = np.zeros(WINDOWS_IN_A_BLOCK, bool)
        self.used = 0

    def rough_scores(self, vector: Floats) -> Floats:
        """Return scores against all rivals, even those that are other words for the phrase."""
        levels = self.windows["levels"]
        parts = range(0, WINDOWS_IN_A_BLOCK, _IN_CACHE)
        products = np.concatenate(
            [levels[at : at + _IN_CACHE].astype(np.float32) @ vector for at in parts]
        )
        scores = SCALE * products * self.windows["step"] - self.windows["baseline"]
        self.rest()
        return np.where(self.is_alive, scores, np.float32(-math.inf))

    def read(self, rows: np.ndarray) -> np.ndarray:
        """Return a copy of some windows."""
        windows: np.ndarray = self.windows[rows]
        self.rest()
        return windows

    def rest(self) -> None:
        """Leave a file's pages to the system's cache, which gives way when memory is short."""
        if self._mapped:
            self._mapped.madvise(mmap.MADV_DONTNEED)


def _scratch(folder: Path, size: int) -> mmap.mmap | None:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.posix_fallocate(file.fileno(), 0, size)  # else a full disk would end the process
            return mmap.mmap(file.fileno(), size)
    except OSError:  # the disk is full or read-only, so the block takes memory
        return None
